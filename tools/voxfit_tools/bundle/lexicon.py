"""Which words a recogniser gets, and how each is said."""

import math
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from voxfit_models.language.misspellings import Respellings, find_misspellings, respelt
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.vocabulary.rules import Rules
from voxfit_tools.bundle.changes import Earlier
from voxfit_tools.bundle.folder import stock_recogniser
from voxfit_tools.bundle.ingredients import Ingredients, is_plain_entry
from voxfit_tools.bundle.pronouncing import pronounce_words
from voxfit_tools.recognition.corpora.dictionary import Dictionary

MARGIN = 4 / 3
"""A word needs this many times the count to enter a rebuilt lexicon that it needs to stay there."""
THOROUGH_WORDS = 5000
"""Rarer ones than these get one quick guess each."""
FLATTENING = 0.7
"""The power of the base model's probabilities that rare query words follow. They are seldom words like "the"."""


class Admission(NamedTuple):
    """The counts that a word of the log needs. Neither is under the privacy floor."""

    to_stay: int
    to_enter: int
    members: Set[str]
    """The lexicon that is being replaced."""

    @classmethod
    def of(cls, rules: Rules, earlier: Earlier | None) -> Admission:
        members = earlier.members if earlier else set()
        if not members or rules.lowest_shown == 1:
            return cls(rules.lowest_shown, rules.lowest_shown, members)
        to_stay = max(rules.floor, math.floor(rules.lowest_shown / MARGIN))
        return cls(to_stay, max(rules.lowest_shown, round(to_stay * MARGIN)), members)

    def admits(self, word: str, count: float) -> bool:
        return word in self.members or count >= self.to_enter


@dataclass(frozen=True, eq=False)
class ChosenWords:
    """A lexicon, and where its words came from."""

    dictionary: Dictionary
    """All of it, the most wanted word first."""
    log_counts: dict[str, float]
    """Its words that the log gave, commonest first. Misspellings count for the right word."""
    guessed: list[str]
    public: dict[str, float]
    """Its words that need no log, each with its weight as a word that is too rare to be counted."""
    respellings: Respellings
    unpronounceable: list[str]

    def counts_of(self, phrases: PhraseCounts) -> PhraseCounts:
        """What a language model of these words may learn from."""
        return respelt(phrases, self.respellings).only(self.log_counts)


def choose_words(phrases: PhraseCounts, parts: Ingredients, admission: Admission, most: int | None) -> ChosenWords:
    """Under a cap, the user's own entries come first, then the log's words, the texts', and the base's."""
    known, blocked = parts.base | parts.own, parts.lists.blocked
    typed, in_texts = phrases.word_counts(), Counter[str]()
    for text in parts.texts:
        in_texts.update(text.word_counts())
    unknown = [word for word in dict.fromkeys([*_ranked(typed), *_ranked(in_texts)]) if word not in known]
    pronounce = partial(pronounce_words, dictionary=parts.base, own=parts.own, language=parts.language)
    guesses = pronounce(unknown[:THOROUGH_WORDS]) | pronounce(unknown[THOROUGH_WORDS:], variants=1, quickly=True)
    said = known | guesses

    sayable = phrases.only(word for word in typed if word in said and word not in blocked)
    respellings = find_misspellings(sayable, said, trusted=known.keys() | in_texts.keys())
    counts = respelt(sayable, respellings).word_counts()
    supplied = {word: count for word, count in (in_texts + Counter(parts.own.keys())).items() if word in said}
    general = _general_words(parts)
    needs_no_log = supplied.keys() | general.keys()
    from_log = [word for word, count in counts.items() if word in needs_no_log or admission.admits(word, count)]
    from_log.sort(key=lambda word: -counts[word] * (MARGIN if word in admission.members else 1))
    wanted = dict.fromkeys([*parts.own, *from_log, *_ranked(supplied), *_ranked(general)])
    kept = [word for word in wanted if word not in blocked][:most]
    dictionary = {word: said[word] for word in kept}

    public = _shares(general, kept)
    for word, share in _shares(supplied, kept).items():
        public[word] = public.get(word, 0) + share
    log_counts = {word: counts[word] for word in _ranked(counts) if word in dictionary}
    guessed = [word for word in dict.fromkeys([*log_counts, *kept]) if word in guesses]
    respellings = {word: right for word, right in respellings.items() if all(part in dictionary for part in right)}
    unpronounceable = [word for word in unknown if word not in said and word not in blocked]
    return ChosenWords(dictionary, log_counts, guessed, public, respellings, unpronounceable)


def _general_words(parts: Ingredients) -> dict[str, float]:
    """The base model's words that the dictionary has. A dictionary that the user chose brings its other words too."""
    model = parts.base_model
    words = {word: p for word, p in zip(model.words, model.probabilities[0].tolist(), strict=True) if p > 0}
    if parts.sources.base != stock_recogniser().dictionary:
        words = dict.fromkeys(parts.base, min(words.values(), default=1)) | words
    return {word: probability for word, probability in words.items() if word in parts.base and is_plain_entry(word)}


def _ranked(weights: Mapping[str, float]) -> list[str]:
    return sorted(weights, key=weights.__getitem__, reverse=True)


def _shares(weights: Mapping[str, float], words: list[str]) -> dict[str, float]:
    flattened = {word: weights[word] ** FLATTENING for word in words if word in weights}
    total = sum(flattened.values())
    return {word: weight / total for word, weight in flattened.items()}
