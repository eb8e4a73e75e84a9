"""The phrases of a block's queries, under keys that are the same in every block."""

from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.partials import Vocabulary, WordCounts

MARKS = ("<s>", "</s>")
_MARK_KEYS = np.array([1, 2], np.uint64)
_HALF = np.uint64(32)


class _Level(NamedTuple):
    """The phrases of one length."""

    ends: np.ndarray
    """Where in the text each occurrence ends."""
    numbers: np.ndarray
    """Which phrase each occurrence is."""
    firsts: np.ndarray
    """By phrase, the first of its occurrences."""
    keys: np.ndarray


class BlockPhrases:
    """Runs of 2 to `order` words, with each query between the `MARKS`. None holds a blocked word.

    The two marks are also counted alone, which gives the number of queries.
    """

    def __init__(
        self, words: Words, keys: np.ndarray, spellings: Texts, is_blocked: np.ndarray, order: int, secret: Secret
    ) -> None:
        """The keys, spellings and flags are by word number."""
        self._words, self._spellings, self._secret = words, spellings, secret
        start, end = len(keys), len(keys) + 1
        self._text, self._events = _between_marks(words, start, end)
        word_keys = np.concatenate([keys, secret.pair_keys(_MARK_KEYS, _MARK_KEYS)])
        is_usable = ~np.concatenate([is_blocked, [False, False]])[self._text]
        goes_on = (self._text != end) & np.roll(is_usable, -1)

        marks = np.flatnonzero(self._text >= start)
        both = np.arange(min(len(marks), len(MARKS)))
        self._levels = [_Level(marks, (self._text[marks] - start).astype(np.int32), both, word_keys[start:][both])]
        ends = np.flatnonzero(is_usable)
        numbers, keys = self._text[ends], word_keys
        for _ in range(1, order):
            longer = goes_on[ends]
            ends, shorter = ends[longer] + 1, numbers[longer]
            numbers, firsts = KeyIndex().add(self._scattered(shorter, self._text[ends]))
            keys = secret.pair_keys(keys[shorter[firsts]], word_keys[self._text[ends[firsts]]])
            self._levels.append(_Level(ends, numbers, firsts, keys))

    def count(self, min_cookies: int) -> WordCounts:
        bases = np.cumsum([0] + [len(level.keys) for level in self._levels]).tolist()
        counter = Counter(min_cookies, bases[-1])
        for level, base in zip(self._levels, bases, strict=False):
            found = {"numbers": level.numbers + base, "rows": self._events[level.ends], "lexicon_size": bases[-1]}
            counter.add(self._words._replace(**found))
        return WordCounts.of_counter(counter, np.concatenate([level.keys for level in self._levels]), self._secret)

    def spell(self, wanted: Vocabulary) -> dict[int, str]:
        """By key, those of the wanted phrases that occur here, with tabs between their words."""
        spellings: dict[int, str] = {}
        (index := KeyIndex()).add(wanted.keys)
        for length, level in enumerate(self._levels, 1):
            found = np.flatnonzero(index.find(level.keys) >= 0)
            rows = self._text[level.ends[level.firsts[found]][:, None] + np.arange(1 - length, 1)]
            used = np.unique(rows[rows < self._words.lexicon_size])
            names = dict(zip(used.tolist(), self._spellings.take(used).strings(), strict=True))
            names |= enumerate(MARKS, self._words.lexicon_size)
            phrases = ("\t".join(map(names.__getitem__, row)) for row in rows.tolist())
            spellings |= zip(level.keys[found].tolist(), phrases, strict=True)
        return spellings

    def _scattered(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A different 64-bit number for each pair, spread evenly as the index needs."""
        pairs = (left.astype(np.uint64) << _HALF | right.astype(np.uint64)) * (self._secret.quick[0] | np.uint64(1))
        return pairs ^ (pairs >> _HALF)


def _between_marks(words: Words, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The words with a mark before and after each query, and the event of each."""
    is_first = np.diff(words.rows, prepend=-1) != 0
    firsts, query = np.flatnonzero(is_first), is_first.cumsum() - 1
    text = np.full(len(words.numbers) + 2 * len(firsts), end, np.int32)
    text[np.arange(len(query)) + 2 * query + 1] = words.numbers
    text[firsts + 2 * np.arange(len(firsts))] = start
    return text, words.rows[firsts].repeat(np.diff(firsts, append=len(query)) + 2)
