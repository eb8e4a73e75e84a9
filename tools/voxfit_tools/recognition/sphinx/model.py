"""A Sphinx acoustic model in memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.mixture.model import MixtureModel
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.sphinx.arrays import broken
from voxfit_tools.recognition.sphinx.definition import ModelDefinition

VARIANCE_FLOOR = 1e-4
"""The decoder's own floor."""
PADDING_MEAN = 1e4
"""The decoder picks its best components without their weights, so padding must lie far from every frame."""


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
