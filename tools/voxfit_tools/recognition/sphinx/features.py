"""From cepstra to the frames that the decoder scores. PocketSphinx can log the former but not the latter."""

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.states.features import less_own_mean, with_differences
from voxfit_tools.recognition.sphinx.model import SphinxModel

SUPPORTED = {
    "feat": ("1s_c_d_dd",),
    "agc": ("none",),
    "svspec": ("0-12/13-25/26-38",),
    "varnorm": ("no", "false", "0"),
}


def check_features(model: SphinxModel) -> None:
    for name, values in SUPPORTED.items():
        if (value := model.feature_settings.get(name, values[0])) not in values:
            raise VoxfitError(
                f"{model.folder / 'feat.params'} has -{name} {value}; voxfit can decode with such a model, "
                f"but makes frames only for -{name} {values[0]}. Choose another `model`."
            )


def scored_frames(cepstra: np.ndarray, subtract_mean: bool, transform: np.ndarray | None) -> np.ndarray:
    frames = with_differences(less_own_mean(cepstra) if subtract_mean else cepstra)
    return frames if transform is None else frames @ transform.T
