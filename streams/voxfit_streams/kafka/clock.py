"""Event time: which timestamps to believe, and when a day may close."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np

from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.ledger import NEVER, RECENT_TIMES, Ledger, Partition

SECONDS_A_DAY = 86_400
WILD_DAYS = 90
"""Days further than this from all that the stream has shown are in doubt."""
CONVINCING_RUN = 200
"""This many events in a row show that the stream has really jumped."""
MAX_DAYS_A_BLOCK = 2000
CLOCK_EVENTS = 101


@dataclass(frozen=True)
class Clock:
    zone: tzinfo
    grace: float
    idle: float

    def day(self, seconds: float) -> int:
        return day_number(datetime.fromtimestamp(seconds, self.zone).date())

    def last_closed(self, seconds: float) -> int:
        """The last day whose end lies at least the grace period before this time."""
        return self.day(seconds - self.grace) - 1


def believed_days(days: np.ndarray, ledger: Ledger, now: float) -> np.ndarray:
    """The distinct days of a block's events, less the wild ones.

    Days form clusters, which are more than WILD_DAYS apart. A cluster is believed if the stream has been there, or
    has jumped there. A stream never jumps into the future; a young one goes where most of its events are.
    """
    run_starts = np.flatnonzero(np.diff(days, prepend=NEVER))
    run_days, run_lengths = days[run_starts], np.diff(run_starts, append=len(days))
    known = [int(partition.clock // SECONDS_A_DAY) for partition in ledger.partitions.values() if partition.recent]
    today, young = int(now // SECONDS_A_DAY), ledger.events < RECENT_TIMES
    if known and ledger.closed > max(known):
        known.append(ledger.closed)

    distinct = np.union1d(run_days, np.array(known, run_days.dtype))
    clusters = np.cumsum(np.diff(distinct, prepend=distinct[0]) > WILD_DAYS)
    run_places = np.searchsorted(distinct, run_days)
    run_clusters = clusters[run_places]
    past = set(clusters[distinct <= today + 1])
    believed = set(clusters[np.isin(distinct, known)])

    stays = np.flatnonzero(np.diff(run_clusters, prepend=-1))
    believed |= set(run_clusters[stays][np.add.reduceat(run_lengths, stays) >= CONVINCING_RUN]) & past
    sizes = np.bincount(run_clusters, run_lengths)
    largest = sizes.argmax()
    outweighs = sizes[largest] > ledger.events or today in distinct[clusters == largest]
    if young and outweighs and (largest in past or sizes[largest] >= RECENT_TIMES):
        believed.add(largest)

    events = np.bincount(run_places, run_lengths, len(distinct)) * np.isin(clusters, list(believed))
    busiest = np.argsort(-events, kind="stable")[:MAX_DAYS_A_BLOCK]
    return np.sort(distinct[busiest[events[busiest] > 0]])


def recent_times(times: np.ndarray, ledger: Ledger, now: float) -> list[float]:
    """Sample a block's last events for its partition's clock. A stream behind the present cannot overtake it."""
    tail = times[-CLOCK_EVENTS:]
    sample = tail[np.linspace(0, len(tail) - 1, min(len(tail), RECENT_TIMES)).astype(int)]
    clocks = [partition.clock for partition in ledger.partitions.values() if partition.recent]
    simulated = max(clocks or [np.median(sample) if len(sample) == RECENT_TIMES else now]) > now + SECONDS_A_DAY
    return (sample if simulated else np.minimum(sample, now)).astype(float).tolist()


class Closer:
    """Decides through which day the study may close."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._standing: dict[int, tuple[int, float]] = {}
        self._looked_at = 0.0
        self._all_idle = False

    def closable(self, ledger: Ledger, ends: dict[int, int], now: float) -> int:
        """`ends` are the source's end offsets, fetched just now."""
        partitions = {number: ledger.partition(number) for number in ends}
        active = [part for number, part in partitions.items() if not self._is_idle(number, part, ends[number], now)]
        if (active and self._all_idle) or now - self._looked_at > max(self._clock.idle / 2, 5):
            # When a silent topic wakes, and after an outage, producers need time to reach every partition.
            self._standing = {number: (part.events, now) for number, part in partitions.items()}
            active = list(partitions.values())
        self._looked_at, self._all_idle = now, not active
        if active:
            return min(self._passed(partition) for partition in active)
        heard = [partition for partition in partitions.values() if partition.recent]
        if not heard:
            return NEVER
        last_event = max(max(partition.clock, partition.recent[-1]) for partition in heard)
        silence = max(now - max(partition.moved_at for partition in heard), 0)
        return max(self._clock.last_closed(last_event + silence), *map(self._passed, partitions.values()))

    def _passed(self, partition: Partition) -> int:
        return max(partition.finished, self._clock.last_closed(partition.clock) if partition.recent else NEVER)

    def _is_idle(self, number: int, partition: Partition, end: int, now: float) -> bool:
        events, since = self._standing.get(number, (None, now))
        if events != partition.events:
            since = now
            self._standing[number] = (partition.events, now)
        return partition.position >= end and now - since >= self._clock.idle
