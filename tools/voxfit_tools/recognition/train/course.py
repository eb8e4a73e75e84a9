"""The training of models of any size on one corpus, with all that they share done once."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.states.acoustics import SELECTION_FRAMES, Acoustics, Excess, Fitter
from voxfit_models.mixture.states.aligning import learn_aligner, learn_space
from voxfit_models.mixture.states.cepstra import CEPSTRA, FrontEnd
from voxfit_models.mixture.states.speech import Labels, Space, Speech
from voxfit_models.progress import Progress
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.definition import MOST_PHONES, SILENCE
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.text import some
from voxfit_tools.recognition.train.folder import ModelWriter
from voxfit_tools.recognition.train.listening import first_labels, listen

RECIPE = Recipe(dimensions=32, passes=8)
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
    ) -> "Course":
        """Without a `base`, the start is flat. `language` must have every word of the utterances."""
        utterances, front_end, phones = [*kept, *held_out], FrontEnd(rate), phones_of(language.pronunciations, base)
        voices, mean = listen(utterances, front_end, seed, jobs, progress)
        progress("Building graphs", 0, 1)
        speech = Speech.of(phones, voices, [utterance.words for utterance in utterances], language)
        ours, others = range(len(kept)), range(len(kept), len(utterances))
        known = first_labels(speech, utterances, ours, base, jobs) if base else {}
        aligner = learn_aligner(speech, ours, known, RECIPE.dimensions, seed, jobs, progress)
        labels, held_labels = aligner.align(speech, ours, jobs), aligner.align(speech, others, jobs)
        if short := [each.id for at, each in enumerate(utterances) if at not in labels and at not in held_labels]:
            logging.getLogger(__name__).warning(f"Left out {some(short, 3)}: the audio is too short for the words.")
        space = learn_space(speech, labels, aligner.tied, RECIPE.dimensions)
        return cls(speech, ModelWriter(phones, front_end, mean), space, labels, held_labels, seed, jobs)

    def best_splits(self, limit: Limit) -> int:
        """How far to grow the trees within the limit, so that the model suits the held-out speech best."""
        fitter = Fitter(self.speech, self.labels, self.space, self.seed, self.jobs, SELECTION_FRAMES)
        gaussians = min(limit.gaussians, limit.bytes // self._gaussian_bytes)
        return fitter.best_splits(gaussians, self._excess(limit), self.held_out or self.labels)

    def trained(
        self, splits: int, limit: Limit, passes: int, progress: Progress, with_held_out: bool = False
    ) -> Acoustics:
        labels = self.labels | self.held_out if with_held_out else self.labels
        fitter = Fitter(self.speech, labels, self.space, self.seed, self.jobs)
        progress("Fitting mixtures", 0, None)
        model = fitter.fit(splits, self._excess(limit))
        # A new fitter holds none of the frames that only the mixtures needed.
        fitter = replace(fitter)
        progress("Widening the margin", 0, passes)
        for done, improved in enumerate(fitter.widen_margin(model, replace(RECIPE, passes=passes)), 1):
            model = improved
            progress("Widening the margin", done, passes)
        return model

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
