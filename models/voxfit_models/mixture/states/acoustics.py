"""A whole acoustic model from aligned speech: how many senones, how many Gaussians for each, and the margin."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.likelihood import log_likelihoods
from voxfit_models.mixture.margin.graph import Hmms
from voxfit_models.mixture.margin.mmi import MarginTrainer
from voxfit_models.mixture.margin.pauses import cut_at_pauses
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.rare import is_rare
from voxfit_models.mixture.states.aligning import SMOOTHING, learn_forest
from voxfit_models.mixture.states.speech import (
    STATES,
    Labels,
    Space,
    Speech,
    Tied,
    heard_context,
    learn_transitions,
    relabelled,
)
from voxfit_models.mixture.states.trees import Forest
from voxfit_models.mixture.training import fit_paths

MIXTURE_VOICES, MIXTURE_FRAMES = 4, 4_000_000
"""BIC on four voices of each frame is about as strict as AIC on one, which suits margin training."""
SELECTION_FRAMES = 1_000_000
"""Enough to compare numbers of senones, each of which needs mixtures of its own."""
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
    most_frames: int = MIXTURE_FRAMES

    @cached_property
    def archive(self) -> FrameArchive:
        return self.speech.archive(
            self.labels, self.space, min(MIXTURE_VOICES, len(self.speech.voices)), self.most_frames
        )

    @cached_property
    def forest(self) -> Forest:
        return learn_forest(self.speech, self.labels, self.archive, MOST_SENONES)

    @cached_property
    def transitions(self) -> np.ndarray:
        return learn_transitions(relabelled(self.labels, self.speech.contexts.roots), len(self.speech.phones))

    def best_splits(self, gaussians: int, excess: Excess, held_out: Labels) -> int:
        """Of several numbers of senones for about so many Gaussians, the one under which `held_out` is likeliest."""
        counts = {
            min(max(0, gaussians // each - self.forest.roots), len(self.forest.splits)) for each in GAUSSIANS_PER_SENONE
        }
        if len(self.forest.splits) in counts:  # The speech is the limit, and not the room.
            counts |= {len(self.forest.splits) // 2, len(self.forest.splits) // 4}
        frames = self.speech.archive(held_out, self.space)

        def likelihood(splits: int) -> float:
            model = self.fit(splits, excess)
            labelled = replace(frames, senones=model.tied.senones(self.speech.contexts)[frames.senones])
            return log_likelihoods([model.mixtures], labelled, self.jobs)[0]

        return max(sorted(counts), key=likelihood) if len(counts) > 1 else counts.pop()

    def fit(self, splits: int, excess: Excess) -> Acoustics:
        """Mixtures for the trees' first `splits`, or for fewer if those alone are too large."""
        while excess(outline := self._outline(splits)) > 0 and splits:
            splits = splits * 3 // 4
        archive = replace(self.archive, senones=outline.tied.senones(self.speech.contexts)[self.archive.senones])
        paths = fit_paths(archive, FitOptions(LARGEST_MIXTURE, seed=self.seed, smoothing=SMOOTHING), jobs=self.jobs)
        anything = MixtureModel.from_mixtures(dict.fromkeys(range(len(outline.frames)), paths.overall))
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

    def widen_margin(self, model: Acoustics, recipe: Recipe) -> Iterator[Acoustics]:
        """The model after each pass of boosted MMI. Each pass hears each utterance in another voice."""
        speech, tied, utterances = self.speech, model.tied, list(self.labels)
        archive = speech.archive(relabelled(self.labels, tied.senones(speech.contexts)), self.space)
        lengths, said = zip(*self._pieces(), strict=True)
        pieces = FrameArchive(archive.frames, archive.senones, utterance_lengths=np.array(lengths))
        trainer = MarginTrainer.prepare(pieces, said, tied.roots // STATES, speech.language, self._hmms(tied), recipe)

        def voices(number: int) -> np.ndarray:
            return speech.frames(utterances, self.space, [(number + each) % len(speech.voices) for each in utterances])

        movable = ~is_rare(model.frames, archive.dimensions)
        for _, mixtures in trainer.passes(model.mixtures, movable, self.seed, self.jobs, voices):
            yield replace(model, mixtures=mixtures)

    def _pieces(self) -> Iterator[tuple[int, Sequence[str]]]:
        speech, names = self.speech, np.array(self.speech.phones)
        for utterance, states in relabelled(self.labels, speech.contexts.roots).items():
            yield from cut_at_pauses(speech.transcripts[utterance], names[states // STATES], states, speech.language)

    def _hmms(self, tied: Tied) -> Hmms:
        number, silence = {phone: at for at, phone in enumerate(self.speech.phones)}, self.speech.language.silence

        @cache
        def look_up(phone: str, left: str, right: str, position: str) -> tuple[list[int], int]:
            left, right = heard_context(left, right, position, silence)
            first = STATES * number[phone]
            return tied.leaves[first : first + STATES, number[left], number[right]].tolist(), number[phone]

        return Hmms(look_up, self.transitions, silence)
