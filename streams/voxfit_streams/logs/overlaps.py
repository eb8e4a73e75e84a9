"""Noticing that a log repeats a part of an earlier one, as overlapping exports and sorted copies do."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.sources import Source

EVENTS_AT_AN_END = 10
"""A delivery that was tried again repeats an event or two. It does not repeat all of these."""
ENDS_KEPT = 64
"""Those of the latest logs, so that the cost of a batch does not grow with their number."""
_QUARTER_HOUR_MICROS = 900_000_000


@dataclass
class _End:
    """The first or last events of a log."""

    source: Source
    micros: frozenset[int]
    first: int
    last: int
    keys: frozenset[int]


class Overlaps:
    """Is shown the batches of one reading, in order."""

    def __init__(self) -> None:
        self._secret = Secret()
        self._ends: deque[_End] = deque(maxlen=ENDS_KEPT)
        self._source: Source | None = None
        self._outer_batches: list[Batch] = []
        self._seen: set[int] = set()

    def check(self, source: Source, batch: Batch) -> None:
        """An error, once a log has shown all the events at one end of another."""
        if not len(batch.events):
            return
        if source is not self._source:
            self._keep_ends()
            self._source, self._outer_batches, self._seen = source, [batch], set()
        self._outer_batches[1:] = [batch]
        first, last = int(batch.micros.min()), int(batch.micros.max())
        ends = [end for end in self._ends if end.first <= last and first <= end.last]
        if not (ends := [end for end in ends if not source.table or source.table != end.source.table]):
            return
        times = np.sort([time for end in ends for time in end.micros])
        rows = np.flatnonzero(times.take(times.searchsorted(batch.micros), mode="clip") == batch.micros)
        if not len(rows):
            return
        self._seen |= frozenset().union(*(end.keys for end in ends)).intersection(self._keys(batch, rows))
        for end in ends:
            if end.keys <= self._seen:
                raise VoxfitError(
                    f"{source.name} repeats events of {end.source.name}, which would count twice. "
                    "Leave one of them out, or pass --distinct."
                )

    def _keep_ends(self) -> None:
        """Events without a cookie, or with only a day or an hour for their time, can be equal by chance."""
        if self._source is None:
            return
        opening, closing = self._outer_batches
        for batch, rows in ((opening, slice(EVENTS_AT_AN_END)), (closing, slice(-EVENTS_AT_AN_END, None))):
            times = batch.micros[rows].tolist()
            if not any(time % _QUARTER_HOUR_MICROS for time in times):
                continue
            cookies, keys = batch.events.cookies, frozenset(self._keys(batch, rows))
            if 2 * len(keys) > EVENTS_AT_AN_END and (cookies.ends[rows] > cookies.starts[rows]).any():
                self._ends.append(_End(self._source, frozenset(times), min(times), max(times), keys))

    def _keys(self, batch: Batch, rows: np.ndarray | slice) -> list[int]:
        cookies, queries = (
            self._secret.quick_hashes(texts.take(rows)) for texts in (batch.events.cookies, batch.events.queries)
        )
        return self._secret.pair_keys(cookies + batch.micros[rows].view(np.uint64), queries).tolist()
