"""`speech train`: from a corpus to a bundle."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.states.cepstra import FrontEnd
from voxfit_models.progress import Progress
from voxfit_tools.bundle.corpus_words import completed, dictionary_and_start, ngram_model
from voxfit_tools.bundle.folder import bundle_output, write_bundle
from voxfit_tools.bundle.training_report import held_out_figures, training_page
from voxfit_tools.recognition.corpora.dictionary import as_text
from voxfit_tools.recognition.corpora.inspection import audio_warnings
from voxfit_tools.recognition.corpora.speakers import hold_out_speakers
from voxfit_tools.recognition.corpora.spelling import is_mark
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.refine.search_space import language_of, read_unigrams
from voxfit_tools.recognition.sphinx.language_model import sayable_words
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import model_files, read_model
from voxfit_tools.recognition.text import some
from voxfit_tools.recognition.train.course import Course, Limit, fewest_bytes
from voxfit_tools.recognition.train.listening import commonest_rate
from voxfit_tools.recognition.train.trials import run_trials

LOWEST_RATE, HIGHEST_RATE = 8000, 48000


def train_bundle(
    corpus: Corpus,
    base: SphinxModel,
    base_was_given: bool,
    out: Path,
    max_bytes: int,
    rate: int | None,
    seed: int,
    jobs: int,
    progress: Progress,
) -> dict[str, Any]:
    """Returns bundle.json."""
    output = bundle_output(out, [*corpus.text_files(), *model_files(base.folder)])
    kept, held = _parts(corpus, base, seed)
    rate = _checked_rate(rate, kept)
    given = corpus.language_model() if corpus.own_language_model() else None
    dictionary, start = dictionary_and_start(corpus, base, base_was_given)
    if max_bytes < (least := fewest_bytes(dictionary, start, rate)):
        raise UsageError(f"`max_bytes` must be at least {least:,}: one Gaussian for each state of each phone.")
    said = Counter(word for utterance in (*kept, *held) for word in utterance.words)
    dictionary, guessed = completed(dictionary, said, given, start)
    warnings = audio_warnings([*kept, *held], rate, FrontEnd(rate).highest_hz)
    if unsayable := [word for word in said if word not in dictionary]:
        warnings.append(
            f"No pronunciation could be guessed for {some(unsayable)}, so their utterances are not trained on."
        )
        logging.getLogger(__name__).warning(warnings[-1])
    taught, aligned_only = (
        [each for each in part if all(word in dictionary for word in each.words)] for part in (kept, held)
    )
    if not taught:
        raise VoxfitError(
            f"No utterance of {corpus.folder} has words that the dictionary can say. Give a `dict` for its language."
        )

    # The test part of a corpus in one piece is what we hold out, and it must stay unheard.
    retrain = not corpus.in_one_piece
    with tempfile.TemporaryDirectory(prefix="voxfit-") as name, threadpool_limits(1):
        scratch = Path(name)
        shipped = trial_model = ngram_model(given, kept + held if retrain else kept, held, scratch / "shipped")
        if not given:  # one that knew the held-out words would flatter the trials
            trial_model = ngram_model(None, kept, (), scratch / "trial")
        language = language_of(None, dictionary, read_unigrams(shipped, dictionary), [each.words for each in taught])
        course = Course.prepare(taught, aligned_only, language, start, rate, seed, jobs, progress)
        trials = run_trials(course, held, Limit(max_bytes), not retrain, dictionary, trial_model, scratch, progress)
        model = trials.chosen.model
        if retrain:
            model = course.finished(model.splits, trials.limit, progress)
        folder = course.writer.write(model, scratch / "model", trials.chosen.settings)
        written = read_model(folder)
        document = {
            "senones": written.definition.senone_count,
            "gaussians": int(written.components.sum()),
            "settings": {"max_bytes": max_bytes, "sample_rate": rate, "seed": seed},
            "training": {
                "utterances": len(course.labels) + retrain * len(course.held_out),
                "includes_held_out": retrain,
            },
            "held_out": held_out_figures(trials, new_voices=kept[0].speaker != held[0].speaker),
            "guessed_words": as_text(guessed),
            "warnings": warnings,
        }
        lexicon = sayable_words(shipped, dictionary)
        return write_bundle(
            output,
            folder,
            lexicon,
            shipped,
            document,
            page=training_page,
            decoder_settings=trials.chosen.settings,
            hotwords=list(guessed),
        )


def _parts(corpus: Corpus, base: SphinxModel, seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """The utterances to train on, and those to judge by. Marks for noise become silence.

    A recording without words is left out, since it may be speech that nobody has transcribed.
    """

    def without_noise(utterances: Iterable[Utterance]) -> list[Utterance]:
        said = (
            (each, [word for word in each.words if not is_mark(word) and word not in base.fillers])
            for each in utterances
        )
        return [replace(each, words=tuple(words)) for each, words in said if words]

    kept = without_noise(corpus.utterances("train"))
    kept, held = (
        (kept, without_noise(corpus.utterances("test"))) if corpus.in_one_piece else hold_out_speakers(kept, seed)
    )
    if not kept or not held:
        raise VoxfitError(
            f"The transcripts of {corpus.folder} hold too few words to train on some and judge by others."
        )
    return kept, held


def _checked_rate(rate: int | None, utterances: Sequence[Utterance]) -> int:
    if rate is None:
        return min(max(commonest_rate(utterances), LOWEST_RATE), HIGHEST_RATE)
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UsageError(f"`sample_rate` must be from {LOWEST_RATE} to {HIGHEST_RATE}.")
    return rate
