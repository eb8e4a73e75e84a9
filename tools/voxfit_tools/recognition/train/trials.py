"""Choosing a model's size and decoder settings by decoding held-out speakers."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.states.acoustics import Acoustics
from voxfit_models.progress import Progress
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.speakers import sample_of
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.decode import Decoding, decode
from voxfit_tools.recognition.scoring.bootstrap import Estimate, estimates
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.train.course import Course, Limit
from voxfit_tools.recognition.train.folder import folder_bytes
from voxfit_tools.recognition.word_errors import WordErrors, word_errors

SMALLER_SIZES: tuple[float, ...] = (1 / 2, 1 / 4)
"""As shares of the largest model's bytes."""
TRIAL_RECIPE = Recipe(passes=1, steps=2)
"""Models that will be thrown away are trained briefly."""
MOST_SECONDS = 400
"""Of held-out speech that each trial decodes."""
FEWEST_WORDS_TO_TUNE = 500
"""On fewer, the best weights are those that were lucky."""
HEAVIER_WEIGHTS: dict[str, object] = {"lw": 9, "fwdflatlw": 11, "bestpathlw": 12}
"""Of the language model. They are tried beside PocketSphinx's own 6.5, 8.5 and 9.5."""
MOST_WORDS_FOR_WIDE_BEAMS = 200
WIDE_BEAMS: dict[str, object] = {
    **dict.fromkeys(("beam", "pbeam", "lpbeam", "lponlybeam", "fwdflatbeam"), 1e-80),
    **dict.fromkeys(("wbeam", "fwdflatwbeam"), 1e-50),
    "pl_window": 0,
}
"""A small vocabulary can afford to prune hardly at all. With thousands of words, that is many times slower."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One model on the held-out speech."""

    model: Acoustics
    bytes: int
    settings: dict[str, object]
    errors: WordErrors
    decoding: Decoding


@dataclass(frozen=True, eq=False)
class Trials:
    """What was tried, and what was chosen."""

    utterances: Sequence[Utterance]
    sizes: list[Trial]
    """Largest first."""
    rates: list[Estimate]
    """Of `sizes`, against the largest."""
    best: int
    """The place in `sizes` of the size to take."""
    limit: Limit
    chosen: Trial
    streaming: Trial


def run_trials(
    course: Course,
    held_out: Sequence[Utterance],
    limit: Limit,
    finish: bool,
    dictionary: Dictionary,
    language_model: Path,
    scratch: Path,
    progress: Progress,
) -> Trials:
    """The largest model is taken, unless a smaller one is better by more than chance explains.

    With `finish`, the chosen model is then trained in full, still without the held-out speech, and measured again.
    """
    utterances = sample_of(held_out, MOST_SECONDS)
    said = {utterance.id: utterance.words for utterance in utterances}
    beams = WIDE_BEAMS if len(course.speech.language.unigrams) <= MOST_WORDS_FOR_WIDE_BEAMS else {}

    def trial(model: Acoustics, settings: dict[str, object], streaming: bool = False) -> Trial:
        folder = course.writer.write(model, Path(tempfile.mkdtemp(dir=scratch)), settings)
        decoding = decode(
            utterances,
            read_model(folder),
            dictionary,
            language_model,
            settings="pocketsphinx",
            streaming=streaming,
            jobs=course.jobs,
            progress=lambda _, done, total: progress("Decoding held-out speakers", done, total),
        )
        return Trial(model, folder_bytes(folder), settings, word_errors(said, decoding.hypotheses), decoding)

    progress("Choosing the senones", 0, None)
    limits, fitted = zip(*course.candidates(limit, SMALLER_SIZES), strict=True)
    models = [course.widened(model, course.labels, TRIAL_RECIPE, progress) for model in fitted]
    tried = [beams, beams | HEAVIER_WEIGHTS] if sum(map(len, said.values())) >= FEWEST_WORDS_TO_TUNE else [beams]
    largest = min((trial(models[0], settings) for settings in tried), key=lambda each: each.errors.errors)
    sizes = [largest, *(trial(model, largest.settings) for model in models[1:])]
    words, errors = largest.errors.utterance_words, np.array([each.errors.utterance_errors for each in sizes])
    rates = estimates(words, errors, [utterance.speaker for utterance in utterances])
    best = min((at for at, rate in enumerate(rates) if rate.differs or not at), key=lambda at: rates[at].wer)
    chosen = sizes[best]
    if finish:
        chosen = trial(course.widened(fitted[best], course.labels, course.recipe, progress), chosen.settings)
    streaming = trial(chosen.model, chosen.settings, streaming=True)
    return Trials(utterances, sizes, rates, best, limits[best], chosen, streaming)
