"""The words and HMMs that PocketSphinx searches, described for margin training."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.margin.graph import Hmms
from voxfit_models.mixture.margin.network import Language
from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.sphinx.definition import SILENCE
from voxfit_tools.recognition.sphinx.grammar import is_grammar
from voxfit_tools.recognition.sphinx.language_model import plain_copy, sayable_words
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.session import SPHINXTRAIN_SETTINGS
from voxfit_tools.recognition.sphinx.unigrams import log_unigrams
from voxfit_tools.recognition.sphinx.workers import start_workers

SILENCE_PENALTY, NOISE_PENALTY = 0.005, 1e-8
"""The decoder's `silprob` and `fillprob`."""
LOWEST_LOG_UNIGRAM = math.log(1e-9)


def read_unigrams(language_model: Path, dictionary: Dictionary) -> dict[str, float]:
    """The probability of each word that the decoder can hear."""
    words = list(sayable_words(language_model, dictionary))
    if is_grammar(language_model):
        return dict.fromkeys(map(canonical, words), 1 / len(words))
    with start_workers([], 1, str(language_model)) as workers:
        logs = workers.pool.submit(log_unigrams, plain_copy(language_model, workers.scratch), words).result()
    if logs is None:
        raise VoxfitError(f"PocketSphinx cannot read {language_model}. Give another `lm`.")
    return {canonical(word): math.exp(max(log, LOWEST_LOG_UNIGRAM)) for word, log in zip(words, logs, strict=True)}


def language_of(
    model: SphinxModel | None, dictionary: Dictionary, unigrams: dict[str, float], transcripts: Iterable[Sequence[str]]
) -> Language:
    """Words are ranked by how often the corpus has them. One that the language model lacks is as its rarest."""
    counts = Counter(word for words in transcripts for word in words)
    unigrams = dict.fromkeys(counts, min(unigrams.values())) | unigrams
    ranked = dict(sorted(unigrams.items(), key=lambda item: (-counts[item[0]], -item[1])))
    noises = {phones[0]: NOISE_PENALTY for sounds in model.fillers.values() for phones in sounds} if model else {}
    fillers = noises | {SILENCE: SILENCE_PENALTY}
    return Language(dictionary, ranked, fillers, SILENCE, SPHINXTRAIN_SETTINGS["lw"], SPHINXTRAIN_SETTINGS["wip"])


def hmms_of(model: SphinxModel, numbers: np.ndarray) -> Hmms:
    """`numbers` renumbers the senones."""
    definition = model.definition
    senones, matrices = numbers[definition.senones], definition.transition_ids

    @cache
    def look_up(phone: str, left: str, right: str, position: str) -> tuple[list[int], int]:
        # The decoder never looks past a word of one phone.
        row = definition.row(phone, left, SILENCE if position == "s" else right, position or "i")
        return senones[row].tolist(), int(matrices[row])

    return Hmms(look_up, model.transitions, SILENCE)
