"""Windows over daily counts, and the cookie rule: a word needs `min_cookies` cookies, two of them on one day.

A word's strength in a window is the highest threshold that it passes: its count, or 0 if it fails the cookie rule.
"""

from collections.abc import Mapping

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.daily_counts import DayCounts

_NEVER = np.iinfo(np.int32).min


class History:
    """Daily counts of `size` words, of which only those that reach `lowest` over all days can be in a vocabulary.

    Most words are rarer than that. The others get slots from 1 on, which keeps a window's arrays small.
    """

    def __init__(
        self, days: Mapping[int, DayCounts], size: int, min_cookies: int, lowest: int, also: np.ndarray | None = None
    ) -> None:
        """Words for which `also` is true get a slot whatever their count."""
        self.days, self.min_cookies = days, min_cookies
        totals = np.zeros(size, np.int64)
        for day in days.values():
            np.add.at(totals, day.numbers, day.counts)
        kept = np.flatnonzero((totals >= max(lowest, min_cookies)) | (False if also is None else also))
        self.words = np.concatenate([[0], kept])
        """The word in each slot. Slot 0 stands for all the others, and its strength is always 0."""
        self.slots = np.zeros(size, np.int32)
        """Each word's slot."""
        self.slots[kept] = np.arange(1, len(self.words))

    def strengths(self, first: int, last: int) -> np.ndarray:
        """By slot, over these days and those between."""
        return SlidingWindow(self).strengths(first, last)

    def counts_on(self, day: int) -> np.ndarray:
        """By slot, with all the other words in slot 0."""
        counts = np.zeros(len(self.words), np.int64)
        if found := self.days.get(day):
            _add_counts(found.numbers, found.counts, 1, self.slots, counts)
        return counts


class SlidingWindow:
    """Gives the strengths of one window after another, at the cost of the days that come and go.

    For each word it keeps the latest `min_cookies` distinct cookies, newest first, with the last day of each. A window
    has enough cookies if it reaches back to the oldest of those days.
    """

    def __init__(self, history: History) -> None:
        self._history, self._held, size = history, set[int](), len(history.words)
        self._counts = np.zeros(size, np.int64)
        self._marks = np.zeros((size, history.min_cookies), np.uint32)
        self._mark_days = np.full((size, history.min_cookies), _NEVER, np.int32)
        self._pair_days = np.full(size, _NEVER, np.int32)

    def strengths(self, first: int, last: int) -> np.ndarray:
        """By slot. Neither end of the window may move backwards from one call to the next."""
        history = self._history
        wanted = {day for day in history.days if first <= day <= last}
        for day in sorted(wanted ^ self._held):
            found = history.days[day]
            _add_counts(found.numbers, found.counts, 1 if day in wanted else -1, history.slots, self._counts)
            if day in wanted and history.min_cookies > 1:
                evidence = self._marks, self._mark_days, self._pair_days
                _add_cookies(day, found.numbers, found.cookies, found.marks, history.slots, *evidence)
        self._held, self._counts[0] = wanted, 0
        if history.min_cookies == 1:
            return self._counts.copy()
        return self._counts * (np.minimum(self._mark_days[:, -1], self._pair_days) >= first)


@kernel
def _add_counts(numbers: np.ndarray, day_counts: np.ndarray, sign: int, slots: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(numbers)):
        counts[np.uint32(slots[np.uint32(numbers[i])])] += sign * day_counts[i]


@inlined
def _bring_to_front(marks: np.ndarray, mark_days: np.ndarray, slot: int, mark: int, day: int) -> None:
    """The mark takes the first place. Those before its old place, or all but the oldest, move back by one."""
    place = 0
    while place < marks.shape[1] - 1 and marks[slot, place] != mark:
        place += 1
    for later in range(place, 0, -1):
        marks[slot, later], mark_days[slot, later] = marks[slot, later - 1], mark_days[slot, later - 1]
    marks[slot, 0], mark_days[slot, 0] = mark, day


@kernel
def _add_cookies(
    day: int,
    numbers: np.ndarray,
    day_cookies: np.ndarray,
    day_marks: np.ndarray,
    slots: np.ndarray,
    marks: np.ndarray,
    mark_days: np.ndarray,
    pair_days: np.ndarray,
) -> None:
    end = 0
    for i in range(len(numbers)):
        slot, cookies, start = slots[np.uint32(numbers[i])], day_cookies[i], end
        is_enough = cookies >= marks.shape[1]
        end += 0 if is_enough else cookies
        if not slot:
            continue
        if cookies >= 2:
            pair_days[slot] = day
        if is_enough:  # the day alone passes, whichever cookies they were
            for place in range(marks.shape[1]):
                mark_days[slot, place] = day
        for place in range(start, end):
            _bring_to_front(marks, mark_days, slot, day_marks[place], day)
