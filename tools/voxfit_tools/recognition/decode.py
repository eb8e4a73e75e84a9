"""Recognition by PocketSphinx, on all cores."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.inspection import audio_warnings
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.transcripts import Transcripts
from voxfit_tools.recognition.sphinx.language_model import sayable_words, search_settings
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.session import SPHINXTRAIN_SETTINGS, Session
from voxfit_tools.recognition.sphinx.workers import Workers, start_workers
from voxfit_tools.recognition.text import some

Settings = Literal["sphinxtrain", "pocketsphinx"]
SETTINGS = {"sphinxtrain": SPHINXTRAIN_SETTINGS, "pocketsphinx": {}}
WORDS_THAT_MAKE_WIDE_BEAMS_SLOW = 5000


@dataclass(frozen=True)
class Decoding:
    """What the decoder heard, and what that cost."""

    hypotheses: Transcripts
    cpu_seconds: float
    """Spent on the utterances, so without loading the models."""
    memory_bytes: int = 0
    """The most that one decoder held, with its dictionary and language model; 0 if that is unknown."""


def references(utterances: Sequence[Utterance], model: SphinxModel) -> Transcripts:
    """What a perfect decoding would hold: the words, less those that the model treats as noise."""
    return {each.id: tuple(word for word in each.words if word not in model.fillers) for each in utterances}


def unhearable_words(said: Transcripts, dictionary: Dictionary, language_model: Path) -> Counter[str]:
    """The words of the references that the dictionary or the language model lacks. Each is an error for any model."""
    hearable = set(map(canonical, sayable_words(language_model, dictionary)))
    return Counter(word for words in said.values() for word in words if word not in hearable)


def input_warnings(utterances: Sequence[Utterance], model: SphinxModel, unhearable: Counter[str]) -> list[str]:
    """Log and return what will cause errors that are not the model's fault."""
    warnings = audio_warnings(utterances, model.sample_rate, model.highest_hz)
    if unhearable:
        words = sum(map(len, references(utterances, model).values()))
        warnings.append(
            f"{unhearable.total():,} of the {words:,} reference words cannot be recognised, because the dictionary "
            f"or the language model lacks them: {some(word for word, _ in unhearable.most_common())}."
        )
        logging.getLogger(__name__).warning(warnings[-1])
    return warnings


def decode(
    utterances: Sequence[Utterance],
    model: SphinxModel,
    dictionary: Dictionary,
    language_model: Path,
    *,
    settings: Settings = "sphinxtrain",
    streaming: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Decoding:
    """Hear each utterance whole or, with `streaming`, piece by piece from a cold start."""
    sayable = sayable_words(language_model, dictionary)
    if settings == "sphinxtrain" and len(sayable) > WORDS_THAT_MAKE_WIDE_BEAMS_SLOW:
        _warn_of_wide_beams(len(sayable))
    with start_workers(utterances, jobs, f"the model {model.folder} and {language_model}") as workers:
        chosen = decoder_settings(workers, model, sayable, language_model, settings)
        work = partial(Session.decode, streaming=streaming)
        results = list(workers.map(Session, work, utterances, chosen, "Decoding", progress))
    hypotheses = {utterance.id: words for utterance, (words, _, _) in zip(utterances, results, strict=True)}
    return Decoding(hypotheses, sum(spent for _, spent, _ in results), max((held for *_, held in results), default=0))


def decoder_settings(
    workers: Workers, model: SphinxModel, sayable: Dictionary, language_model: Path, settings: Settings
) -> dict[str, Any]:
    return SETTINGS[settings] | workers.settings_for(model, sayable) | search_settings(language_model, workers.scratch)


@cache
def _warn_of_wide_beams(words: int) -> None:
    logging.getLogger(__name__).warning(
        f"With {words:,} words, SphinxTrain's wide beams are slow. --settings pocketsphinx is many times faster."
    )
