"""Between UTC and a zone's wall clock, for many times at once."""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from voxfit_streams.logs.records import Times
from voxfit_streams.logs.times import DAY, SECOND

_DAY_SECONDS = DAY // SECOND


def localise(times: Times, zone: tzinfo) -> tuple[np.ndarray, np.ndarray]:
    """Each time in UTC, and on the zone's wall clock.

    A time that the clocks skipped, or showed twice, takes the offset from before the change.
    """
    utc, wall = times.micros.copy(), times.micros.copy()
    wall[times.zoned] += _offsets(times.micros[times.zoned], zone, are_utc=True)
    utc[~times.zoned] -= _offsets(times.micros[~times.zoned], zone, are_utc=False)
    return utc, wall


def _offsets(micros: np.ndarray, zone: tzinfo, are_utc: bool) -> np.ndarray:
    """The zone is asked about each day, and not about each time."""
    if not len(micros):
        return micros
    first, last = int(micros.min()) // DAY, int(micros.max()) // DAY
    days = range(first, last + 1) if last - first < 100 else np.unique(micros // DAY).tolist()
    since, offsets = np.array([step for day in days for step in _steps(zone, day, are_utc)]).T * SECOND
    return offsets[:1] if (offsets == offsets[0]).all() else offsets[since.searchsorted(micros, side="right") - 1]


@lru_cache(maxsize=1 << 14)
def _steps(zone: tzinfo, day: int, is_utc: bool) -> list[tuple[int, int]]:
    """The day's first second and the one at which its clocks change, if they do, each with the offset from then on."""

    def offset(second: int) -> int:
        moment = datetime(1970, 1, 1, tzinfo=UTC if is_utc else zone) + timedelta(seconds=second)
        return (moment.astimezone(zone).utcoffset() or timedelta()) // timedelta(seconds=1)

    seconds = range(day * _DAY_SECONDS, (day + 1) * _DAY_SECONDS)
    before, after = offset(seconds[0]), offset(seconds[-1])
    if before == after:
        return [(seconds[0], before)]
    change = seconds[bisect_left(seconds, True, key=lambda second: offset(second) != before)]
    return [(seconds[0], before), (change, after)]
