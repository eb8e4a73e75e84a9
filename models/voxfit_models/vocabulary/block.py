"""Counting, scoring and spelling one self-contained block of events, as a stream worker needs them."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.vocabulary.block_phrases import BlockPhrases
from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import NO_COOKIE, Secret
from voxfit_models.vocabulary.lexicon import Lexicon
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay
from voxfit_models.vocabulary.tokens import tokenise


class Block:
    """One day's events, normalised once. Every result is a pure function of the arguments."""

    def __init__(self, events: Events, rules: Rules, secret: Secret, lists: WordLists = NO_LISTS) -> None:
        self._rules, self._secret, self._lists = rules, secret, lists
        self._lexicon = Lexicon(rules, secret, lists)
        self._words = self._lexicon.read(tokenise(events, secret))
        self._keys = self._lexicon.keys()

    def count(self) -> WordCounts:
        counter = Counter(self._rules.min_cookies)
        counter.add(self._words)
        return WordCounts.of_counter(counter, self._keys, self._secret)

    def score(self, day: int, vocabulary: Vocabulary, thresholds: Sequence[int]) -> tuple[CookieTallies, int]:
        """The tallies, whose keys link no cookie to another day, and the number of dropped tokens."""
        held = HeldOutDay()
        held.add(self._words)
        keys = self._secret.pair_keys(held.cookies, np.full(len(held.cookies), day))
        keys[0] = NO_COOKIE
        tallies = CookieTallies(keys, held.tally(vocabulary.strengths_of(self._keys), thresholds))
        return tallies.in_key_order(), held.dropped_tokens

    def spell(self, vocabulary: Vocabulary) -> dict[int, str]:
        """Spellings, by key, of the vocabulary's words that occur here and pass the privacy floor."""
        numbers = np.flatnonzero(vocabulary.strengths_of(self._keys) >= self._rules.floor)
        return dict(zip(self._keys[numbers].tolist(), self._lexicon.spellings(numbers).strings(), strict=True))

    def phrases(self, order: int) -> BlockPhrases:
        return BlockPhrases(self._words, self._lexicon, self._lexicon.among(self._lists.blocked), order, self._secret)
