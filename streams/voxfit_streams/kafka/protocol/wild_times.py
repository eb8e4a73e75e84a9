"""Which timestamps to believe. One device with a wrong clock must not open a day in 1970, or close today.

The days that a block of events shows, and those that the stream has already reached, are grouped into periods. Each
period is then believed or not as a whole.
"""

from dataclasses import dataclass

import numpy as np

from voxfit_streams.kafka.protocol.clock import SECONDS_A_DAY
from voxfit_streams.kafka.protocol.entries import NEVER
from voxfit_streams.kafka.protocol.ledger import RECENT_TIMES, Ledger

WILD_DAYS = 90
"""A gap of more days than this separates two periods."""
CONVINCING_RUN = 200
"""This many events in a row show that the stream has really moved to another period."""
MAX_DAYS_A_BLOCK = 2000
"""Keeps a block's ledger entry within one record."""


@dataclass(frozen=True)
class Period:
    """Days that lie near each other, and how many of a block's events are on them."""

    days: np.ndarray
    events: int
    longest_run: int
    """The most events in a row that all lie in this period."""


def believed_days(days: np.ndarray, last_days: np.ndarray, ledger: Ledger, now: float) -> np.ndarray:
    """The distinct days of a block's events, less the wild ones. `last_days` are those on which its partitions end."""
    if not len(days):
        return days
    today, reached = int(now // SECONDS_A_DAY), _days_reached(ledger)
    # Events come nearly in order, so runs of one day are far fewer than events.
    run_days, run_lengths = _runs(days, np.ones(len(days), np.int64))
    if ledger.wild_run and abs(ledger.wild_run[0] - run_days[0]) <= WILD_DAYS:
        run_lengths[0] += ledger.wild_run[1]
    periods = _periods(run_days, run_lengths, reached)
    largest = max(periods, key=lambda period: period.events)
    believed = [
        period.days
        for period in periods
        if _stream_is_there(period, reached)
        or _stream_has_moved_there(period, today)
        or _stream_has_gone_live(period, last_days, today)
        or (period is largest and _young_stream_starts_there(period, ledger, today))
    ]
    kept = np.isin(run_days, np.concatenate([run_days[:0], *believed]))
    return _busiest_days(run_days[kept], run_lengths[kept])


def wild_run(days: np.ndarray, is_believed: np.ndarray, ledger: Ledger) -> tuple[int, int] | None:
    """The day and length of the run of wild events that a block ends in, which the next block may continue."""
    if not len(days):
        return ledger.wild_run
    if is_believed[-1]:
        return None
    day, others = int(days[-1]), np.flatnonzero(is_believed | (np.abs(days - days[-1]) > WILD_DAYS))
    if len(others):
        return day, len(days) - int(others[-1]) - 1
    earlier = ledger.wild_run[1] if ledger.wild_run and abs(ledger.wild_run[0] - day) <= WILD_DAYS else 0
    return day, earlier + len(days)


def _stream_is_there(period: Period, reached: list[int]) -> bool:
    return bool(np.isin(reached, period.days).any())


def _stream_has_moved_there(period: Period, today: int) -> bool:
    """A log may have a long gap, but a stream never moves into the future."""
    return period.longest_run >= CONVINCING_RUN and not _lies_in_the_future(period, today)


def _stream_has_gone_live(period: Period, last_days: np.ndarray, today: int) -> bool:
    """A partition that ends near the present is believed however quiet it is. A stray among older events is not."""
    is_recent = (last_days >= today - WILD_DAYS) & (last_days <= today + 1)
    return bool(np.isin(last_days[is_recent], period.days).any())


def _young_stream_starts_there(period: Period, ledger: Ledger, today: int) -> bool:
    """A study's first few events may themselves be wild, so a greater number overrules them."""
    if ledger.traffic.events >= RECENT_TIMES:
        return False
    if _lies_in_the_future(period, today) and period.events < RECENT_TIMES:
        return False
    return period.events > ledger.traffic.events


def _lies_in_the_future(period: Period, today: int) -> bool:
    """In some time zones it is tomorrow already."""
    return period.days[0] > today + 1


def _days_reached(ledger: Ledger) -> list[int]:
    """The day of each partition's event time, and the last closed day if silence has carried that further."""
    days = [int(partition.clock // SECONDS_A_DAY) for partition in ledger.partitions.values() if partition.recent]
    return [*days, ledger.closed] if days and ledger.closed > max(days) else days


def _periods(run_days: np.ndarray, run_lengths: np.ndarray, reached: list[int]) -> list[Period]:
    days = np.union1d(run_days, np.array(reached, run_days.dtype))
    firsts = np.flatnonzero(np.diff(days) > WILD_DAYS) + 1
    stays, lengths = _runs(days[firsts].searchsorted(run_days, side="right"), run_lengths)
    events, longest = np.zeros((2, len(firsts) + 1), np.int64)
    np.add.at(events, stays, lengths)
    np.maximum.at(longest, stays, lengths)
    return list(map(Period, np.split(days, firsts), events.tolist(), longest.tolist(), strict=True))


def _runs(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and the total weight of each run of equal values."""
    starts = np.flatnonzero(np.diff(values, prepend=NEVER))
    return values[starts], np.add.reduceat(weights, starts)


def _busiest_days(run_days: np.ndarray, run_lengths: np.ndarray) -> np.ndarray:
    days, places = np.unique_inverse(run_days)
    events = np.bincount(places, run_lengths)
    return np.sort(days[np.argsort(-events, kind="stable")[:MAX_DAYS_A_BLOCK]])
