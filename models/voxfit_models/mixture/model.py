"""One mixture, and a mixture for every senone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voxfit_models.errors import VoxfitError


class Mixture(NamedTuple):
    """K weights, and K x D means and variances."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def collapsed(self) -> Mixture:
        """The one Gaussian with this mixture's mean and variance."""
        shares = self.weights[:, None] / self.weights.sum()
        mean = (shares * self.means).sum(axis=0, keepdims=True)
        variance = (shares * (self.variances + (self.means - mean) ** 2)).sum(axis=0, keepdims=True)
        return Mixture(np.ones(1), mean, variance)

    def standardised(self, centre: np.ndarray, scale: np.ndarray) -> Mixture:
        return Mixture(self.weights, (self.means - centre) / scale, self.variances / scale**2)


@dataclass(frozen=True, eq=False)
class MixtureModel:
    """Rising `senones`, their numbers of `components`, and a row for each component, senone after senone."""

    senones: np.ndarray
    components: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def __post_init__(self) -> None:
        for name in ("senones", "components", "weights", "means", "variances"):
            kind = np.int64 if name in ("senones", "components") else np.float64
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), kind))

    @classmethod
    def from_mixtures(cls, mixtures: Mapping[int, Mixture]) -> MixtureModel:
        senones = sorted(mixtures)
        weights, means, variances = zip(*(mixtures[senone] for senone in senones), strict=True)
        sizes = np.array([len(part) for part in weights])
        return cls(np.array(senones), sizes, np.concatenate(weights), np.concatenate(means), np.concatenate(variances))

    @property
    def dimensions(self) -> int:
        return self.means.shape[1]

    @property
    def gaussians(self) -> int:
        return len(self.weights)

    @cached_property
    def offsets(self) -> np.ndarray:
        """The i-th senone's components are rows offsets[i] to offsets[i + 1]."""
        return np.concatenate([[0], np.cumsum(self.components)])

    def places(self, senones: np.ndarray) -> np.ndarray:
        """Where each of `senones` stands in `self.senones`."""
        places = np.minimum(np.searchsorted(self.senones, senones), len(self.senones) - 1)
        missing = np.extract(self.senones[places] != senones, senones)
        if missing.size:
            raise _missing(missing[0])
        return places

    def rows(self, senone: int) -> slice:
        place = self.senones.searchsorted(senone)
        if place == len(self.senones) or self.senones[place] != senone:
            raise _missing(senone)
        return slice(self.offsets[place], self.offsets[place + 1])

    def mixture(self, senone: int) -> Mixture:
        rows = self.rows(senone)
        return Mixture(self.weights[rows], self.means[rows], self.variances[rows])

    def mixtures(self) -> dict[int, Mixture]:
        parts = (np.split(values, self.offsets[1:-1]) for values in (self.weights, self.means, self.variances))
        return dict(zip(self.senones.tolist(), map(Mixture, *parts, strict=True), strict=True))

    def filled_from(self, base: MixtureModel) -> MixtureModel:
        """Add each senone that only `base` has, as one Gaussian."""
        base.check_is_base_for(self.senones, self.dimensions)
        own = self.mixtures()
        unseen = {senone: mixture.collapsed() for senone, mixture in base.mixtures().items() if senone not in own}
        return MixtureModel.from_mixtures(own | unseen)

    def check_is_base_for(self, senones: np.ndarray, dimensions: int) -> None:
        advice = "Give the model that the frames were aligned with."
        if dimensions != self.dimensions:
            raise VoxfitError(f"The base model has {self.dimensions} dimensions, and the frames {dimensions}. {advice}")
        if (missing := np.setdiff1d(senones, self.senones)).size:
            raise VoxfitError(f"The base model has {len(self.senones):,} senones, and no senone {missing[0]}. {advice}")

    def fault(self) -> str | None:
        """What makes these arrays no model, if anything. For those that come from a file."""
        if self.senones.ndim != 1 or not self.senones.size or self.senones.shape != self.components.shape:
            return "it needs one component count for each of at least one senone"
        if self.senones[0] < 0 or (np.diff(self.senones) <= 0).any() or (self.components < 1).any():
            return "its senones must rise from 0 or more, and have at least one component each"
        rows = (sum(self.components.tolist()),)
        if self.means.ndim != 2 or not self.means.size or self.means.shape != self.variances.shape:
            return "its means and variances must be matrices of one shape"
        if self.weights.shape != rows or self.means.shape[:1] != rows:
            return "it needs one row of weights, means and variances for each component"
        if not all(np.isfinite(values).all() for values in (self.weights, self.means, self.variances)):
            return "it holds NaN or infinity"
        if (self.variances <= 0).any() or (self.weights < 0).any():
            return "it has a negative weight, or a variance that is not positive"
        if not np.allclose(np.add.reduceat(self.weights, self.offsets[:-1]), 1, atol=0.01):
            return "a senone's weights do not add up to 1"
        return None


def _missing(senone: int) -> VoxfitError:
    return VoxfitError(f"The model has no senone {senone}. Use the model that the frames were aligned with.")
