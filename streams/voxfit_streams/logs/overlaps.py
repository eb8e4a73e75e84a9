"""Noticing that two logs share a stretch of events, as overlapping exports and sorted copies do."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.event_sample import LEVELS, EventSample, are_among
from voxfit_streams.logs.sources import Source

FEWEST_REPEATED = 10
"""A delivery that was tried again repeats an event or two. It does not repeat this many in a row."""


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
            if not (later.table and later.table == earlier.table) and (_repeats(one, other) or _repeats(other, one)):
                raise VoxfitError(
                    f"{later.name} repeats events of {earlier.name}, which would count twice. "
                    "Leave one of them out, or pass --distinct."
                )


def _repeats(one: EventSample, other: EventSample) -> bool:
    """Whether, at some level, many events in a row of one are also in the other."""
    _, distinct = np.unique(one.keys, return_index=True)
    is_shared = np.isin(one.keys, other.keys)
    for order in (one.times, one.places):
        rows = distinct[order[distinct].argsort()]
        for level in range(LEVELS):
            if bytes([True] * FEWEST_REPEATED) in is_shared[rows[one.of_level(level)[rows]]].tobytes():
                return True
    return False


def _pairs_that_share_keys(keys_by_log: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    """One sort serves any number of logs. Those that share the most come first."""
    if len(keys_by_log) < 2:
        return []
    keys = np.concatenate(keys_by_log)
    keys.sort()
    if not len(repeated := keys[1:][keys[:-1] == keys[1:]]):
        return []
    latest_logs: dict[int, int] = {}
    shared = Counter[tuple[int, int]]()
    for log, keys in enumerate(keys_by_log):
        for key in keys[are_among(repeated, keys)].tolist():
            if latest_logs.setdefault(key, log) != log:
                shared[latest_logs[key], log] += 1
                latest_logs[key] = log
    return [pair for pair, count in shared.most_common() if count >= FEWEST_REPEATED]
