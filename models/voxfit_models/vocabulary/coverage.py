"""Which days a log covers whole. An export stops in mid-day, and wrong clocks add days with a few events."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from statistics import median

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.days import DAY, MAX_DAYS, WEEK, day_date, runs_of

STRAY_SHARE = 0.01
"""Of a usual day's queries. A day with fewer holds only wrong clocks."""
THIN_SHARE = 0.1
"""A day with fewer is not whole."""
USUAL_DAYS = 7
LONGEST_GAP = 4 * WEEK
"""Days further apart than this are separate runs."""
FEWEST_MISSED, SMALLEST_SHARE_MISSED = 6, 0.02
"""A day was cut short if a usual day still has this many queries, and this share of them, when it falls silent."""
LARGEST_HOLE = 0.25
"""Earlier in a day, a silence may span this share of a usual day's queries."""
SILENT_SHARE = 0.05
"""Of those queries, wrong clocks may supply this share."""

_QUARTER_MICROS, _QUARTERS_A_DAY = 900_000_000, 96
_QUARTERS = 3 * _QUARTERS_A_DAY
"""A local day begins up to a day before or after midnight in UTC, so it lies within these quarters of an hour."""


@dataclass(frozen=True)
class LogDays:
    """The days on which a log has queries."""

    queries: Mapping[date, int]
    whole: list[date]
    """In order. Never empty."""

    @property
    def last(self) -> date:
        """The last day worth training on, which may be covered in part."""
        following = self.whole[-1] + DAY
        return following if following in self.queries else self.whole[-1]


class Coverage:
    """How many queries each day has in each quarter of an hour."""

    def __init__(self) -> None:
        self._quarters: dict[int, np.ndarray] = defaultdict(partial(np.zeros, _QUARTERS, np.int64))

    def __bool__(self) -> bool:
        return bool(self._quarters)

    def add(self, days: np.ndarray, micros: np.ndarray) -> None:
        """`days` must be in order."""
        for start, end in day_bounds(days):
            _count_quarters(micros[start:end], int(days[start]), self._quarters[int(days[start])])

    def merge(self, other: Coverage) -> None:
        for day, quarters in other._quarters.items():
            self._quarters[day] += quarters

    def log_days(self) -> LogDays:
        quarters = {day_date(day): self._quarters[day] for day in sorted(self._quarters)}
        queries = {day: int(counts.sum()) for day, counts in quarters.items()}
        whole = _busy_days(_without_stray_runs(quarters), queries)
        while len(whole) > 1 and _is_partial(whole, quarters):
            whole.pop()
        return LogDays(queries, [day for day in whole if (whole[-1] - day).days < MAX_DAYS])


def day_bounds(days: np.ndarray) -> list[tuple[int, int]]:
    """Where each day starts and ends, among days that are in order."""
    if len(days) and days[0] == days[-1]:
        return [(0, len(days))]
    starts = np.flatnonzero(np.diff(days, prepend=days[:1] - 1)).tolist()
    return list(zip(starts, [*starts[1:], len(days)], strict=False))


def _without_stray_runs(quarters: Mapping[date, np.ndarray]) -> list[date]:
    """A placeholder such as 1970 or 2038 is one moment of a lone day, however many events carry it."""
    runs, fewest = runs_of(quarters, LONGEST_GAP), STRAY_SHARE * sum(day.sum() for day in quarters.values())
    busy = [run for run in runs if sum(quarters[day].sum() for day in run) >= fewest] or runs
    real = [run for run in busy if len(run) > 1 or np.count_nonzero(quarters[run[0]]) >= _QUARTERS_A_DAY // 4]
    return [day for run in real or busy for day in run]


def _busy_days(days: list[date], queries: Mapping[date, int]) -> list[date]:
    """Thin days that follow one another become the usual ones, so traffic may fall for good. Weekends may be quiet."""
    busy, usual_days = days[:1], days[:1]
    for day in days[1:]:
        share = queries[day] / median(queries[earlier] for earlier in usual_days[-USUAL_DAYS:])
        is_next = share >= STRAY_SHARE and day - usual_days[-1] == DAY
        is_weekly = is_next and day - WEEK in usual_days and 2 * queries[day] >= queries[day - WEEK]
        if share >= THIN_SHARE or is_weekly:
            busy.append(day)
        if share >= THIN_SHARE or is_next:
            usual_days.append(day)
    while (
        len(busy) > 2 and busy[1] - busy[0] > DAY and queries[busy[0]] < THIN_SHARE * median(queries[d] for d in busy)
    ):
        busy.pop(0)
    return busy


def _is_partial(whole: list[date], quarters: Mapping[date, np.ndarray]) -> bool:
    """Of the last of these days."""
    last, earlier = quarters[whole[-1]], np.array([quarters[day] for day in whole[-1 - USUAL_DAYS : -1]])
    has_no_clock = np.count_nonzero(earlier.sum(axis=0)) == 1
    only_size_tells = len(earlier) == USUAL_DAYS and (has_no_clock or whole[-1] - whole[-2] > DAY)
    if only_size_tells and 3 * last.sum() < earlier.sum(axis=1).min():
        return True
    if whole[-1] - WEEK in quarters and 3 * quarters[whole[-1] - WEEK].sum() < np.median(earlier.sum(axis=1)):
        earlier = quarters[whole[-1] - WEEK][None]  # a quiet weekday is judged by its like
    return _falls_silent(last, earlier)


def _falls_silent(quarters: np.ndarray, earlier: np.ndarray) -> bool:
    usual, found = np.median(earlier.cumsum(axis=1), axis=0), quarters.cumsum()
    # Row a and column b are the time from the end of quarter a to the end of b. A silence is counted from a quarter
    # before, since a quiet site's queries come at no fixed time.
    expected, seen = usual - usual[1:, None], found - found[:-1, None]
    shares = np.where(np.arange(_QUARTERS) == _QUARTERS - 1, SMALLEST_SHARE_MISSED, LARGEST_HOLE)
    fewest = np.where(shares == LARGEST_HOLE, 4 * FEWEST_MISSED, FEWEST_MISSED)
    return bool(((expected >= np.maximum(fewest, shares * usual[-1])) & (seen <= SILENT_SHARE * expected)).any())


@kernel
def _count_quarters(micros: np.ndarray, day: int, quarters: np.ndarray) -> None:
    start = 0
    while start < len(micros):  # run by run, since a log is mostly in order
        quarter, end = micros[start] // _QUARTER_MICROS, start + 1
        while end < len(micros) and 0 <= micros[np.uint64(end)] - quarter * _QUARTER_MICROS < _QUARTER_MICROS:
            end += 1
        quarters[min(max(quarter - (day - 1) * _QUARTERS_A_DAY, 0), _QUARTERS - 1)] += end - start
        start = end
