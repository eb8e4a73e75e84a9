"""The maximum-likelihood model that margin training starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.update import SMALLEST_VARIANCE
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.sample import pooled
from voxfit_models.mixture.training import train
from voxfit_models.progress import Progress

FEWEST_FRAMES = 40
"""For a Gaussian of one's own: about one for each dimension."""


@dataclass(frozen=True, eq=False)
class Tying:
    """A senone with too few frames borrows the model of its phone and state, so graphs and scores need it no more."""

    frames: np.ndarray
    """For each senone, how many it has."""
    phone_states: np.ndarray
    """For each senone, the senone of its phone and state without context."""

    @cached_property
    def common(self) -> np.ndarray:
        return self.frames >= FEWEST_FRAMES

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
            raise VoxfitError(f"No senone has the {FEWEST_FRAMES} frames that training needs. Add more speech.")
        if budget is not None and budget < (used := np.count_nonzero(self.frames)):
            raise UsageError(f"--budget must be at least {used}: one Gaussian for each senone that has frames.")

    def fit(
        self,
        archive: FrameArchive,
        base: MixtureModel,
        budget: int | None,
        recipe: Recipe,
        seed: int,
        jobs: int,
        progress: Progress,
    ) -> MixtureModel:
        """A mixture for each of `kept`, numbered from 0. `base` serves the phones that the corpus hardly has."""
        options = FitOptions(max_components=recipe.max_components, seed=seed, smoothing=recipe.smoothing)
        fitted = train(archive, Selection("bic", budget=budget), options, jobs=jobs, progress=progress).mixtures()
        mixtures = base.mixtures()
        for state, rows in rows_by_senone(self.phone_states[archive.senones]).items():
            if len(rows) >= FEWEST_FRAMES:
                mixtures[state] = pooled(archive.frames, rows)
        mixtures |= {senone: mixture for senone, mixture in fitted.items() if self.common[senone]}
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
