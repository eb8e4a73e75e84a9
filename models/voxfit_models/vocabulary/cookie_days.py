"""How many queries each cookie sends in a day, which is how a machine gives itself away."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.hashing import NO_COOKIE, ODD_NUMBER
from voxfit_models.vocabulary.index import KeyIndex

TIMES_A_USUAL_COOKIE = 50
"""A machine sends over this many times the queries of the median cookie in a day."""
SHARE_OF_A_DAY = 0.03
"""It also sends over this share of a usual day's queries. With less, it cannot decide a figure."""
MONITOR_QUERIES, MONITOR_VARIETY, MONITOR_DAYS = 20, 0.15, 3
"""A monitor may send as few as this in a day, but at most this share of them are distinct, and it comes back."""

_BUCKETS = 1024


def cookie_day_keys(days: np.ndarray, cookies: np.ndarray) -> np.ndarray:
    """From the cookies' quick hashes. An event without a cookie keeps `NO_COOKIE`."""
    return np.where(cookies == NO_COOKIE, NO_COOKIE, cookies + days.astype(np.uint64) * ODD_NUMBER)


class CookieDays(NamedTuple):
    """The exact count for each pair of a cookie and a day. It may hold a shard of the pairs."""

    keys: np.ndarray
    queries: np.ndarray
    distinct: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, weights: np.ndarray | None, queries: np.ndarray | None) -> CookieDays:
        """Of events that have a cookie. The quick hashes of the `queries` are needed only for `habits`."""
        index = KeyIndex()
        numbers = index.add(keys)[0]
        firsts = numbers[:0] if queries is None else KeyIndex().add(keys * ODD_NUMBER + queries)[1]
        counts = np.bincount(numbers, weights).astype(np.int64)
        return cls(index.keys.copy(), counts, np.bincount(numbers[firsts], minlength=len(index)))

    def over(self, limit: int) -> np.ndarray:
        """The keys that have more queries."""
        return self.keys[self.queries > limit]

    def habits(self) -> Habits:
        is_monitor = (self.queries >= MONITOR_QUERIES) & (self.distinct <= MONITOR_VARIETY * self.queries)
        return Habits(*np.unique_counts(self.queries), self.queries[is_monitor])


class Habits(NamedTuple):
    """All that `limit_for_people` needs of some cookies' days."""

    queries: np.ndarray
    days: np.ndarray
    """How many had that number of queries."""
    monitors: np.ndarray
    """The queries of each that looks like a monitor's."""


def limit_for_people(shards: Sequence[Habits], usual_day: float) -> int:
    queries, days, monitors = map(np.concatenate, zip(*shards, strict=True))
    order = queries.argsort()
    middle = days[order].cumsum().searchsorted([(days.sum() - 1) // 2, days.sum() // 2], side="right")
    limit = TIMES_A_USUAL_COOKIE * float(queries[order][middle].mean())
    if len(monitors) >= MONITOR_DAYS:
        limit = min(limit, max(float(np.median(monitors)) / 2, MONITOR_QUERIES - 1))
    return int(max(limit, SHARE_OF_A_DAY * usual_day))


class CookieBuckets:
    """Each day's queries by a few bits of their cookie. In little memory, it clears a log that has no machine."""

    def __init__(self) -> None:
        self._days: dict[int, np.ndarray] = defaultdict(partial(np.zeros, _BUCKETS, np.int64))
        self._queries: dict[int, int] = defaultdict(int)

    def add(self, day: int, cookies: np.ndarray, weights: np.ndarray | None) -> None:
        self._queries[day] += len(cookies) if weights is None else int(weights.sum())
        _add_to_buckets(cookies, weights, self._days[day])

    def merge(self, other: CookieBuckets) -> None:
        for day, buckets in other._days.items():
            self._days[day] += buckets
            self._queries[day] += other._queries[day]

    @property
    def usual_day(self) -> float:
        """The median day's queries."""
        return float(np.median(list(self._queries.values())))

    def may_hold_a_machine(self) -> bool:
        most = max((buckets.max() for buckets in self._days.values()), default=0)
        return most >= max(MONITOR_QUERIES, SHARE_OF_A_DAY * self.usual_day)


@kernel
def _add_to_buckets(cookies: np.ndarray, weights: np.ndarray | None, buckets: np.ndarray) -> None:
    for i in range(len(cookies)):
        if cookies[i] != NO_COOKIE:
            buckets[cookies[i] % np.uint64(_BUCKETS)] += 1 if weights is None else weights[i]
