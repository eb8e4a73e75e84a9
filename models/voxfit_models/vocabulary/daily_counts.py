"""Each day's counts, kept apart: any window is then a sum, and the cookie rule can ask about one day."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.index import LOOKAHEAD
from voxfit_models.vocabulary.lexicon import Words


class DayCounts(NamedTuple):
    """The words that occur on one day, with the columns of a `Counter`."""

    numbers: np.ndarray
    counts: np.ndarray
    cookies: np.ndarray
    marks: np.ndarray
    """One after another, the marks of the words that have too few cookies."""


class DailyCounter:
    """Counts one day at a time in a dense counter, which is the fast way, and packs it when another day takes over.

    In a log that is out of order, a day's words wait until there are enough of them to pay for unpacking it again.
    """

    def __init__(self, min_cookies: int) -> None:
        self._counter, self._open_day = Counter(min_cookies), 0
        self._open_words: list[np.ndarray] = []
        self._packed: dict[int, DayCounts] = {}
        self._waiting: dict[int, list[Words]] = defaultdict(list)
        self._words_waiting: dict[int, int] = defaultdict(int)

    def add(self, day: int, words: Words) -> None:
        self._waiting[day].append(words)
        self._words_waiting[day] += len(words.numbers)
        if day not in self._packed or self._words_waiting[day] >= 2 * len(self._packed[day].numbers):
            self._count_waiting(day)

    def finish(self) -> dict[int, DayCounts]:
        """The counts by day."""
        for day in list(self._waiting):
            self._count_waiting(day)
        self._pack()
        return self._packed

    def _count_waiting(self, day: int) -> None:
        if day != self._open_day:
            self._pack()
            self._open_day = day
        if packed := self._packed.pop(day, None):
            _unpack(*packed, self._counter.counts, self._counter.cookies, self._counter.marks)
            self._open_words.append(packed.numbers)
        del self._words_waiting[day]
        self._open_words += map(self._counter.add, self._waiting.pop(day))

    def _pack(self) -> None:
        if self._open_words:
            counter, numbers, self._open_words = self._counter, np.concatenate(self._open_words), []
            counts, cookies = np.empty(len(numbers), np.int64), np.empty(len(numbers), np.uint8)
            marks = np.empty(len(numbers) * counter.marks.shape[1], np.uint32)
            used = _take_out(numbers, counts, cookies, marks, counter.counts, counter.cookies, counter.marks)
            self._packed[self._open_day] = DayCounts(numbers, counts, cookies, marks[:used].copy())


@kernel
def _take_out(
    numbers: np.ndarray,
    day_counts: np.ndarray,
    day_cookies: np.ndarray,
    day_marks: np.ndarray,
    counts: np.ndarray,
    cookies: np.ndarray,
    marks: np.ndarray,
) -> int:
    """Leaves the counter empty. Returns the number of marks."""
    at = 0
    for i, word in enumerate(numbers):
        ahead = numbers[min(i + LOOKAHEAD, len(numbers) - 1)]
        prefetch(counts, ahead)
        prefetch(cookies, ahead)
        prefetch(marks, ahead * marks.shape[1])
        day_counts[i], day_cookies[i] = counts[word], cookies[word]
        for place in range(cookies[word] if cookies[word] <= marks.shape[1] else 0):
            day_marks[at] = marks[word, place]
            at += 1
        counts[word] = cookies[word] = 0
    return at


@kernel
def _unpack(
    numbers: np.ndarray,
    day_counts: np.ndarray,
    day_cookies: np.ndarray,
    day_marks: np.ndarray,
    counts: np.ndarray,
    cookies: np.ndarray,
    marks: np.ndarray,
) -> None:
    at = 0
    for i, word in enumerate(numbers):
        counts[word], cookies[word] = day_counts[i], day_cookies[i]
        for place in range(day_cookies[i] if day_cookies[i] <= marks.shape[1] else 0):
            marks[word, place] = day_marks[at]
            at += 1
