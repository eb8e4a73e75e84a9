"""Each day's counts, kept apart: any window is then a sum, and the cookie rule can ask about one day."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.counting import Counter, witness
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.slots import LOOKAHEAD


class DayCounts(NamedTuple):
    """The words that occur on one day, with the columns of a `Counter`."""

    numbers: np.ndarray
    counts: np.ndarray
    cookies: np.ndarray
    marks: np.ndarray
    """One after another, the marks of the words that have too few cookies."""

    def in_slots(self, slots: np.ndarray, min_cookies: int) -> DayCounts:
        """Given each word's slot. The words of slot 0 become one row, the first, which has no cookies."""
        return DayCounts(*_in_slots(*self, slots, min_cookies))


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

    @classmethod
    def merged(cls, parts: Sequence[DayCounts], min_cookies: int) -> DayCounts:
        """Of one day, and of the same numbers."""
        counter = cls(min_cookies)
        counter._counter = Counter(min_cookies, 1 + max(int(part.numbers.max()) for part in parts))
        for part in parts:
            counter._unpack(part)
        return counter.finish()[counter._open_day]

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
            self._unpack(packed)
        del self._words_waiting[day]
        self._open_words += map(self._counter.add, self._waiting.pop(day))

    def _unpack(self, packed: DayCounts) -> None:
        self._open_words.append(_put_in(*packed, self._counter.counts, self._counter.cookies, self._counter.marks))

    def _pack(self) -> None:
        if self._open_words:
            counter, numbers, self._open_words = self._counter, np.concatenate(self._open_words), []
            counts, cookies = np.empty(len(numbers), np.int64), np.empty(len(numbers), np.uint8)
            marks = np.empty(len(numbers) * counter.marks.shape[1], np.uint32)
            used = _take_out(numbers, counts, cookies, marks, counter.counts, counter.cookies, counter.marks)
            self._packed[self._open_day] = DayCounts(numbers, counts, cookies, marks[:used].copy())


@kernel
def add_counts(numbers: np.ndarray, day_counts: np.ndarray, sign: int, counts: np.ndarray) -> None:
    for i in range(len(numbers)):
        counts[np.uint32(numbers[i])] += sign * day_counts[i]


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
def _put_in(
    numbers: np.ndarray,
    day_counts: np.ndarray,
    day_cookies: np.ndarray,
    day_marks: np.ndarray,
    counts: np.ndarray,
    cookies: np.ndarray,
    marks: np.ndarray,
) -> np.ndarray:
    """Returns the words that had no count before."""
    new, at, found = np.empty(len(numbers), np.int32), 0, 0
    for i, word in enumerate(numbers):
        new[found] = word
        found += counts[word] == 0 and day_counts[i] > 0
        counts[word] += day_counts[i]
        if day_cookies[i] > marks.shape[1]:
            cookies[word] = day_cookies[i]
            continue
        for _ in range(day_cookies[i]):
            witness(cookies, marks, np.uint32(word), day_marks[at])
            at += 1
    return new[:found]


@kernel
def _in_slots(
    numbers: np.ndarray, counts: np.ndarray, cookies: np.ndarray, marks: np.ndarray, slots: np.ndarray, min_cookies: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    day_slots = np.empty(len(numbers), np.int32)
    rows = marks_kept = 0
    for i in range(len(numbers)):
        day_slots[i] = slots[np.uint32(numbers[i])]
        rows += day_slots[i] > 0
        marks_kept += cookies[i] * (day_slots[i] > 0) * (cookies[i] < min_cookies)
    new_slots, new_counts = np.zeros(rows + 1, np.int32), np.zeros(rows + 1, np.int64)
    new_cookies, new_marks = np.zeros(rows + 1, np.uint8), np.empty(marks_kept, np.uint32)
    row = read = written = 0
    for i in range(len(numbers)):
        in_use = cookies[i] * (cookies[i] < min_cookies)
        if day_slots[i]:
            row += 1
            new_slots[row], new_counts[row], new_cookies[row] = day_slots[i], counts[i], cookies[i]
            for place in range(read, read + in_use):
                new_marks[written] = marks[place]
                written += 1
        else:
            new_counts[0] += counts[i]
        read += in_use
    return new_slots, new_counts, new_cookies, new_marks
