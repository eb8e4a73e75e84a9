"""A Sphinx acoustic model in memory."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voxfit_models.mixture.model import MixtureModel
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.sphinx.arrays import broken
from voxfit_tools.recognition.sphinx.definition import ModelDefinition
from voxfit_tools.recognition.sphinx.packing import EMPTY_SLOT_MEAN

VARIANCE_FLOOR = 1e-4
"""The decoder's own floor."""


@dataclass(frozen=True, eq=False)
class SphinxModel:
    """A continuous, tied or semi-continuous acoustic model, as its folder holds it."""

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
    packed: bool = False
    """Whether senones share codebooks only to save room, with no weight on each other's Gaussians."""

    @property
    def dimensions(self) -> int:
        return sum(stream.shape[2] for stream in self.means)

    @property
    def sample_rate(self) -> int:
        return int(self._number("samprate", 16000))

    @property
    def highest_hz(self) -> float:
        """The top of the filter bank."""
        return self._number("upperf", 6855.4976)

    def _number(self, setting: str, decoders_default: float) -> float:
        try:
            return float(self.feature_settings.get(setting, decoders_default))
        except ValueError as error:
            raise broken(self.folder / "feat.params", f"its -{setting} is no number") from error

    @property
    def continuous(self) -> bool:
        """Whether each senone has Gaussians of its own over the whole frame."""
        return len(self.means) == 1 and (self.packed or len(self.means[0]) == len(self.weights))

    @cached_property
    def members(self) -> np.ndarray:
        """Senones x densities: whether that slot of the senone's codebook is part of its mixture."""
        filled = (self.means[0][:, :, 0] != EMPTY_SLOT_MEAN)[self.codebooks]
        return filled & (self.weights[:, 0] > 0) if self.packed else filled

    @property
    def components(self) -> np.ndarray:
        """For each senone, how many Gaussians it mixes."""
        return self.members.sum(axis=1)

    def gaussians(self, senones: np.ndarray) -> int:
        """The Gaussians of these senones. A tied model's count once, and the streams of one density count as one."""
        if not self.continuous:
            senones = senones[np.unique(self.codebooks[senones], return_index=True)[1]]
        return int(self.components[senones].sum())

    def mixtures(self) -> MixtureModel:
        """Every senone's mixture; one Gaussian each if the model is tied."""
        if not self.continuous:
            return self.collapsed()
        senones, slots = np.nonzero(self.members)
        means, variances = (table[0][self.codebooks[senones], slots] for table in (self.means, self.variances))
        weights = self.weights[senones, 0, slots]
        return MixtureModel(
            np.arange(len(self.weights)), self.components, weights, means, variances.clip(VARIANCE_FLOOR)
        )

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
