"""From cepstra to the frames that the decoder scores. PocketSphinx can log the former but not the latter."""

import numpy as np

from voxfit_models.errors import VoxfitError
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
    """Cepstra with their first and second differences. The mean leaves out frames without energy."""
    if subtract_mean:
        voiced = cepstra[cepstra[:, 0] >= 0]
        cepstra = cepstra - voiced.sum(axis=0) / np.float32(len(voiced))
    padded = np.pad(cepstra, ((3, 3), (0, 0)), mode="edge")

    def at(offset: int) -> np.ndarray:
        return padded[3 + offset : 3 + offset + len(cepstra)]

    frames = np.hstack([at(0), at(2) - at(-2), (at(3) - at(-1)) - (at(1) - at(-3))])
    return frames if transform is None else frames @ transform.T
