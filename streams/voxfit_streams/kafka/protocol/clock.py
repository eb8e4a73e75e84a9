"""Event time: what time it is in each partition, and when a day may close."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np

from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.protocol.ledger import NEVER, RECENT_TIMES, Ledger, Partition

SECONDS_A_DAY = 86_400
CLOCK_EVENTS = 101
"""A partition's event time is sampled from this many of its last events."""
SHORTEST_OUTAGE_SECONDS = 5


@dataclass(frozen=True)
class Clock:
    """Where days end, and how many seconds to wait for late events and for silent partitions."""

    zone: tzinfo
    grace: float
    idle: float

    def day(self, seconds: float) -> int:
        return day_number(datetime.fromtimestamp(seconds, self.zone).date())

    def last_closed(self, seconds: float) -> int:
        """The last day whose end lies at least the grace period before this time."""
        return self.day(seconds - self.grace) - 1


def recent_times(times: np.ndarray, ledger: Ledger, now: float) -> list[float]:
    """Sample a block's last events for its partition's event time.

    A time in the future counts as now, so devices whose clocks run ahead never close a day early.
    """
    tail = times[-CLOCK_EVENTS:]
    sample = tail[np.linspace(0, len(tail) - 1, min(len(tail), RECENT_TIMES)).astype(int)]
    if not _whole_stream_is_in_the_future(sample, ledger, now):
        sample = np.minimum(sample, now)
    return sample.astype(float).tolist()


def _whole_stream_is_in_the_future(sample: np.ndarray, ledger: Ledger, now: float) -> bool:
    """As made-up test data may be. A study's first full sample decides this."""
    clocks = [partition.clock for partition in ledger.partitions.values() if partition.recent]
    if not clocks and len(sample) == RECENT_TIMES:
        clocks = [np.median(sample)]
    return max(clocks, default=now) > now + SECONDS_A_DAY


class Closer:
    """Decides through which day the study may close: the last one that every partition has passed or is idle in."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._events: dict[int, int] = {}
        self._silent_since: dict[int, float] = {}
        self._looked_at = 0.0
        self._all_were_idle = False

    def closable(self, ledger: Ledger, ends: dict[int, int], now: float) -> int:
        """`ends` are the source's end offsets, fetched just now."""
        partitions = {number: ledger.partition(number) for number in ends}
        self._note_new_events(partitions, now)
        active = [part for number, part in partitions.items() if not self._is_idle(number, part, ends[number], now)]
        has_woken = bool(active) and self._all_were_idle
        if has_woken or self._was_not_watching(now):
            # Producers need time to reach every partition, so each gets its whole idle time anew.
            self._silent_since = dict.fromkeys(partitions, now)
            active = list(partitions.values())
        self._looked_at, self._all_were_idle = now, not active
        if active:
            return min(map(self._last_day_passed, active))
        passed = map(self._last_day_passed, partitions.values())
        return max(self._last_day_passed_in_silence(partitions.values(), now), *passed)

    def _note_new_events(self, partitions: dict[int, Partition], now: float) -> None:
        for number, partition in partitions.items():
            if self._events.get(number) != partition.events:
                self._events[number], self._silent_since[number] = partition.events, now

    def _is_idle(self, number: int, partition: Partition, end: int, now: float) -> bool:
        """Read to its end, and without a new event for the idle time."""
        return partition.position >= end and now - self._silent_since[number] >= self._clock.idle

    def _was_not_watching(self, now: float) -> bool:
        """After an outage of Kafka or of this worker, silence proves nothing."""
        return now - self._looked_at > max(self._clock.idle / 2, SHORTEST_OUTAGE_SECONDS)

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
