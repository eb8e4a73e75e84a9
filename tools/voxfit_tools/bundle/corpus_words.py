"""The dictionary and the language model of a bundle that is trained on speech."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from voxfit_models.language.estimation import model_of_sentences
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.words.arpa import write_arpa
from voxfit_tools.bundle.folder import stock_recogniser
from voxfit_tools.bundle.pronouncing import pronounce_words, read_any_dictionary
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.spelling import is_mark
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx.definition import SILENCE
from voxfit_tools.recognition.sphinx.grammar import is_grammar
from voxfit_tools.recognition.sphinx.language_model import as_arpa, read_grammar, words_of
from voxfit_tools.recognition.sphinx.model import SphinxModel

FEWEST_FITTING_ENTRIES = 0.99
"""With a smaller share of entries in the base model's phones, a dictionary is another language's."""
ENTRIES_TO_LEARN_FROM = 20_000
"""A smaller dictionary teaches spelling badly."""
GRAMMAR_SENTENCES = 20_000
"""Drawn from a grammar, to estimate the n-gram model that a bundle holds."""


def dictionary_and_start(
    corpus: Corpus, base: SphinxModel, base_was_given: bool
) -> tuple[Dictionary, SphinxModel | None]:
    """The corpus's dictionary, and the model to start from, unless its phones are others."""
    if not base_was_given and corpus.dictionary_path().parent != base.folder.parent:
        written = read_any_dictionary(corpus.dictionary_path())
        written = {word: sounds for word, sounds in written.items() if not is_mark(word) and sounds != [(SILENCE,)]}
        phones = set(base.definition.phones)
        fitting = [all(phone.upper().rstrip("012") in phones for phone in sounds[0]) for sounds in written.values()]
        if sum(fitting) < FEWEST_FITTING_ENTRIES * len(fitting):
            logging.getLogger(__name__).info(
                "The dictionary's phones are not those of US English, so training starts flat."
            )
            return written, None
    fillers = base.definition.filler_phones - {SILENCE}
    entries = corpus.dictionary(base).items()
    return {
        word: sounds
        for word, sounds in entries
        if not is_mark(word) and not any(fillers & set(sound) for sound in sounds)
    }, base


def completed(
    dictionary: Dictionary, said: Counter[str], language_model: Path | None, is_english: bool
) -> tuple[Dictionary, list[str]]:
    """The words that are needed, from the dictionary, else from en-us, else by guessing; and those guessed.

    Of words that sound the same and are equally likely the decoder takes the last, so the commonest come last.
    """
    wanted = [word for word, _ in said.most_common()]
    wanted += [canonical(word) for word in words_of(language_model) if not is_mark(word)] if language_model else []
    reserve: Dictionary = {}
    if is_english and not dictionary.keys() >= set(wanted):
        reserve = read_any_dictionary(stock_recogniser().dictionary)
    known = reserve | dictionary
    # Learning from a large reserve takes a while, which is worth it only for words that people really said.
    use_reserve = len(dictionary) < min(len(reserve), ENTRIES_TO_LEARN_FROM) and not said.keys() <= known.keys()
    guessed = pronounce_words(
        dict.fromkeys(word for word in wanted if word not in known), reserve if use_reserve else dictionary
    )
    whole = known | guessed
    return {
        word: whole[word] for word in sorted(set(wanted) & whole.keys(), key=lambda word: (said[word], word))
    }, list(guessed)


def ngram_model(given: Path | None, utterances: Sequence[Utterance], others: Iterable[Utterance], folder: Path) -> Path:
    """As ARPA text: the model given, or one of a grammar's sentences, or else one of the transcripts.

    The words of `others` are added without their phrases.
    """
    folder.mkdir()
    if given and not is_grammar(given):
        return as_arpa(given, folder)
    if given:
        sentences = [list(map(canonical, words)) for words in read_grammar(given).sentences(GRAMMAR_SENTENCES)]
    else:
        sentences = [list(utterance.words) for utterance in utterances if utterance.words]
        sentences += [
            [word] for word in sorted({word for each in others for word in each.words}.difference(*sentences))
        ]
    write_arpa(folder / "lm.arpa", model_of_sentences(sentences))
    return folder / "lm.arpa"
