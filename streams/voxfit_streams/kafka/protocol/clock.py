"""Event time: what time it is in each partition, and when a day may close."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxfit_streams.kafka.protocol.entries import NEVER
from voxfit_streams.kafka.protocol.ledger import RECENT_TIMES, Ledger, Partition

SECONDS_A_DAY = 86_400
CLOCK_EVENTS = 101
"""A partition's event time is sampled from this many of its last events."""
SHORTEST_OUTAGE_SECONDS = 5


def recent_times(micros: np.ndarray, ledger: Ledger, now: float) -> list[float]:
    """Sample a partition's last events for its event time, in seconds.

    A time in the future counts as now, so devices whose clocks run ahead never close a day early.
    """
    tail = micros[-CLOCK_EVENTS:]
    sample = tail[np.linspace(0, len(tail) - 1, min(len(tail), RECENT_TIMES)).astype(int)] // 1000 / 1000
    if (sample > now).any() and not _whole_stream_is_in_the_future(sample, ledger, now):
        sample = np.minimum(sample, now)
    return sample.tolist()


def _whole_stream_is_in_the_future(sample: np.ndarray, ledger: Ledger, now: float) -> bool:
    """As made-up test data may be. A study's first full sample decides this."""
    clocks = [partition.clock for partition in ledger.partitions.values() if partition.recent]
    if not clocks and len(sample) == RECENT_TIMES:
        clocks = [np.median(sample)]
    return max(clocks, default=now) > now + SECONDS_A_DAY


@dataclass(frozen=True)
class Proposal:
    """Days that may close if the silent partitions turn out to hold no event before these offsets."""

    through: int
    ends: dict[int, int]


class Closer:
    """Decides through which day the study may close: the last one that every partition has passed or is silent in."""

    def __init__(self) -> None:
        self._heard: dict[int, tuple[int, int]] = {}
        self._silent_since: dict[int, float] = {}
        self._looked_at = 0.0
        self._all_were_silent = False
        self._proposal = Proposal(NEVER, {})

    def closable(self, ledger: Ledger, ends: dict[int, int], now: float) -> int:
        """`ends` are the source's end offsets, fetched just now.

        A partition that is busy with other messages is never read to its end. So a day is first proposed, and closes
        once the silent partitions are read as far as they reached at that moment.
        """
        self._clock = ledger.revisions.latest.clock
        partitions = {number: ledger.partition(number) for number in ends}
        self._note_new_events(partitions, ledger.revisions.number, now)
        silent = self._silent_partitions(now)
        if self._proposal.through <= ledger.closed or not silent >= self._proposal.ends.keys():
            through = self._last_day_passed_but_for(silent, partitions, now)
            self._proposal = Proposal(through, {number: ends[number] for number in silent & ends.keys()})
        is_read = all(ledger.partition(number).position >= end for number, end in self._proposal.ends.items())
        passed_by_all = min(map(self._last_day_passed, partitions.values()))
        through = max(passed_by_all, self._proposal.through if is_read else NEVER)
        if is_read:
            self._proposal = Proposal(NEVER, {})
        return through

    def _note_new_events(self, partitions: dict[int, Partition], revision: int, now: float) -> None:
        """New settings may find events where the old ones found none, so they end a silence too."""
        for number, partition in partitions.items():
            if self._heard.get(number) != (partition.events, revision):
                self._heard[number], self._silent_since[number] = (partition.events, revision), now

    def _silent_partitions(self, now: float) -> set[int]:
        """Those without a new event for the idle time."""
        silent = {number for number, since in self._silent_since.items() if now - since >= self._clock.idle}
        has_woken = self._all_were_silent and len(silent) < len(self._silent_since)
        if has_woken or self._was_not_watching(now):
            # Producers need time to reach every partition, so each gets its whole idle time anew.
            self._silent_since, silent = dict.fromkeys(self._silent_since, now), set()
        self._looked_at, self._all_were_silent = now, len(silent) == len(self._silent_since)
        return silent

    def _was_not_watching(self, now: float) -> bool:
        """After an outage of Kafka or of this worker, silence proves nothing."""
        return now - self._looked_at > max(self._clock.idle / 2, SHORTEST_OUTAGE_SECONDS)

    def _last_day_passed_but_for(self, silent: set[int], partitions: dict[int, Partition], now: float) -> int:
        if active := [partition for number, partition in partitions.items() if number not in silent]:
            return min(map(self._last_day_passed, active))
        passed = map(self._last_day_passed, partitions.values())
        return max(self._last_day_passed_in_silence(partitions.values(), now), *passed)

    def _last_day_passed(self, partition: Partition) -> int:
        """By its event time, or by a marker."""
        return max(partition.finished, self._clock.last_closed(partition.clock) if partition.recent else NEVER)

    def _last_day_passed_in_silence(self, partitions: Iterable[Partition], now: float) -> int:
        """While no events come, event time runs on from the last one, so a quiet site gets its results too."""
        heard = [partition for partition in partitions if partition.recent]
        if not heard:
            return NEVER
        last_event = max(max(partition.clock, partition.recent[-1]) for partition in heard)
        silence = max(now - max(partition.moved_at for partition in heard), 0)
        return self._clock.last_closed(last_event + silence)
