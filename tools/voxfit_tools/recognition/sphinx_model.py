"""Sphinx model folders: read and checked before the decoder sees them, and written from mixtures."""

import shutil
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.model import MixtureModel
from voxfit_streams.outputs import OutputFolder, OutputKind
from voxfit_tools.recognition.corpora.dictionary import Dictionary, read_dictionary
from voxfit_tools.recognition.sphinx.arrays import (
    broken,
    has_our_header,
    read_array,
    read_gaussians,
    read_sendump,
    read_senone_map,
    write_array,
    write_senone_map,
)
from voxfit_tools.recognition.sphinx.definition import SILENCE, ModelDefinition
from voxfit_tools.recognition.sphinx.mdef import compact_definition, read_model_definition
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.packing import pack
from voxfit_tools.recognition.sphinx.settings import read_feature_settings, write_feature_settings

EN_US = Path(get_model_path("en-us")) / "en-us"
MODEL_FILES = (
    "mdef",
    "means",
    "variances",
    "mixture_weights",
    "sendump",
    "senmgau",
    "transition_matrices",
    "feature_transform",
    "feat.params",
    "noisedict",
)
COPIED_FILES = ("noisedict", "transition_matrices")
PACKING_SETTINGS = ("topn", "mixwfloor")
"""The decoder must look at a whole codebook, since its best Gaussians may be another senone's, and keep zeros small."""
ZERO_WEIGHT = "1e-12"


def model_files(folder: Path) -> list[Path]:
    """Those of the folder's files that the decoder reads."""
    return [folder / name for name in MODEL_FILES if (folder / name).is_file()]


def files_of_unrecorded_export(folder: Path) -> list[Path]:
    """An export is known by the header of its arrays. Sphinx's own tools add a checksum to theirs."""
    arrays = [folder / name for name in ("means", "variances", "mixture_weights")]
    return model_files(folder) if all(map(has_our_header, arrays)) else []


MODEL = OutputKind("model", MODEL_FILES, files_of_unrecorded_export)


def read_model(folder: Path | str | None = None) -> SphinxModel:
    """Read a continuous, tied or semi-continuous model; by default PocketSphinx's en-us."""
    folder = Path(folder or EN_US).absolute()
    if not folder.is_dir():
        raise VoxfitError(f"{folder} is not a folder. Give a Sphinx model folder, with mdef, means and variances.")
    weights_file = folder / ("sendump" if (folder / "sendump").exists() else "mixture_weights")
    for name in ("mdef", "means", "variances", "transition_matrices", weights_file.name, "feat.params"):
        if not (folder / name).is_file():
            raise broken(folder, f"it has no file named {name}")
    definition = read_model_definition(folder / "mdef")
    means, variances = read_gaussians(folder / "means"), read_gaussians(folder / "variances")
    if [stream.shape for stream in means] != [stream.shape for stream in variances]:
        raise broken(folder, "its means and variances differ in size")
    if any(stream.min() < 0 for stream in variances):
        raise broken(folder / "variances", "it holds negative variances")
    shape = (definition.senone_count, len(means), means[0].shape[1])
    weights = read_sendump(weights_file, *shape) if weights_file.name == "sendump" else read_array(weights_file)
    if weights.shape != shape or weights.min() < 0:
        raise broken(weights_file, f"it does not hold {shape[2]} weights for each of {shape[0]} senones")
    codebooks = _read_codebooks(folder, definition, len(means[0]))
    packed = (folder / "senmgau").exists() and len(means) == 1 and _shares_no_mixture(weights[:, 0], codebooks)
    fillers: Dictionary = {word: [(SILENCE,)] for word in ("<s>", "</s>", "<sil>")}
    if (folder / "noisedict").exists():
        fillers |= read_dictionary(folder / "noisedict", definition.phones)
    return SphinxModel(
        folder,
        definition,
        read_feature_settings(folder / "feat.params"),
        fillers,
        _read_transitions(folder / "transition_matrices", definition),
        _read_transform(folder / "feature_transform", means),
        _normalised(weights),
        codebooks,
        means,
        variances,
        packed,
    )


def export_model(mixtures: MixtureModel, base: SphinxModel, folder: Path, transform: np.ndarray | None = None) -> None:
    """Write a continuous model with the phones, tying, transitions and features of `base`.

    `transform` (dimensions x cepstral features) takes the place of the base's own.
    A senone that `mixtures` lacks takes the base's, collapsed to one Gaussian.
    """
    whole = mixtures.filled_from(base.collapsed(transform))
    left_out = ("svspec", "model", *(PACKING_SETTINGS if base.packed else ()))
    settings = {name: value for name, value in base.feature_settings.items() if name not in left_out}
    with OutputFolder(folder, MODEL, model_files(base.folder)).writing() as staging:
        for name in COPIED_FILES:
            if (base.folder / name).exists():
                shutil.copyfile(base.folder / name, staging / name)
        write_acoustics(staging, whole, base.definition, settings, base.transform if transform is None else transform)


def write_acoustics(
    folder: Path,
    mixtures: MixtureModel,
    definition: ModelDefinition,
    settings: dict[str, str],
    transform: np.ndarray | None,
) -> None:
    """Write all of a model but its transitions and fillers, with no more room than its Gaussians need."""
    packed = pack(mixtures, definition.senone_phones, definition.phone_states)
    codebooks, width, dimensions = packed.means.shape
    (folder / "mdef").write_bytes(compact_definition(definition))
    write_array(folder / "means", packed.means, (codebooks, 1, width, dimensions))
    write_array(folder / "variances", packed.variances, (codebooks, 1, width, dimensions))
    write_array(folder / "mixture_weights", packed.weights[:, None])
    if packed.shared:
        write_senone_map(folder / "senmgau", packed.codebooks)
        settings = settings | dict(zip(PACKING_SETTINGS, (str(width), ZERO_WEIGHT), strict=True))
    write_feature_settings(folder / "feat.params", settings)
    if transform is not None:
        write_array(folder / "feature_transform", transform[None], version="0.1")


def _read_codebooks(folder: Path, definition: ModelDefinition, count: int) -> np.ndarray:
    """For each senone, its codebook. Without a map, the decoder tells that from how many there are."""
    if (folder / "senmgau").exists():
        codebooks = read_senone_map(folder / "senmgau")
        if len(codebooks) != definition.senone_count or codebooks.min() < 0 or codebooks.max() >= count:
            raise broken(folder / "senmgau", "it does not match the mdef and the means")
        return codebooks
    if count == definition.senone_count:
        return np.arange(count)
    if count == len(definition.phones):
        return definition.senone_phones
    if count == 1:
        return np.zeros(definition.senone_count, np.int64)
    raise broken(folder, f"its means are for {count} senones and its mdef for {definition.senone_count}")


def _shares_no_mixture(weights: np.ndarray, codebooks: np.ndarray) -> bool:
    """Whether senones that have a Gaussian in common have the very same mixture, as rare ones do."""
    mixtures = np.unique(np.column_stack([codebooks, weights]), axis=0)
    users = np.zeros((codebooks.max() + 1, weights.shape[1]))
    np.add.at(users, mixtures[:, 0].astype(int), mixtures[:, 1:] > 0)
    return bool(users.max() <= 1)


def _normalised(counts: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis; equal ones where a row was never seen."""
    counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1).astype(float)
    return counts / counts.sum(axis=-1, keepdims=True)


def _read_transitions(path: Path, definition: ModelDefinition) -> np.ndarray:
    counts = read_array(path)
    states = definition.senones.shape[1]
    if counts.shape[1:] != (states, states + 1) or len(counts) <= definition.transition_ids.max() or counts.min() < 0:
        raise broken(path, "it does not match the mdef")
    return _normalised(counts)


def _read_transform(path: Path, means: list[np.ndarray]) -> np.ndarray | None:
    if not path.exists():
        return None
    transform = read_array(path)[0]
    if len(means) != 1 or not means[0].shape[2] <= len(transform) <= transform.shape[1]:
        raise broken(path, "it does not match the means")
    return transform[: means[0].shape[2]]
