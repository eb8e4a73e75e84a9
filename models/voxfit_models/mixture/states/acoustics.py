"""A whole acoustic model from aligned speech: how many senones, how many Gaussians for each, and the margin."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.likelihood import log_likelihoods
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.states.aligning import learn_forest
from voxfit_models.mixture.states.speech import (
    Labels,
    Space,
    Speech,
    Tied,
    learn_transitions,
    relabelled,
)
from voxfit_models.mixture.states.trees import Forest
from voxfit_models.mixture.training import fit_paths

MIXTURE_VOICES = 4
"""BIC on four voices of each frame is about as strict as AIC on one, which suits margin training."""
FRAMES_PER_GAUSSIAN = 400
"""More would hardly move a Gaussian. So the model's size bounds the memory, however long the speech is."""
HELD_OUT_FRAMES = 200_000
"""Plenty to compare likelihoods."""
GAUSSIANS_PER_SENONE = (8, 5, 3)
"""The averages that are tried. They set the number of senones."""
LARGEST_MIXTURE = 12
"""The decoder sums over a codebook of this size for each senone."""
MOST_SENONES = 20_000
"""The decoder numbers senones with 15 bits."""


@dataclass(frozen=True, eq=False)
class Acoustics:
    """Tied states with their mixtures and transitions."""

    tied: Tied
    mixtures: MixtureModel
    frames: np.ndarray
    """For each senone, how many it was fitted to."""
    transitions: np.ndarray

    @property
    def splits(self) -> int:
        return len(self.frames) - len(self.tied.leaves)


Excess = Callable[[Acoustics], int]
"""By how many Gaussians a model is too large; negative if it has room for more."""


@dataclass(frozen=True, eq=False)
class Fitter:
    """Makes models of any size from one alignment."""

    speech: Speech
    labels: Labels
    space: Space
    seed: int
    jobs: int
    most_frames: int

    @cached_property
    def archive(self) -> FrameArchive:
        return self.speech.sample(self.labels, self.speech.contexts.roots, self.space, MIXTURE_VOICES, self.most_frames)

    @cached_property
    def forest(self) -> Forest:
        return learn_forest(self.speech, self.labels, self.archive, MOST_SENONES)

    @cached_property
    def transitions(self) -> np.ndarray:
        return learn_transitions(relabelled(self.labels, self.speech.contexts.roots), len(self.speech.phones))

    def likeliest(self, gaussians: int, excess: Excess, held_out: Labels) -> Acoustics:
        """Of several numbers of senones for about so many Gaussians, the one under which `held_out` is likeliest."""
        counts = {
            min(max(0, gaussians // each - self.forest.roots), len(self.forest.splits)) for each in GAUSSIANS_PER_SENONE
        }
        if len(self.forest.splits) in counts:  # The speech is the limit, and not the room.
            counts |= {len(self.forest.splits) // 2, len(self.forest.splits) // 4}
        frames = self.speech.sample(held_out, self.speech.contexts.roots, self.space, 1, HELD_OUT_FRAMES)

        best, highest = None, -np.inf
        for splits in sorted(counts):
            model = self.fit(splits, excess)
            labelled = replace(frames, senones=model.tied.senones(self.speech.contexts)[frames.senones])
            (likelihood,) = log_likelihoods([model.mixtures], labelled, self.jobs)
            if likelihood <= highest:
                break  # More senones have begun to fit the training speakers only.
            best, highest = model, likelihood
        assert best is not None
        return best

    def fit(self, splits: int, excess: Excess) -> Acoustics:
        """Mixtures for the trees' first `splits`, or for fewer if those alone are too large."""
        while excess(outline := self._outline(splits)) > 0 and splits:
            splits = splits * 3 // 4
        archive = replace(self.archive, senones=outline.tied.senones(self.speech.contexts)[self.archive.senones])
        paths = fit_paths(
            archive, FitOptions(LARGEST_MIXTURE, seed=self.seed, smoothing=Recipe.smoothing), jobs=self.jobs
        )
        anything = paths.overall_for(len(outline.frames))
        budget = len(outline.frames) - excess(outline)
        # What packing wastes shows only once the sizes are known.
        while True:
            model = replace(
                outline, mixtures=paths.select(Selection("bic", budget=max(budget, len(outline.frames))), anything)
            )
            if (over := excess(model)) <= 0 or model.mixtures.gaussians == len(outline.frames):
                return model
            budget = model.mixtures.gaussians - over

    def _outline(self, splits: int) -> Acoustics:
        """The smallest model with this tying. Its Gaussians only hold their places."""
        tied = Tied(self.space, self.forest.pruned(splits).leaves(len(self.speech.phones)))
        count, ones = len(tied.roots), np.ones(len(tied.roots))
        means = np.random.default_rng(0).random((count, self.archive.dimensions))
        frames = np.bincount(
            tied.senones(self.speech.contexts),
            np.bincount(self.archive.senones, minlength=len(self.speech.contexts.roots)),
            count,
        )
        return Acoustics(tied, MixtureModel(np.arange(count), ones, ones, means, means + 1), frames, self.transitions)
