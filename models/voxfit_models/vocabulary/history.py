"""Windows over daily counts, and the cookie rule: a word needs `min_cookies` cookies, two of them on one day.

A word's strength in a window is the highest threshold that it passes: its count, or 0 if it fails the cookie rule.
"""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.daily_counts import DayCounts, add_counts

_LOOKAHEAD = 16
_NEVER = np.iinfo(np.int32).min


class History:
    """Daily counts by slot. Most words are too rare for any vocabulary, and leaving them out keeps its arrays small.

    Slot 0 stands for all of those, and its strength is always 0.
    """

    def __init__(self, days: Mapping[int, DayCounts], slots: int, min_cookies: int) -> None:
        self.days, self.slots, self.min_cookies = days, slots, min_cookies
        self._prepared_from, self._latest_starts = 0, dict[int, np.ndarray]()

    @classmethod
    def of_frequent(
        cls, days: Mapping[int, DayCounts], size: int, min_cookies: int, lowest: int
    ) -> tuple[History, np.ndarray]:
        """Of those among `size` words that reach `lowest` over all days. It comes with the word in each slot."""
        totals = np.zeros(size, np.int64)
        for day in days.values():
            add_counts(day.numbers, day.counts, 1, totals)
        words = np.flatnonzero(totals >= max(lowest, min_cookies))
        return cls._of_words(days, words, size, min_cookies), np.append(0, words)

    def only(self, slots: np.ndarray) -> History:
        """These become the slots from 1 on."""
        return self._of_words(self.days, slots, self.slots, self.min_cookies)

    @classmethod
    def _of_words(cls, days: Mapping[int, DayCounts], words: np.ndarray, size: int, min_cookies: int) -> History:
        slots = np.zeros(size, np.int32)
        slots[words] = np.arange(1, len(words) + 1)
        return cls(
            {day: found.in_slots(slots, min_cookies) for day, found in days.items()}, len(words) + 1, min_cookies
        )

    def passing(self, threshold: int) -> np.ndarray:
        """The slots that pass it over all days."""
        return np.flatnonzero(self.strengths(min(self.days, default=0), max(self.days, default=0)) >= threshold)

    def strengths(self, first: int, last: int) -> np.ndarray:
        """By slot, over these days and those between."""
        return SlidingWindow(self).strengths(first, last)

    def counts(self, first: int, last: int) -> np.ndarray:
        """By slot, with all the other words in slot 0."""
        return SlidingWindow(self).counts(first, last)

    def prepare(self, first: int, ends: Collection[int]) -> None:
        """Apply the cookie rule, in one pass, to all windows that have one of these ends and start from `first` on."""
        self._prepared_from, self._latest_starts = first, dict(self._starts_with_enough_cookies(first, ends))

    def pass_the_cookie_rule(self, first: int, last: int) -> np.ndarray:
        """By slot."""
        if first >= self._prepared_from and last in self._latest_starts:
            return self._latest_starts[last] >= first
        [(_, starts)] = self._starts_with_enough_cookies(first, [last])
        return starts >= first

    def _starts_with_enough_cookies(self, first: int, ends: Collection[int]) -> Iterator[tuple[int, np.ndarray]]:
        """For each end, the latest day on which a window may start, for each word to pass the cookie rule.

        Day by day, it keeps each word's latest `min_cookies` distinct cookies, newest first, with the last day of each.
        A window must reach back to the oldest of those days, and to a day with two cookies.
        """
        if self.min_cookies == 1:
            yield from ((end, np.where(np.arange(self.slots) > 0, end, _NEVER)) for end in ends)
            return
        marks = np.zeros((self.slots, self.min_cookies), np.uint32)
        mark_days, pair_days = np.full(marks.shape, _NEVER, np.int32), np.full(len(marks), _NEVER, np.int32)
        upcoming = sorted((day for day in self.days if day >= first), reverse=True)
        for end in sorted(ends):
            while upcoming and upcoming[-1] <= end:
                found = self.days[day := upcoming.pop()]
                _add_cookies(day, found.numbers, found.cookies, found.marks, marks, mark_days, pair_days)
            yield end, np.minimum(mark_days[:, -1], pair_days)


class SlidingWindow:
    """Sums one window after another, at the cost of the days that come and go."""

    def __init__(self, history: History) -> None:
        self._history, self._held, self._counts = history, set[int](), np.zeros(history.slots, np.int64)

    def counts(self, first: int, last: int) -> np.ndarray:
        """By slot. The next call overwrites them."""
        history = self._history
        wanted = {day for day in history.days if first <= day <= last}
        for day in wanted ^ self._held:
            found = history.days[day]
            add_counts(found.numbers, found.counts, 1 if day in wanted else -1, self._counts)
        self._held = wanted
        return self._counts

    def strengths(self, first: int, last: int) -> np.ndarray:
        return self.counts(first, last) * self._history.pass_the_cookie_rule(first, last)


@inlined
def _bring_to_front(marks: np.ndarray, mark_days: np.ndarray, slot: np.uint32, mark: int, day: int) -> None:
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
    slots: np.ndarray,
    day_cookies: np.ndarray,
    day_marks: np.ndarray,
    marks: np.ndarray,
    mark_days: np.ndarray,
    pair_days: np.ndarray,
) -> None:
    end = 0
    for i in range(len(slots)):
        ahead = slots[min(i + _LOOKAHEAD, len(slots) - 1)] * marks.shape[1]
        prefetch(marks, ahead)
        prefetch(mark_days, ahead)
        slot, cookies, start = np.uint32(slots[i]), day_cookies[i], end
        is_enough = cookies >= marks.shape[1]
        end += 0 if is_enough else cookies
        if cookies >= 2:
            pair_days[slot] = day
        if is_enough:  # the day alone passes, whichever cookies they were
            for place in range(marks.shape[1]):
                mark_days[slot, place] = day
        for place in range(start, end):
            _bring_to_front(marks, mark_days, slot, day_marks[place], day)
