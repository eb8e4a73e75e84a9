"""Noticing that two logs share a stretch of events, as overlapping exports and sorted copies do.

Each log keeps a sample. An event's own content decides whether it is sampled, so two logs sample the same ones, and
the pieces of a log may be sampled anywhere and added in any order.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.hashing import ODD_NUMBER, Secret
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.sources import Source

KEPT_AN_HOUR, MOST_KEPT = 64, 1 << 15
"""Of each log. That shows an overlap of about five minutes, however busy the site is."""
FEWEST_REPEATED, FEWEST_SAMPLED = 10, 4
"""A delivery that was tried again repeats an event or two. It does not repeat this many in a row."""

_HOUR_MICROS = 3_600_000_000
_RANKS = 1 << 32


@dataclass(frozen=True, eq=False)
class EventSample:
    """All of a log's events whose rank is under `limit`. It holds no text."""

    keys: np.ndarray
    """The upper half of each is the event's rank, and the lower half a keyed hash of the event."""
    micros: np.ndarray
    limit: int
    events: int
    first: int
    last: int
    """These three are of all the events, sampled or not."""

    @classmethod
    def of(cls, batch: Batch, secret: Secret) -> "EventSample":
        """The batch must have events. Samples that are added or compared must share the secret."""
        cookies, queries, micros = batch.events.cookies, batch.events.queries, batch.micros
        span = len(micros), int(micros.min()), int(micros.max())
        limit = _limit(*span)
        rows, ranks = _ranked_under(limit, micros, *cookies, queries.starts, queries.ends)
        hashes = secret.quick_hashes(cookies.take(rows)) * ODD_NUMBER + secret.quick_hashes(queries.take(rows))
        return cls(ranks * np.uint64(_RANKS) + hashes % np.uint64(_RANKS), micros[rows], limit, *span)

    def __add__(self, other: "EventSample") -> "EventSample":
        span = self.events + other.events, min(self.first, other.first), max(self.last, other.last)
        limit = min(self.limit, other.limit, _limit(*span))
        keys, micros = np.concatenate([self.keys, other.keys]), np.concatenate([self.micros, other.micros])
        kept = keys // np.uint64(_RANKS) < limit
        return EventSample(keys[kept], micros[kept], limit, *span)

    def overlaps(self, other: "EventSample") -> bool:
        """Whether, over some stretch of time, most events of one are also in the other."""
        shared, places, _ = np.intersect1d(self.keys, other.keys, return_indices=True)
        limit, times = min(self.limit, other.limit), self.micros[places]
        if len(shared) < max(FEWEST_SAMPLED, FEWEST_REPEATED * limit / _RANKS):
            return False
        return any(2 * len(shared) > one._count(limit, times.min(), times.max()) for one in (self, other))

    def _count(self, limit: int, first: int, last: int) -> int:
        wanted = (self.keys // np.uint64(_RANKS) < limit) & (first <= self.micros) & (self.micros <= last)
        return len(np.unique(self.keys[wanted]))


class Overlaps:
    """Gathers the samples of one reading."""

    def __init__(self) -> None:
        self._samples: dict[int, tuple[Source, EventSample]] = {}

    def add(self, source: Source, sample: EventSample) -> None:
        earlier = self._samples.get(id(source))
        self._samples[id(source)] = source, earlier[1] + sample if earlier else sample

    def refuse_any(self) -> None:
        """The files of one Delta Lake table are not compared, since its log says that they all count."""
        logs = list(self._samples.values())
        for pair in _pairs_that_share_keys([sample.keys for _, sample in logs]):
            (earlier, one), (later, other) = (logs[place] for place in pair)
            if not (later.table and later.table == earlier.table) and one.overlaps(other):
                raise VoxfitError(
                    f"{later.name} repeats events of {earlier.name}, which would count twice. "
                    "Leave one of them out, or pass --distinct."
                )


def _limit(events: int, first: int, last: int) -> int:
    wanted = min(KEPT_AN_HOUR * (1 + (last - first) // _HOUR_MICROS), MOST_KEPT)
    return min(_RANKS, _RANKS * wanted // events)


def _pairs_that_share_keys(keys_by_log: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    """One sort serves any number of logs. Those that share the most come first."""
    if not keys_by_log:
        return []
    keys = np.concatenate(keys_by_log)
    order = keys.argsort(kind="stable")
    keys, logs = keys[order], np.repeat(np.arange(len(keys_by_log)), list(map(len, keys_by_log)))[order]
    meet = (keys[:-1] == keys[1:]) & (logs[:-1] != logs[1:])
    shared = Counter(zip(logs[:-1][meet].tolist(), logs[1:][meet].tolist(), strict=True))
    return [pair for pair, count in shared.most_common() if count >= FEWEST_SAMPLED]


@kernel
def _ranked_under(
    limit: int,
    micros: np.ndarray,
    cookies: np.ndarray,
    cookie_starts: np.ndarray,
    cookie_ends: np.ndarray,
    query_starts: np.ndarray,
    query_ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A rank mixes the time, the query's length and the cookie's last byte, so that no whole text is hashed.

    Events without a cookie, or with only a day or an hour for their time, can be equal by chance. They get none.
    """
    rows, ranks, found = np.empty(len(micros), np.int64), np.empty(len(micros), np.uint64), 0
    for row in range(len(micros)):
        if cookie_ends[row] > cookie_starts[row]:
            mark = 256 * np.int64(query_ends[row] - query_starts[row]) + cookies[cookie_ends[row] - 1]
            mixed = (np.uint64(micros[row]) * ODD_NUMBER + np.uint64(mark)) * ODD_NUMBER
            rank = (mixed ^ mixed >> np.uint64(32)) * ODD_NUMBER >> np.uint64(32)
            if rank < np.uint64(limit) and micros[row] % (_HOUR_MICROS // 4):
                rows[found], ranks[found] = row, rank
                found += 1
    return rows[:found], ranks[:found]
