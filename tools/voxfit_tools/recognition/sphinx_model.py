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
    write_array,
)
from voxfit_tools.recognition.sphinx.definition import SILENCE, ModelDefinition, read_model_definition
from voxfit_tools.recognition.sphinx.model import PADDING_MEAN, SphinxModel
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
COPIED_FILES = ("mdef", "noisedict", "transition_matrices")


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
    codebooks = {
        1: np.zeros(definition.senone_count, np.int64),
        definition.senone_count: np.arange(definition.senone_count),
        len(definition.phones): definition.senone_phones,
    }.get(len(means[0]))
    if codebooks is None:
        raise broken(folder, f"its means are for {len(means[0])} senones and its mdef for {definition.senone_count}")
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
    )


def export_model(mixtures: MixtureModel, base: SphinxModel, folder: Path, transform: np.ndarray | None = None) -> None:
    """Write a continuous model with the phones, tying, transitions and features of `base`.

    `transform` (dimensions x cepstral features) takes the place of the base's own.
    A senone that `mixtures` lacks takes the base's, collapsed to one Gaussian.
    """
    whole = mixtures.filled_from(base.collapsed(transform))
    stored_transform = base.transform if transform is None else transform
    real = np.arange(whole.components.max()) < whole.components[:, None]
    (count, width), dimensions = real.shape, whole.dimensions
    weights = np.zeros((count, width), np.float32)
    means = np.full((count, width, dimensions), PADDING_MEAN, np.float32)
    variances = np.ones_like(means)
    weights[real], means[real], variances[real] = whole.weights, whole.means, whole.variances
    settings = {name: value for name, value in base.feature_settings.items() if name not in ("svspec", "model")}
    with OutputFolder(folder, MODEL, model_files(base.folder)).writing() as staging:
        for name in COPIED_FILES:
            if (base.folder / name).exists():
                shutil.copyfile(base.folder / name, staging / name)
        write_feature_settings(staging / "feat.params", settings)
        write_array(staging / "means", means, (count, 1, width, dimensions))
        write_array(staging / "variances", variances, (count, 1, width, dimensions))
        write_array(staging / "mixture_weights", weights[:, None])
        if stored_transform is not None:
            write_array(staging / "feature_transform", stored_transform[None], version="0.1")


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
