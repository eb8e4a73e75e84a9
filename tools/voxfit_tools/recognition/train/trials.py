"""Choosing a model's size and decoder settings by decoding held-out speakers."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.mixture.states.acoustics import Acoustics
from voxfit_models.progress import Progress
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.decode import Decoding, decode
from voxfit_tools.recognition.scoring.bootstrap import Estimate, estimates
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.train.course import RECIPE, Course, Limit
from voxfit_tools.recognition.train.folder import folder_bytes
from voxfit_tools.recognition.word_errors import WordErrors, word_errors

SMALLER_SIZES: tuple[float, ...] = (1 / 2, 1 / 4)
"""As shares of the largest model's bytes."""
MOST_SECONDS = 600
"""Of held-out speech that each trial decodes."""
FEWEST_WORDS_TO_TUNE = 500
"""On fewer, the best weights are those that were lucky."""
WEIGHTS: tuple[dict[str, object], ...] = (
    {"lw": 9, "fwdflatlw": 11, "bestpathlw": 12},
    {"lw": 11, "fwdflatlw": 14, "bestpathlw": 15},
)
"""Tried beside PocketSphinx's own 6.5, 8.5 and 9.5."""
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
    """Largest first, at PocketSphinx's language weights."""
    rates: list[Estimate]
    """Of `sizes`, against the largest."""
    limit: Limit
    chosen: Trial
    streaming: Trial


def run_trials(
    course: Course,
    held_out: Sequence[Utterance],
    limit: Limit,
    passes: int,
    dictionary: Dictionary,
    language_model: Path,
    scratch: Path,
    progress: Progress,
) -> Trials:
    """The largest model is taken, unless a smaller one is better by more than chance explains."""
    utterances = held_out[:: math.ceil(sum(map(seconds, held_out)) / MOST_SECONDS)]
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
    sizes, limits = [trial(course.trained(course.best_splits(limit), limit, passes, progress), beams)], [limit]
    for share in SMALLER_SIZES:
        if (size := int(share * sizes[0].bytes)) >= course.writer.fewest_bytes(RECIPE.dimensions):
            limits.append(Limit(size))
            sizes.append(trial(course.trained(int(share * sizes[0].model.splits), limits[-1], passes, progress), beams))
    words, errors = sizes[0].errors.utterance_words, np.array([each.errors.utterance_errors for each in sizes])
    rates = estimates(words, errors, [utterance.speaker for utterance in utterances])
    best = min((at for at, rate in enumerate(rates) if rate.differs or not at), key=lambda at: rates[at].wer)

    tuned = [trial(sizes[best].model, beams | weights) for weights in WEIGHTS if words.sum() >= FEWEST_WORDS_TO_TUNE]
    chosen = min([sizes[best], *tuned], key=lambda each: each.errors.errors)
    return Trials(utterances, sizes, rates, limits[best], chosen, trial(chosen.model, chosen.settings, streaming=True))
