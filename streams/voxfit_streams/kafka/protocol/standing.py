"""Where a study stands, as `status` and the metrics show it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from voxfit_models.vocabulary.days import day_date
from voxfit_streams.kafka.protocol.completeness import reasons_against_vocabulary
from voxfit_streams.kafka.protocol.entries import NEVER
from voxfit_streams.kafka.protocol.ledger import Ledger


@dataclass(frozen=True)
class PartitionStatus:
    """How far one partition of the source is counted."""

    partition: int
    position: int
    lag: int
    event_time: datetime | None


@dataclass(frozen=True)
class Status:
    """A study's progress, and what became of its messages since it began."""

    topic: str
    workers: int | None
    lag: int
    """Source offsets that are not counted yet."""
    open_days: list[date]
    closing_days: list[date]
    """Closed, and waiting for their results."""
    last_result: date | None
    reasons: list[str]
    """Why the newest vocabulary is not complete."""
    events: int
    empty: int
    filtered: int
    late: int
    before_start: int
    rejected: int
    rejected_by_reason: dict[str, int]
    partitions: list[PartitionStatus]

    @classmethod
    def of(cls, ledger: Ledger, ends: dict[int, int], workers: int | None = None) -> Status:
        partitions = []
        for number, end in ends.items():
            known = ledger.partition(number)
            time = datetime.fromtimestamp(int(known.clock), UTC) if known.recent else None
            partitions.append(PartitionStatus(number, known.position, max(end - known.position, 0), time))
        return cls(
            topic=ledger.revisions.latest.topic,
            workers=workers,
            lag=sum(partition.lag for partition in partitions),
            open_days=[day_date(day) for day in sorted(ledger.days) if day > ledger.closed],
            closing_days=[day_date(day) for day in sorted(ledger.days) if ledger.published < day <= ledger.closed],
            last_result=None if ledger.published == NEVER else day_date(ledger.published),
            reasons=[] if ledger.published == NEVER else reasons_against_vocabulary(ledger),
            events=ledger.traffic.events,
            empty=ledger.traffic.empty,
            filtered=ledger.traffic.filtered,
            late=ledger.traffic.late,
            before_start=ledger.traffic.before_start,
            rejected=sum(ledger.traffic.rejected.values()),
            rejected_by_reason=dict(ledger.traffic.rejected),
            partitions=partitions,
        )
