"""The dictionary and the language model that training on a corpus needs."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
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
FEWEST_ENGLISH_ENTRIES = 0.25
"""With a smaller share of entries that en-us's dictionary has too, that is no help."""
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
    dictionary: Dictionary, said: Counter[str], language_model: Path | None, model: SphinxModel | None
) -> tuple[Dictionary, Dictionary]:
    """The words that are needed, and those of them whose pronunciation is a guess.

    Of words that sound the same and are equally likely the decoder takes the last, so the commonest come last.
    """
    wanted = [word for word, _ in said.most_common()]
    wanted += [canonical(word) for word in words_of(language_model)] if language_model else []
    looked_up, guessed = missing_pronunciations(dictionary, said, wanted, model)
    whole = dictionary | looked_up | guessed
    needed = sorted(set(wanted) & whole.keys(), key=lambda word: (said[word], word))
    return {word: whole[word] for word in needed}, guessed


def missing_pronunciations(
    dictionary: Dictionary, said: Collection[str], wanted: Iterable[str], model: SphinxModel | None
) -> tuple[Dictionary, Dictionary]:
    """For the `wanted` words that the dictionary lacks: those that en-us's has, and guesses for the others."""
    if not (missing := [word for word in dict.fromkeys(wanted) if word not in dictionary and not is_mark(word)]):
        return {}, {}
    reserve = _english_reserve(dictionary, model) if model else {}
    unknown = [word for word in missing if word not in reserve]
    # Learning from a large reserve takes a while, which is worth it only for words that people really said.
    use_reserve = len(dictionary) < min(len(reserve), ENTRIES_TO_LEARN_FROM) and any(word in said for word in unknown)
    guessed = pronounce_words(unknown, reserve if use_reserve else dictionary)
    return {word: reserve[word] for word in missing if word in reserve}, guessed


def _english_reserve(dictionary: Dictionary, model: SphinxModel) -> Dictionary:
    """What the model can say of en-us's dictionary; nothing if that disagrees with most of this one."""
    english, phones = read_any_dictionary(stock_recogniser().dictionary), set(model.definition.phones)
    alike = sum(any(sound in english.get(word, ()) for sound in sounds) for word, sounds in dictionary.items())
    if alike < FEWEST_ENGLISH_ENTRIES * len(dictionary):
        return {}
    sayable = {word: [sound for sound in sounds if phones.issuperset(sound)] for word, sounds in english.items()}
    return {word: sounds for word, sounds in sayable.items() if sounds}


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
