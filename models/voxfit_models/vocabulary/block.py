"""Counting, scoring and spelling one self-contained block of events, as a stream worker needs them."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import NO_COOKIE, Secret
from voxfit_models.vocabulary.lexicon import Lexicon, Words
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay
from voxfit_models.vocabulary.tokens import tokenise


class Block:
    """Events, normalised once. Every result is a pure function of the events, the rules and the secret."""

    def __init__(self, rules: Rules, secret: Secret, lists: WordLists = NO_LISTS) -> None:
        self._rules, self._secret = rules, secret
        self._lexicon = Lexicon(rules, secret, lists)
        self._batches: list[tuple[np.ndarray, Words]] = []

    def add(self, events: Events) -> "Block":
        self._batches.append((events.days, self._lexicon.read(tokenise(events, self._secret))))
        return self

    def count(self, day: int) -> WordCounts:
        counter = Counter(self._rules.min_cookies)
        for words in self._words_on(day):
            counter.add(words)
        return WordCounts.of_counter(counter, self._lexicon.keys(), self._secret)

    def score(self, day: int, vocabulary: Vocabulary, thresholds: Sequence[int]) -> CookieTallies:
        held = HeldOutDay()
        for words in self._words_on(day):
            held.add(words)
        keys = self._secret.pair_keys(held.cookies, np.full(len(held.cookies), day))
        keys[0] = NO_COOKIE
        return CookieTallies(keys, held.tally(vocabulary.strengths_of(self._lexicon.keys()), thresholds)).in_key_order()

    def spell(self, vocabulary: Vocabulary) -> dict[int, str]:
        """Spellings, by key, of the vocabulary's words that occur here and pass the privacy floor."""
        keys = self._lexicon.keys()
        numbers = np.flatnonzero(vocabulary.strengths_of(keys) >= self._rules.floor)
        return dict(zip(keys[numbers].tolist(), self._lexicon.spellings(numbers).strings(), strict=True))

    def _words_on(self, day: int) -> list[Words]:
        return [words.of_events(days == day) for days, words in self._batches]
