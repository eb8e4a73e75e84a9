"""Which senones get a mixture of their own, and what the others use."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.margin.update import SMALLEST_VARIANCE
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.rare import is_rare


@dataclass(frozen=True, eq=False)
class Tying:
    """A senone with too few frames borrows the model of its phone and state, so graphs and scores need it no more."""

    frames: np.ndarray
    """For each senone, how many it has."""
    phone_states: np.ndarray
    """For each senone, the senone of its phone and state without context."""
    dimensions: int
    """Of the frames as they were aligned."""

    @property
    def used(self) -> int:
        return int(np.count_nonzero(self.frames))

    @cached_property
    def common(self) -> np.ndarray:
        return ~is_rare(self.frames, self.dimensions)

    @cached_property
    def kept(self) -> np.ndarray:
        """The senones that have a model: the common ones, and the phone states."""
        return np.union1d(np.flatnonzero(self.common), self.phone_states)

    @cached_property
    def numbers(self) -> np.ndarray:
        """For each senone, the place of its model in `kept`."""
        return np.searchsorted(self.kept, np.where(self.common, np.arange(len(self.frames)), self.phone_states))

    def check(self, budget: int | None) -> None:
        if not self.common.any():
            raise VoxfitError(f"No senone has the {self.dimensions} frames that training needs. Add more speech.")
        if budget is not None and budget < self.used:
            raise UsageError(f"`budget` must be at least {self.used}: one Gaussian for each senone that has frames.")

    def completed(self, fitted: MixtureModel, backoff: MixtureModel) -> MixtureModel:
        """A mixture for each of `kept`, numbered from 0: the fitted one, or else the Gaussian for a rare senone."""
        mixtures = backoff.mixtures() | fitted.mixtures()
        model = MixtureModel.from_mixtures({number: mixtures[senone] for number, senone in enumerate(self.kept)})
        return replace(model, variances=model.variances.clip(SMALLEST_VARIANCE))

    def untied(self, model: MixtureModel) -> MixtureModel:
        """Every senone under its own number; one that borrows has a single Gaussian."""
        mixtures = model.mixtures()
        return MixtureModel.from_mixtures(
            {
                senone: mixtures[number] if self.common[senone] else mixtures[number].collapsed()
                for senone, number in enumerate(self.numbers.tolist())
            }
        )
