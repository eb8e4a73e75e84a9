"""What the workers have agreed on: a state machine over the entries of a topic with one partition.

A worker first makes its rows durable, under a random token, and then appends an entry that names the token. The first
entry for a piece of work wins, and only rows that a winning entry names are ever read. So a worker may die, repeat
work or wake up after its partitions have moved, and each event still counts once.
"""

# msgspec copies an empty default for each instance.

from collections.abc import Sequence
from statistics import median_low
from typing import Self

from msgspec import Struct, field, structs

from voxfit_streams.kafka.protocol.entries import (
    FOREVER,
    NEVER,
    NO_EPOCH,
    Advance,
    Begin,
    Change,
    Close,
    Counted,
    Done,
    Entry,
    Span,
    Step,
)
from voxfit_streams.kafka.protocol.revisions import Revisions
from voxfit_streams.kafka.protocol.settings import READING
from voxfit_streams.kafka.protocol.traffic import Traffic

RECENT_TIMES = 15
"""A partition's event time is the median of this many, which a few wrong clocks cannot move."""
MAX_OFFSETS_BRIDGED = 10_000
"""Spans this close are joined, which keeps the ledger small at the price of reading what lies between."""


class Partition(Struct):
    """How far a partition of the source is counted, and what time it is there."""

    position: int = 0
    epoch: int = NO_EPOCH
    events: int = 0
    recent: list[float] = []
    moved_at: float = 0
    finished: int = NEVER
    lost: tuple[int, int] | None = None
    awaits_events: bool = False

    @property
    def clock(self) -> float:
        """Event time here. As a median, it ignores a few devices whose clocks are off."""
        return median_low(self.recent)

    def move(self, advance: Advance, at: float) -> None:
        self.position, self.epoch = advance.end, advance.epoch
        self.finished = max(self.finished, advance.finished)
        if advance.lost:
            self.lost, self.awaits_events = advance.lost, advance.awaits_events
        if advance.recent:
            self.recent, self.moved_at = (self.recent + advance.recent)[-RECENT_TIMES:], at


class Blocks(Struct, array_like=True):
    """One token's winning blocks: `count` rows in each shard, numbered from `first` to before `stop`."""

    first: int
    stop: int
    count: int = 0
    revision: int = 0


class Day(Struct):
    """Where a day's events and their counts are, and which of its steps are done."""

    spans: dict[int, list[Span]] = {}
    blocks: dict[str, Blocks] = {}
    done: dict[Step, dict[int, Done]] = {}
    incomplete: bool = False
    """Kafka removed some of its events before they were counted."""


class Ledger(Struct):
    """The state that the entries so far add up to. Every worker arrives at the same one."""

    study_id: str
    revisions: Revisions
    source_id: str | None = None
    first_positions: dict[int, int] = {}
    offset: int = 0
    """Of the next entry."""
    partitions: dict[int, Partition] = {}
    days: dict[int, Day] = {}
    traffic: Traffic = field(default_factory=Traffic)
    first_day: int = FOREVER
    closed: int = NEVER
    published: int = NEVER
    wild_run: tuple[int, int] | None = None
    format: int = 1
    """The newest that any entry has had."""

    @classmethod
    def of(cls, begin: Begin) -> Self:
        ledger = cls(begin.study_id, Revisions(begin.settings), begin.source_id, begin.positions)
        ledger._go_to_the_start()
        return ledger

    @property
    def shards(self) -> int:
        return self.revisions.first["shards"]

    @property
    def start(self) -> int:
        return NEVER if self.revisions.first["start"] is None else self.revisions.first["start"]

    @property
    def today(self) -> int:
        """The open day that the stream has reached."""
        clock = self.revisions.latest.clock
        heard = [partition for partition in self.partitions.values() if partition.recent]
        # Just after midnight, only a partition's last events show the new day. One far ahead is a wrong clock.
        reached = [min(clock.day(max(partition.recent)), clock.day(partition.clock) + 1) for partition in heard]
        return max([self.closed + 1, *reached])

    def window(self, last: int) -> range:
        """The days of the window that ends on `last`."""
        first = max(self.revisions.window_start(last), self.first_day)
        return self.traffic.without_leading_strays(range(first, last + 1))

    def partition(self, number: int) -> Partition:
        return self.partitions.get(number) or Partition()

    def is_open(self, day: int) -> bool:
        return day > self.closed and day >= self.start

    def current_day(self) -> int | None:
        """The closed day that is being worked on. A day without events gets a vocabulary while its window has any."""
        day = self.published + 1
        if not any(map(self.traffic.events_on, self.window(day))):
            day = min((later for later in self.days if later > self.published), default=FOREVER)
        return day if day <= self.closed else None

    def pending(self) -> tuple[int, Step, list[int]] | None:
        """The current day, its first unfinished step, and the parts of that step that remain."""
        if (number := self.current_day()) is not None:
            day = self.days.get(number) or Day()
            shards = range(self.shards)
            parts: Sequence[Sequence[int]] = (shards, sorted(day.spans), shards, [0])
            for step, all_parts in zip(Step, parts, strict=True):
                if remaining := [part for part in all_parts if part not in day.done.get(step, {})]:
                    return number, step, remaining
        return None

    def awaits(self, day: int, step: Step, part: int) -> bool:
        pending = self.pending()
        return pending is not None and pending[:2] == (day, step) and part in pending[2]

    def apply(self, entry: Entry) -> None:
        if entry.format > self.format:
            self._upgrade(entry.format)
        match entry:
            case Change():
                self._change(entry)
            case Counted() if self._follows_on(entry):
                self._count(entry)
            case Close() if entry.through > self.closed and entry.revision == self.revisions.number:
                self._close(entry.through)
            case Done() if entry.format == self.format and self.awaits(entry.day, entry.step, entry.part):
                self._finish(entry)
        self.offset += 1

    def _change(self, change: Change) -> None:
        """It holds from the next day on. A study that has found no event yet reads its topic anew.

        So does one that finds guests before its first day has closed, since its first messages were too few to tell.
        """
        finds_guests_in_time = change.settings == {"has_guests": True} and self.closed < self.first_day
        if self.traffic.events and not finds_guests_in_time:
            self.revisions.add(change.settings, self.closed + 1, self.today + 1)
            return
        self.revisions.add(change.settings, NEVER, NEVER)
        if change.settings.keys() & READING:
            self._go_to_the_start()

    def _upgrade(self, to: int) -> None:
        """A day's steps must all follow one format, so a day that older workers have half done starts again."""
        self.format = to
        if (number := self.current_day()) in self.days:
            self.days[number].done = {}

    def _go_to_the_start(self) -> None:
        self.partitions = {number: Partition(offset) for number, offset in self.first_positions.items()}
        self.days, self.traffic, self.first_day, self.closed, self.wild_run = {}, Traffic(), FOREVER, NEVER, None

    def _follows_on(self, block: Counted) -> bool:
        in_place = all(advance.start == self.partition(advance.partition).position for advance in block.advances)
        return in_place and block.revision == self.revisions.number

    def _count(self, block: Counted) -> None:
        for advance in block.advances:
            self.partitions.setdefault(advance.partition, Partition()).move(advance, block.at)
            for number, span in advance.spans.items():
                self._add_span(advance.partition, number, span)
        for number in filter(self.is_open, {number for advance in block.advances for number in advance.spans}):
            blocks = self.days[number].blocks.setdefault(block.token, Blocks(*block.numbers, 0, block.revision))
            blocks.stop, blocks.count = block.numbers[1], blocks.count + 1
        self.traffic.add_unused(block)
        self.wild_run = block.wild_run

    def _add_span(self, partition: int, number: int, span: Span) -> None:
        if number < self.start:
            self.traffic.before_start += span.events
        elif number <= self.closed:
            # Events too old for any window may be today's with a wrong date, so they count against today.
            in_a_window = self.published == NEVER or number >= self.window(self.published).start
            self.traffic.add_late(number if in_a_window and number >= self.first_day else self.closed + 1, span.events)
        else:
            _extend(self.days.setdefault(number, Day()).spans.setdefault(partition, []), span)
            self.traffic.add_events(number, span.events)
            self.partitions[partition].events += span.events
            self.first_day = min(self.first_day, number)

    def _close(self, through: int) -> None:
        self._settle_expired_partitions()
        for first, last in (partition.lost for partition in self.partitions.values() if partition.lost):
            for number in range(max(first, self.closed + 1, self.first_day), min(last, through) + 1):
                self.days.setdefault(number, Day()).incomplete = True
        for number in sorted(number for number in self.traffic.days if self.closed < number <= through):
            self.traffic.judge_share(number, self.revisions.on(number).log.where)
        self.closed = through

    def _settle_expired_partitions(self) -> None:
        """A partition that was already empty when the study began has lost no later day than the others have."""
        known = [part.lost[1] for part in self.partitions.values() if part.lost and not part.awaits_events]
        for partition in self.partitions.values():
            if partition.awaits_events and not partition.events and self.start != NEVER:
                partition.lost, partition.awaits_events = (NEVER, max(known, default=NEVER)), False

    def _finish(self, done: Done) -> None:
        day = self.days.setdefault(done.day, Day())
        day.done.setdefault(done.step, {})[done.part] = done
        if done.step is Step.PUBLISH:
            self.published = done.day
            day.spans, day.blocks, day.done = {}, {}, {step: day.done[step] for step in (Step.MERGE, Step.PUBLISH)}
            oldest = self.window(done.day).start
            self.days = {number: kept for number, kept in self.days.items() if number >= oldest}
            self.traffic.forget_old_days(done.day)


def _extend(spans: list[Span], span: Span) -> None:
    if spans and spans[-1].revision == span.revision and 0 <= span.start - spans[-1].end <= MAX_OFFSETS_BRIDGED:
        spans[-1].end = span.end
        spans[-1].events += span.events
    else:
        spans.append(structs.replace(span))
