"""The phrases of a block's queries, under keys that are the same in every block.

Most phrases occur once, so each occurrence is hashed and the hashes are sorted. Numbering them first would cost more.
"""

from collections.abc import Iterator

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.partials import Vocabulary, WordCounts

MARKS = ("<s>", "</s>")
_MARK_KEYS = np.array([1, 2], np.uint64)
_SIEVE_BITS = 23
"""A sieve of this many leading bits fits the processor's cache, and stops most keys that are not wanted."""


class BlockPhrases:
    """Runs of 2 to `order` words, with each query between the `MARKS`. None holds a blocked word.

    The two marks are also counted alone, which gives the number of queries.
    """

    def __init__(
        self, words: Words, keys: np.ndarray, spellings: Texts, is_blocked: np.ndarray, order: int, secret: Secret
    ) -> None:
        """The keys, spellings and flags are by word number. The marks get the next two numbers."""
        self._words, self._spellings, self._order, self._secret = words, spellings, order, secret
        self._keys = np.concatenate([keys, secret.pair_keys(_MARK_KEYS, _MARK_KEYS)])
        self._text, self._events, self._reach = _between_marks(words.numbers, words.rows, is_blocked, order)

    def count(self, min_cookies: int) -> WordCounts:
        size = np.maximum(self._reach, 1).sum(dtype=np.int64) - len(self._words.numbers)
        keys, events, filled = np.empty(size + 1, np.uint64), np.empty(size + 1, np.int32), 0
        for run_keys, is_phrase in self._levels():
            filled += _gather(run_keys, self._events, is_phrase, keys[filled:], events[filled:])
        return WordCounts.of_occurrences(keys[:filled], events[:filled], self._words, min_cookies, self._secret)

    def spell(self, wanted: Vocabulary) -> dict[int, str]:
        """By key, those of the wanted phrases that occur here, with tabs between their words."""
        spellings: dict[int, str] = {}
        names = Texts.concatenate([self._spellings, Texts.of(MARKS)])
        for length, (keys, is_phrase) in enumerate(self._levels(), 1):
            found = _places_of(wanted.keys, keys, is_phrase)
            words = names.take(self._text[found[:, None] + np.arange(length)].ravel())
            text = words.joined(b"\t")
            text[(words.ends - words.starts + 1).cumsum()[length - 1 :: length] - 1] = ord(" ")
            spellings.update(zip(keys[found].tolist(), str(text.data, "utf-8").split(" "), strict=False))
        return spellings

    def _levels(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each length: the key of the run that starts at each place of the text, and whether it is a phrase."""
        keys = word_keys = self._keys.take(self._text)
        yield keys, self._text >= self._words.lexicon_size
        for length in range(2, self._order + 1):
            keys = self._secret.pair_keys(keys[:-1], word_keys[length - 1 :])
            yield keys, self._reach >= length


@kernel
def _between_marks(
    numbers: np.ndarray, rows: np.ndarray, is_blocked: np.ndarray, order: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words with marks around each query, the event of each, and the length of the longest phrase from each on."""
    start, end, queries = len(is_blocked), len(is_blocked) + 1, 0
    for i in range(len(rows)):
        queries += i == 0 or rows[i] != rows[i - 1]
    size = len(numbers) + 2 * queries
    text, events, reach = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.uint8)
    at, length = size, 0
    for i in range(len(rows) - 1, -1, -1):
        if i == len(rows) - 1 or rows[i] != rows[i + 1]:
            at, length = at - 1, 1
            text[at], events[at], reach[at] = end, rows[i], length
        at, length = at - 1, 0 if is_blocked[numbers[i]] else min(length + 1, order)
        text[at], events[at], reach[at] = numbers[i], rows[i], length
        if i == 0 or rows[i] != rows[i - 1]:
            at -= 1
            text[at], events[at], reach[at] = start, rows[i], length + 1
    return text, events, reach


@kernel
def _gather(keys: np.ndarray, events: np.ndarray, kept: np.ndarray, to_keys: np.ndarray, to_events: np.ndarray) -> int:
    filled = 0
    for i in range(len(keys)):
        to_keys[np.uint64(filled)], to_events[np.uint64(filled)] = keys[i], events[i]
        filled += kept[i]
    return filled


@kernel
def _places_of(wanted: np.ndarray, keys: np.ndarray, is_phrase: np.ndarray) -> np.ndarray:
    """One place for each of the wanted keys, which ascend, that a phrase has."""
    sieve, shift = np.zeros(1 << _SIEVE_BITS - 3, np.uint8), np.uint64(64 - _SIEVE_BITS)
    for key in wanted:
        bit = np.int64(key >> shift)
        sieve[bit >> 3] |= 1 << (bit & 7)
    places = np.full(len(wanted), -1)
    for i in range(len(keys)):
        bit = np.int64(keys[i] >> shift)
        if sieve[bit >> 3] >> (bit & 7) & 1 and is_phrase[i]:
            row = min(np.searchsorted(wanted, keys[i]), len(wanted) - 1)
            if wanted[row] == keys[i]:
                places[row] = i
    return places[places >= 0]
