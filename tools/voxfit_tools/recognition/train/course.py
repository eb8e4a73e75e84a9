"""The training of models of any size on one corpus, with all that they share done once."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.states.acoustics import FRAMES_PER_GAUSSIAN, Acoustics, Excess, Fitter
from voxfit_models.mixture.states.aligning import learn_aligner, learn_space
from voxfit_models.mixture.states.cepstra import CEPSTRA, FrontEnd
from voxfit_models.mixture.states.speech import STATES, Labels, Space, Speech
from voxfit_models.mixture.states.widening import widen_margin
from voxfit_models.progress import Progress
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.definition import MOST_PHONES, SILENCE
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.text import some
from voxfit_tools.recognition.train.folder import ModelWriter
from voxfit_tools.recognition.train.listening import first_labels, listen

RECIPE = Recipe(passes=4, steps=2)
LARGE_VOCABULARY_RECIPE = Recipe(passes=2)
"""Where most words compete only as a loop of phones, longer training made more errors on held-out speakers."""
DEFAULT_BYTES = 2_000_000
FLOAT_BYTES = 4


@dataclass(frozen=True)
class Limit:
    """How large a model may be."""

    bytes: int
    gaussians: int = 2**31


@dataclass(frozen=True, eq=False)
class Course:
    """Speech that is read and aligned. The aligner has not heard the held-out utterances."""

    speech: Speech
    writer: ModelWriter
    space: Space
    labels: Labels
    held_out: Labels
    seed: int
    jobs: int

    @classmethod
    def prepare(
        cls,
        kept: Sequence[Utterance],
        held_out: Sequence[Utterance],
        language: Language,
        base: SphinxModel | None,
        rate: int,
        seed: int,
        jobs: int,
        progress: Progress,
    ) -> Course:
        """Without a `base`, the start is flat. `language` must have every word of the utterances."""
        utterances, front_end, phones = [*kept, *held_out], FrontEnd(rate), phones_of(language.pronunciations, base)
        voices = listen(utterances, front_end, seed, jobs, progress)
        writer = ModelWriter(phones, front_end, voices.starting_mean)
        progress("Building graphs", 0, 1)
        speech = Speech.of(phones, voices, [utterance.words for utterance in utterances], language)
        ours, others = range(len(kept)), range(len(kept), len(utterances))
        known = first_labels(speech, utterances, ours, base, jobs) if base else {}
        aligner = learn_aligner(speech, ours, known, RECIPE.dimensions, seed, jobs, progress)
        labels, held_labels = aligner.align(speech, ours, jobs), aligner.align(speech, others, jobs)
        if short := [each.id for at, each in enumerate(utterances) if at not in labels and at not in held_labels]:
            logging.getLogger(__name__).warning(f"Left out {some(short, 3)}: the audio is too short for the words.")
        space = learn_space(speech, labels, aligner.tied, RECIPE.dimensions)
        return cls(speech, writer, space, labels, held_labels, seed, jobs)

    @property
    def recipe(self) -> Recipe:
        return RECIPE if len(self.speech.language.unigrams) <= RECIPE.whole_words else LARGE_VOCABULARY_RECIPE

    def candidates(self, limit: Limit, shares: Sequence[float] = ()) -> list[tuple[Limit, Acoustics]]:
        """Mixtures fitted without the held-out speech, with as many senones as suit that speech best.

        The first model is within the limit, and each further one has one of these shares of its bytes.
        """
        fitter = self._fitter(self.labels, limit)
        largest = fitter.likeliest(self._most_gaussians(limit), self._excess(limit), self.held_out or self.labels)
        models, whole = [(limit, largest)], self.writer.bytes(largest)
        for share in shares:
            if (smaller := Limit(int(share * whole))).bytes >= self.writer.fewest_bytes(RECIPE.dimensions):
                models.append((smaller, fitter.fit(int(share * largest.splits), self._excess(smaller))))
        return models

    def finished(self, splits: int, limit: Limit, progress: Progress) -> Acoustics:
        """A model of all the speech, the held-out part too."""
        labels = self.labels | self.held_out
        progress("Fitting mixtures", 0, None)
        model = self._fitter(labels, limit).fit(splits, self._excess(limit))
        return self.widened(model, labels, self.recipe, progress)

    def widened(self, model: Acoustics, labels: Labels, recipe: Recipe, progress: Progress) -> Acoustics:
        progress("Widening the margin", 0, recipe.passes)
        for done, improved in enumerate(widen_margin(model, self.speech, labels, recipe, self.seed, self.jobs), 1):
            model = improved
            progress("Widening the margin", done, recipe.passes)
        return model

    def _fitter(self, labels: Labels, limit: Limit) -> Fitter:
        frames = FRAMES_PER_GAUSSIAN * max(self._most_gaussians(limit), STATES * len(self.speech.phones))
        return Fitter(self.speech, labels, self.space, self.seed, self.jobs, frames)

    def _most_gaussians(self, limit: Limit) -> int:
        return min(limit.gaussians, limit.bytes // self._gaussian_bytes)

    @property
    def _gaussian_bytes(self) -> int:
        return 2 * FLOAT_BYTES * RECIPE.dimensions

    def _excess(self, limit: Limit) -> Excess:
        def excess(model: Acoustics) -> int:
            by_bytes = math.ceil((self.writer.bytes(model) - limit.bytes) / self._gaussian_bytes)
            plain_states = np.count_nonzero(np.bincount(model.tied.roots) > 1)
            return max(by_bytes, model.mixtures.gaussians + int(plain_states) - limit.gaussians)

        return excess


def phones_of(dictionary: Mapping[str, Sequence[Sequence[str]]], base: SphinxModel | None) -> list[str]:
    """The base's too, so that words can be added later. The decoder needs them in the order of their bytes."""
    phones = {phone for sounds in dictionary.values() for sound in sounds for phone in sound}
    if base:
        phones |= set(base.definition.phones) - base.definition.filler_phones
    if len(phones) >= MOST_PHONES:
        raise VoxfitError(f"The dictionary has {len(phones):,} phones, and the limit is {MOST_PHONES - 1}. Merge some.")
    return sorted(phones | {SILENCE}, key=str.encode)


def fewest_bytes(dictionary: Dictionary, base: SphinxModel | None, rate: int) -> int:
    widest_mean = np.full(CEPSTRA, -100.0)
    return ModelWriter(phones_of(dictionary, base), FrontEnd(rate), widest_mean).fewest_bytes(RECIPE.dimensions)
