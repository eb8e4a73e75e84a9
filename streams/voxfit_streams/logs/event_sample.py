"""A sample of a log's events that is dense near its ends, by which logs are compared. It holds no text.

An event's own content gives it a rank, so all logs choose the same events. Level 0 is all the events, and each further
level is the quarter of the last with the lowest ranks. A sample keeps the events at both ends of every level, so two
logs that share an end have one level at which they keep the same events, whatever the length of that end.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import eight_bytes, low_bits
from voxfit_models.vocabulary.hashing import ODD_NUMBER, Secret, U
from voxfit_streams.logs.batch import EVENTS_A_SECTION, Batch

LEVELS = 16
KEPT_AT_AN_END = 64
"""Of each level: by time, for a log in any order, and by place in the log, for one with stray clocks."""
KEPT_THROUGHOUT = 512
"""About so many events with the lowest ranks are kept wherever they lie."""
FAR_SMALLER = 16
"""A log that is so many times smaller than another could lie between those, so its first events are sought."""
FIRST_EVENTS_SOUGHT = 32

_RANKS = 1 << 32
_QUARTER_HOUR_MICROS = 900_000_000
_TIE_BITS = 15
_SPARE_SIEVE_BITS = 6
"""So that few of the ranks that are not sought pass the sieve."""
_GREATEST = np.iinfo(np.int64).max


class Sampler:
    """Samples that are added or compared must come from one sampler."""

    def __init__(self, sought: Iterable[EventSample] = ()) -> None:
        """It also keeps the first events of each of these samples, wherever they turn up."""
        firsts = (sample.ranks[sample.places.argsort()[:FIRST_EVENTS_SOUGHT]] for sample in sought)
        self._secret, self._sought = Secret(), np.sort(np.concatenate([np.empty(0, np.uint32), *firsts]))
        self._sieve = np.zeros(1 << len(self._sought).bit_length() + _SPARE_SIEVE_BITS, np.bool_)
        self._sieve[self._sought % len(self._sieve)] = True

    def sample(self, batch: Batch) -> EventSample:
        cookies, queries = batch.events.cookies, batch.events.queries
        rows, ranks, times, is_sought = _ranked(batch.micros, *cookies, queries.starts, queries.ends, self._sieve)
        if is_sought.any():
            is_sought[is_sought] = are_among(self._sought, ranks[is_sought])
        kept = np.flatnonzero(_kept(ranks, times, rows, is_sought, len(rows)))
        events, rows = len(rows), rows[kept]
        hashes = self._secret.quick_hashes(cookies.take(rows)) * ODD_NUMBER
        hashes += self._secret.quick_hashes(queries.take(rows))
        keys = ranks[kept].astype(U) * U(_RANKS) + hashes % U(_RANKS)
        return EventSample(keys, times[kept], batch.place * EVENTS_A_SECTION + rows, is_sought[kept], events)


@dataclass(frozen=True, eq=False)
class EventSample:
    """The samples of a log's sections add up to that of the whole, in any order."""

    keys: np.ndarray
    """The upper half of each is the event's rank, and the lower half a keyed hash of the event."""
    times: np.ndarray
    places: np.ndarray
    """These two only order the events."""
    is_sought: np.ndarray
    events: int
    """How many there were to choose from."""

    @property
    def ranks(self) -> np.ndarray:
        return (self.keys // U(_RANKS)).astype(np.uint32)

    def of_level(self, level: int) -> np.ndarray:
        return self.ranks < _RANKS >> 2 * level

    def __add__(self, other: EventSample) -> EventSample:
        columns = ((sample.keys, sample.times, sample.places, sample.is_sought) for sample in (self, other))
        keys, times, places, is_sought = map(np.concatenate, zip(*columns, strict=True))
        events = self.events + other.events
        kept = np.flatnonzero(_kept((keys // U(_RANKS)).astype(np.uint32), times, places, is_sought, events))
        return EventSample(keys[kept], times[kept], places[kept], is_sought[kept], events)


def are_among(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    return ascending.take(ascending.searchsorted(values), mode="clip") == values


@kernel
def _ranked(
    micros: np.ndarray,
    cookies: np.ndarray,
    cookie_starts: np.ndarray,
    cookie_ends: np.ndarray,
    query_starts: np.ndarray,
    query_ends: np.ndarray,
    sieve: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """A rank mixes the time, the query's length and the cookie's last bytes, so that no whole text is hashed.

    Events without a cookie, or with only a day or an hour for their time, can be equal by chance. They get none.
    """
    rows, times, found = np.empty(len(micros), np.int64), np.empty(len(micros), np.int64), 0
    ranks, passes = np.empty(len(micros), np.uint32), np.empty(len(micros), np.bool_)
    for row in range(len(micros)):
        length = min(cookie_ends[row] - cookie_starts[row], 7)
        tail = eight_bytes(cookies, cookie_ends[row] - length) & low_bits(8 * length)
        mixed = ((U(micros[row]) * ODD_NUMBER + U(query_ends[row] - query_starts[row])) * ODD_NUMBER) ^ tail
        rank = np.int64((mixed ^ mixed >> U(32)) * ODD_NUMBER >> U(32))
        rows[found], ranks[found], passes[found] = row, rank, sieve[U(rank & len(sieve) - 1)]
        # Events of about the same millisecond are ordered by their ranks, which every log does alike.
        times[found] = micros[row] >> 10 << _TIE_BITS | rank & (1 << _TIE_BITS) - 1
        found += (length > 0) & (micros[row] % _QUARTER_HOUR_MICROS != 0)
    return rows[:found], ranks[:found], times[:found], passes[:found]


@kernel
def _kept(ranks: np.ndarray, times: np.ndarray, places: np.ndarray, is_sought: np.ndarray, events: int) -> np.ndarray:
    levels, limit = np.zeros(len(ranks), np.uint8), _RANKS * KEPT_THROUGHOUT // max(events, 1)
    is_kept = np.empty(len(ranks), np.bool_)
    for row in range(len(ranks)):
        is_kept[row] = is_sought[row] | (ranks[row] < limit)
        for level in range(1, LEVELS):
            levels[row] += ranks[row] < np.uint32(_RANKS >> 2 * level)
    for order in (times, places):
        for sign in (1, -1):
            _keep_the_least(order, sign, levels, is_kept)
    return is_kept


@kernel
def _keep_the_least(order: np.ndarray, sign: int, levels: np.ndarray, is_kept: np.ndarray) -> None:
    """Of each level, in a sorted list. Starting from the end that seems the lesser, few events enter the lists."""
    values, rows = np.full((LEVELS, KEPT_AT_AN_END), _GREATEST), np.full((LEVELS, KEPT_AT_AN_END), -1)
    last = len(order) - 1
    is_falling = last > 0 and sign * order[last // 4] > sign * order[last - last // 4]
    for step in range(len(order)):
        row = last - step if is_falling else step
        value, level = sign * order[U(row)], np.int64(levels[U(row)])
        while level >= 0 and value < values[U(level), KEPT_AT_AN_END - 1]:
            at = KEPT_AT_AN_END - 1
            while at and value < values[level, at - 1]:
                values[level, at], rows[level, at] = values[level, at - 1], rows[level, at - 1]
                at -= 1
            values[level, at], rows[level, at] = value, row
            level -= 1
    for row in rows.ravel():
        if row >= 0:
            is_kept[row] = True
