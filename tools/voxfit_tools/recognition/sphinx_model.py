"""Sphinx model folders: read and checked before the decoder sees them, and written from mixtures."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.model import MixtureModel
from voxfit_streams.files import whole_folder
from voxfit_tools.recognition.dictionary import Dictionary, read_dictionary
from voxfit_tools.recognition.model_definition import SILENCE, ModelDefinition, read_model_definition
from voxfit_tools.recognition.sphinx_arrays import broken, read_array, read_gaussians, read_sendump, write_array
from voxfit_tools.recognition.text import read_lines

EN_US = Path(get_model_path("en-us")) / "en-us"
VARIANCE_FLOOR = 1e-4
"""The decoder's own floor."""
PADDING_MEAN = 1e4
"""The decoder picks its best components without their weights, so padding must lie far from every frame."""
COPIED_FILES = ("mdef", "noisedict", "transition_matrices")
OPTIONAL_FILES = ("sendump", "feature_transform", "senmgau", "noisedict")


@dataclass(frozen=True, eq=False)
class SphinxModel:
    folder: Path
    definition: ModelDefinition
    feature_settings: dict[str, str]
    """`feat.params`, without the dashes."""
    fillers: Dictionary
    transitions: np.ndarray
    """Matrices x states x (states + 1) probabilities; the last column leaves the phone."""
    transform: np.ndarray | None
    """Scored dimensions x cepstral features."""
    weights: np.ndarray
    """Senones x streams x densities, summing to 1 over the densities."""
    codebooks: np.ndarray
    """For each senone, its row in `means` and `variances`."""
    means: list[np.ndarray]
    """For each stream, codebooks x densities x dimensions."""
    variances: list[np.ndarray]

    @property
    def dimensions(self) -> int:
        return sum(stream.shape[2] for stream in self.means)

    @property
    def continuous(self) -> bool:
        """Whether each senone has Gaussians of its own over the whole frame."""
        return len(self.means) == 1 and len(self.means[0]) == len(self.weights)

    @property
    def components(self) -> np.ndarray:
        """For each senone, how many Gaussians it mixes, less padding."""
        return (self.means[0][:, :, 0] != PADDING_MEAN).sum(axis=1)[self.codebooks]

    def gaussians(self, senones: np.ndarray) -> int:
        """The Gaussians of these senones. Shared ones count once, and the streams of one density count as one."""
        _, first = np.unique(self.codebooks[senones], return_index=True)
        return int(self.components[senones][first].sum())

    def mixtures(self) -> MixtureModel:
        """Every senone's mixture, less padding; one Gaussian each if senones share theirs."""
        if not self.continuous:
            return self.collapsed()
        real = self.means[0][:, :, 0] != PADDING_MEAN
        variances = np.maximum(self.variances[0][real], VARIANCE_FLOOR)
        return MixtureModel(self.codebooks, self.components, self.weights[:, 0][real], self.means[0][real], variances)

    def collapsed(self, transform: np.ndarray | None = None) -> MixtureModel:
        """Each senone as one Gaussian: over the frames that this model scores, or over those that `transform` gives."""
        means, variances = [], []
        for stream, (centres, spreads) in enumerate(zip(self.means, self.variances, strict=True)):
            moments = np.concatenate([centres, centres.astype(float) ** 2 + spreads], axis=2)
            mixed = np.array([self.weights[senone, stream] @ moments[row] for senone, row in enumerate(self.codebooks)])
            mean, square = np.hsplit(mixed, 2)
            means.append(mean)
            variances.append(np.maximum(square - mean**2, VARIANCE_FLOOR))
        mean, variance, ones = np.hstack(means), np.hstack(variances), np.ones(len(self.weights))
        if transform is not None:
            change = transform if self.transform is None else transform @ np.linalg.pinv(self.transform)
            mean, variance = mean @ change.T, variance @ change.T**2
        return MixtureModel(np.arange(len(ones)), ones, ones, mean, variance)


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
        _read_feature_settings(folder / "feat.params"),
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
    if folder.resolve() == base.folder.resolve():
        raise VoxfitError(f"{folder} is the base model, which would be lost. Choose another --out.")
    real = np.arange(whole.components.max()) < whole.components[:, None]
    (count, width), dimensions = real.shape, whole.dimensions
    weights = np.zeros((count, width), np.float32)
    means = np.full((count, width, dimensions), PADDING_MEAN, np.float32)
    variances = np.ones_like(means)
    weights[real], means[real], variances[real] = whole.weights, whole.means, whole.variances
    settings = {name: value for name, value in base.feature_settings.items() if name not in ("svspec", "model")}
    with whole_folder(folder, replaces=OPTIONAL_FILES) as staging:
        for name in COPIED_FILES:
            if (base.folder / name).exists():
                shutil.copyfile(base.folder / name, staging / name)
        write_feature_settings(staging / "feat.params", settings)
        write_array(staging / "means", means, (count, 1, width, dimensions))
        write_array(staging / "variances", variances, (count, 1, width, dimensions))
        write_array(staging / "mixture_weights", weights[:, None])
        if stored_transform is not None:
            write_array(staging / "feature_transform", stored_transform[None], version="0.1")


def write_feature_settings(path: Path, settings: dict[str, str]) -> None:
    path.write_text("".join(f"-{name} {value}\n" for name, value in settings.items()), encoding="utf-8")


def _normalised(counts: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis; equal ones where a row was never seen."""
    counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1).astype(float)
    return counts / counts.sum(axis=-1, keepdims=True)


def _read_feature_settings(path: Path) -> dict[str, str]:
    tokens = [token for line in read_lines(path) if not line.startswith("#") for token in line.split()]
    if len(tokens) % 2 or not all(name.startswith("-") for name in tokens[::2]):
        raise broken(path, "its lines are not all of the form '-name value'")
    return {name[1:]: value for name, value in zip(tokens[::2], tokens[1::2], strict=True)}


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
