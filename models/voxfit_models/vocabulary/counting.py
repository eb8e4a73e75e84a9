"""Each word's count, and evidence of how many cookies typed it."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.hashing import NO_COOKIE
from voxfit_models.vocabulary.index import grown
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.slots import LOOKAHEAD


class Counter:
    """One day's counts, by word number.

    `cookies` is capped at `min_cookies`. Below that, a word's row of `marks` starts with one 32-bit mark per cookie.
    """

    def __init__(self, min_cookies: int, size: int = 0) -> None:
        self.min_cookies = min_cookies
        self.counts = np.zeros(size, np.int64)
        self.cookies = np.zeros(size, np.uint8)
        self.marks = np.zeros((size, min_cookies - 1), np.uint32)

    def add(self, words: Words) -> np.ndarray:
        """Returns the words that had no count before."""
        self._make_room(words.lexicon_size)
        doubtful, new = np.empty((2, len(words.numbers) + 1), np.int32)
        found = _count(words.numbers, words.rows, words.cookies, self.counts, self.cookies, self.marks, doubtful, new)
        if words.weights is not None:
            np.add.at(self.counts, words.numbers, words.weights[words.rows] - 1)
        return new[:found].copy()

    def _make_room(self, size: int) -> None:
        self.counts, self.cookies, self.marks = (grown(part, size) for part in (self.counts, self.cookies, self.marks))


@inlined
def witness(cookies: np.ndarray, marks: np.ndarray, word: np.uint32, mark: np.uint32) -> None:
    seen, room = cookies[word], marks.shape[1]
    if seen > room:
        return
    for i in range(seen):
        if marks[word, i] == mark:
            return
    if seen < room:
        marks[word, seen] = mark
    cookies[word] = seen + 1


@kernel
def _count(
    numbers: np.ndarray,
    rows: np.ndarray,
    event_cookies: np.ndarray,
    counts: np.ndarray,
    cookies: np.ndarray,
    marks: np.ndarray,
    doubtful: np.ndarray,
    new: np.ndarray,
) -> int:
    # Few words still lack cookies. Listing them first keeps the main loop free of branches.
    room, listed, found = marks.shape[1], 0, 0
    for i in range(len(numbers)):
        ahead = numbers[np.uint64(min(i + LOOKAHEAD, len(numbers) - 1))]
        prefetch(counts, ahead)
        prefetch(cookies, ahead)
        word = np.uint32(numbers[i])
        new[np.uint64(found)] = word
        found += counts[word] == 0
        counts[word] += 1
        doubtful[np.uint64(listed)] = i
        listed += cookies[word] <= room
    for place in range(listed if room else 0):
        prefetch(marks, numbers[doubtful[min(place + LOOKAHEAD, listed - 1)]] * room)
        cookie = event_cookies[rows[doubtful[place]]]
        if cookie != NO_COOKIE:
            witness(cookies, marks, np.uint32(numbers[doubtful[place]]), np.uint32(cookie))
    return found
