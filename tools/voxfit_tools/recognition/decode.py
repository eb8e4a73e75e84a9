"""Recognition by PocketSphinx, on all cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_tools.recognition.corpus import Utterance
from voxfit_tools.recognition.dictionary import Dictionary, write_dictionary
from voxfit_tools.recognition.language_model import read_vocabulary
from voxfit_tools.recognition.session import SPHINXTRAIN_SETTINGS, Session
from voxfit_tools.recognition.sphinx_model import SphinxModel
from voxfit_tools.recognition.text import fold
from voxfit_tools.recognition.transcripts import Transcripts
from voxfit_tools.recognition.workers import start_workers


@dataclass(frozen=True)
class Decoding:
    hypotheses: Transcripts
    cpu_seconds: float
    """Spent on the utterances, so without loading the models."""


def references(utterances: Sequence[Utterance], model: SphinxModel) -> Transcripts:
    """What a perfect decoding would hold: the words, less those that the model treats as noise."""
    return {each.id: tuple(word for word in each.words if word not in model.fillers) for each in utterances}


def decode(
    utterances: Sequence[Utterance],
    model: SphinxModel,
    dictionary: Dictionary,
    language_model: Path,
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Decoding:
    # The decoder skips a word that the dictionary and the language model spell in different letter case.
    sayable = {word: dictionary[fold(word)] for word in read_vocabulary(language_model) if fold(word) in dictionary}
    if not sayable:
        raise VoxfitError(f"{language_model} has no word of the dictionary. Give an --lm and a --dict that match.")
    with start_workers(utterances, jobs, f"the model {model.folder} and {language_model}") as workers:
        words_file = workers.scratch / "dictionary"
        write_dictionary(words_file, sayable)
        settings = SPHINXTRAIN_SETTINGS | model.decoder_settings | {"dict": str(words_file), "lm": str(language_model)}
        results = list(workers.map(Session.decode, utterances, settings, "Decoding", progress))
    hypotheses = {utterance.id: words for utterance, (words, _) in zip(utterances, results, strict=True)}
    return Decoding(hypotheses, sum(spent for _, spent in results))
