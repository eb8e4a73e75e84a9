"""Counting, scoring and spelling one self-contained block of events, as a stream worker needs them."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.block_phrases import BlockPhrases
from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.events import Events, Texts
from voxfit_models.vocabulary.hashing import NO_COOKIE, Secret
from voxfit_models.vocabulary.index import grown
from voxfit_models.vocabulary.lexicon import Lexicon, Words
from voxfit_models.vocabulary.lists import NO_LISTS, WordLists
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_models.vocabulary.queries import Queries
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay, ranks_of
from voxfit_models.vocabulary.tokens import tokenise

MAX_WORDS_REMEMBERED = 2_000_000
"""At about 150 bytes each."""


class KeyedLexicon:
    """Remembers tokens from block to block, since normalising one costs far more than finding it again."""

    def __init__(self, rules: Rules, secret: Secret, lists: WordLists = NO_LISTS) -> None:
        self.rules, self.secret, self.lists = rules, secret, lists
        self._start_anew()

    def _start_anew(self) -> None:
        self._lexicon = Lexicon(self.rules, self.secret, self.lists)
        self._keys = np.zeros(0, np.uint64)
        self._keyed = 0

    def read(self, events: Events) -> tuple[Words, np.ndarray, Texts]:
        """The events' words, numbered from 0 among themselves, and by those numbers their keys and spellings."""
        if len(self._lexicon) > MAX_WORDS_REMEMBERED:
            self._start_anew()
        lexicon, words = self._lexicon, self._lexicon.read(tokenise(events, self.secret))
        self._keys = grown(self._keys, len(lexicon))
        self._keys[self._keyed : len(lexicon)] = self.secret.word_keys(
            lexicon.spellings(np.arange(self._keyed, len(lexicon)))
        )
        self._keyed = len(lexicon)
        used = _renumber(words.numbers, len(lexicon))
        return words._replace(lexicon_size=len(used)), self._keys[used], lexicon.spellings(used)


@kernel
def _renumber(numbers: np.ndarray, size: int) -> np.ndarray:
    """Overwrite the numbers with their ranks among themselves. Returns the old number of each rank."""
    ranks, used, found = np.zeros(size, np.int32), np.empty(len(numbers) + 1, np.int64), 0
    for i in range(len(numbers)):
        ranks[np.uint32(numbers[i])] = 1
    for number in range(size):
        is_used = ranks[number]
        ranks[number], used[found] = found, number
        found += is_used
    for i in range(len(numbers)):
        numbers[i] = ranks[np.uint32(numbers[i])]
    return used[:found]


class Block:
    """One day's events, normalised once. No result depends on what the lexicon has read before."""

    def __init__(self, events: Events, lexicon: KeyedLexicon) -> None:
        self._rules, self._secret, self._blocked = lexicon.rules, lexicon.secret, lexicon.lists.blocked
        self._words, self._keys, self._spellings = lexicon.read(events)

    def count(self) -> WordCounts:
        counter = Counter(self._rules.min_cookies, len(self._keys))
        counter.add(self._words)
        return WordCounts.of_counter(counter, self._keys, self._secret)

    def score(self, day: int, vocabulary: Vocabulary, thresholds: Sequence[int]) -> tuple[CookieTallies, int]:
        """The tallies, whose keys link no cookie to another day, and the number of dropped tokens."""
        held = HeldOutDay([Queries.of(self._words)])
        keys = self._secret.pair_keys(held.cookies, np.full(len(held.cookies), day))
        keys[0] = NO_COOKIE
        tallies = held.tally(ranks_of(vocabulary.strengths_of(self._keys), thresholds), len(thresholds))
        return CookieTallies.of(keys, tallies), self._words.dropped_tokens

    def spell(self, vocabulary: Vocabulary) -> dict[int, str]:
        """Spellings, by key, of the vocabulary's words that occur here and pass the privacy floor."""
        numbers = np.flatnonzero(vocabulary.strengths_of(self._keys) >= self._rules.floor)
        return dict(zip(self._keys[numbers].tolist(), self._spellings.take(numbers).strings(), strict=True))

    def phrases(self, order: int) -> BlockPhrases:
        is_blocked = np.isin(self._keys, Vocabulary.of_words(self._blocked, self._secret).keys)
        return BlockPhrases(self._words, self._keys, self._spellings, is_blocked, order, self._secret)
