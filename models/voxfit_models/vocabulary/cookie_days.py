"""How many queries each cookie sends in a day, which is how a machine gives itself away."""

from collections import defaultdict

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.hashing import NO_COOKIE
from voxfit_models.vocabulary.index import KeyIndex, grown

TIMES_A_USUAL_COOKIE = 50
"""A machine sends over this many times the queries of the median cookie in a day."""
SHARE_OF_A_DAY = 0.03
"""It also sends over this share of a usual day's queries. With less, it cannot decide a figure."""
MONITOR_QUERIES, MONITOR_VARIETY, MONITOR_DAYS = 20, 0.15, 3
"""A monitor may send as few as this in a day, but at most this share of them are distinct, and it comes back."""

_BUCKETS = 1024
_ODD_NUMBER = np.uint64(0x9E3779B97F4A7C15)  # spreads the days over all 64 bits


def cookie_day_keys(days: np.ndarray, cookies: np.ndarray) -> np.ndarray:
    """From the cookies' quick hashes. An event without a cookie keeps `NO_COOKIE`."""
    return np.where(cookies == NO_COOKIE, NO_COOKIE, cookies + days.astype(np.uint64) * _ODD_NUMBER)


class CookieDays:
    """The exact count for each pair of a cookie and a day."""

    def __init__(self) -> None:
        self._index, self._queries = KeyIndex(), np.zeros(0, np.int64)
        self._searches, self._distinct = KeyIndex(), np.zeros(0, np.int64)

    def add(self, keys: np.ndarray, weights: np.ndarray | None, queries: np.ndarray | None) -> None:
        """The quick hashes of the `queries` are needed only for `limit_for_people`."""
        has_cookie = keys != NO_COOKIE
        numbers = self._index.add(keys[has_cookie])[0]
        self._queries = grown(self._queries, len(self._index))
        np.add.at(self._queries, numbers, 1 if weights is None else weights[has_cookie])
        self._distinct = grown(self._distinct, len(self._index))
        if queries is not None:
            np.add.at(self._distinct, numbers[self._searches.add((keys * _ODD_NUMBER + queries)[has_cookie])[1]], 1)

    def over(self, limit: int) -> np.ndarray:
        """The keys that have more queries."""
        return self._index.keys[self._queries[: len(self._index)] > limit]

    def limit_for_people(self, usual_day: float) -> int:
        queries, distinct = self._queries[: len(self._index)], self._distinct[: len(self._index)]
        limit = TIMES_A_USUAL_COOKIE * float(np.median(queries))
        monitors = queries[(queries >= MONITOR_QUERIES) & (distinct <= MONITOR_VARIETY * queries)]
        if len(monitors) >= MONITOR_DAYS:
            limit = min(limit, max(float(np.median(monitors)) / 2, MONITOR_QUERIES - 1))
        return int(max(limit, SHARE_OF_A_DAY * usual_day))


class CookieBuckets:
    """Each day's queries by a few bits of their cookie. In little memory, it clears a log that has no machine."""

    def __init__(self) -> None:
        self._days: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(_BUCKETS, np.int64))
        self._queries: dict[int, int] = defaultdict(int)

    def add(self, day: int, cookies: np.ndarray, weights: np.ndarray | None) -> None:
        self._queries[day] += len(cookies) if weights is None else int(weights.sum())
        _add_to_buckets(cookies, weights, self._days[day])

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
