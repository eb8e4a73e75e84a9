"""What the workers have agreed on: a state machine over the entries of a topic with one partition.

A worker first makes its rows durable, under a random token, and then appends an entry that names the token. The first
entry for a piece of work wins, and only rows that a winning entry names are ever read. So a worker may die, repeat
work or wake up after its partitions have moved, and each event still counts once. Days are numbered from 1970.
"""

# msgspec copies an empty default for each instance.
# ruff: noqa: RUF012

import secrets
from collections.abc import Sequence
from enum import StrEnum
from statistics import median_low
from typing import Any

from msgspec import Struct, field, structs

from voxfit_models.vocabulary.scoring import Score
from voxfit_streams.kafka.protocol.formats import Versioned

RECENT_TIMES = 15
"""A partition's event time is the median of this many, which a few wrong clocks cannot move."""
NEVER = -(10**7)
FOREVER = 10**7
"""Day numbers before and after every real day."""
MAX_OFFSETS_BRIDGED = 10_000
"""Spans this close are joined, which keeps the ledger small at the price of reading what lies between."""


def new_token() -> str:
    return secrets.token_hex(8)


class Step(StrEnum):
    """What happens to a closed day, in order. Each step has parts, which different workers may do."""

    MERGE = "fold"  # as it is stored
    REREAD = "reread"
    TOTAL = "total"
    PUBLISH = "publish"


class Span(Struct, array_like=True):
    """Offsets that hold a day's events, and how many blocks one token counted them in."""

    token: str
    start: int
    end: int
    events: int
    blocks: int = 1


class Begin(Versioned, tag=True):
    """The first entry, which fixes the study's settings."""

    study_id: str = field(name="study")
    settings: dict[str, Any]
    positions: dict[int, int] = {}
    """Where reading starts. Anything that retention removes from there on is lost."""
    source_id: str | None = None


class Counted(Versioned, tag=True):
    """A block of source offsets whose rows are durable."""

    partition: int
    start: int
    end: int
    token: str
    at: float
    spans: dict[int, Span] = {}
    empty: int = 0
    filtered: int = 0
    rejected: dict[str, int] = {}
    recent: list[float] = []
    """A sample of the last events' times."""
    finished: int = NEVER
    """The day that a marker from `publish --close` ends."""
    lost: tuple[int, int] | None = None
    """The first and last day that may lack events which retention removed before they were counted."""


class Close(Versioned, tag=True):
    """Events for these days that are counted from here on are late."""

    through: int


class Done(Versioned, tag=True):
    """A part of a closed day's step, whose rows are durable."""

    day: int
    step: Step
    part: int
    token: str
    blocks: int = 0
    checked: bool = False
    """The merge of shard 0 has stored a word list to check."""
    incomplete: bool = False
    scores: list[Score] = []
    """One for each threshold, then one for the checked word list if there is one."""


class Partition(Struct):
    """How far a partition of the source is counted, and what time it is there."""

    position: int = 0
    token: str = ""
    events: int = 0
    recent: list[float] = []
    moved_at: float = 0
    finished: int = NEVER
    lost: tuple[int, int] | None = None

    @property
    def clock(self) -> float:
        """Event time here. As a median, it ignores a few devices whose clocks are off."""
        return median_low(self.recent)


class Day(Struct):
    """Where a day's events are, and which of its steps are done."""

    events: int = 0
    spans: dict[int, list[Span]] = {}
    done: dict[Step, dict[int, Done]] = {}
    incomplete: bool = False
    """Retention removed some of its events before they were counted."""


class Ledger(Struct):
    """The state that the entries so far add up to. Every worker arrives at the same one."""

    study_id: str = field(name="study")
    settings: dict[str, Any]
    source_id: str | None = None
    offset: int = 0
    """Of the next entry."""
    partitions: dict[int, Partition] = {}
    days: dict[int, Day] = {}
    first_day: int = FOREVER
    closed: int = NEVER
    published: int = NEVER
    events: int = 0
    empty: int = 0
    filtered: int = 0
    late: int = 0
    before_start: int = 0
    rejected: dict[str, int] = {}

    @property
    def shards(self) -> int:
        return self.settings["shards"]

    @property
    def start(self) -> int:
        return NEVER if self.settings["start"] is None else self.settings["start"]

    def window(self, last: int) -> range:
        """The days of the window that ends on `last`."""
        return range(max(last - self.settings["window"] + 1, self.first_day), last + 1)

    def partition(self, number: int) -> Partition:
        return self.partitions.get(number) or Partition()

    def is_open(self, day: int) -> bool:
        return day > self.closed and day >= self.start

    def current_day(self) -> int | None:
        """The closed day that is being worked on. A day without events gets a vocabulary while its window has any."""
        day = self.published + 1
        if not any(self.days[earlier].events for earlier in self.window(day) if earlier in self.days):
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

    def apply(self, entry: "Entry") -> None:
        match entry:
            case Begin() if self.offset == 0:
                self.partitions = {number: Partition(offset) for number, offset in entry.positions.items()}
            case Counted() if entry.start == self.partition(entry.partition).position:
                self._move_partition(entry)
                self._add_events(entry)
            case Close() if entry.through > self.closed:
                self._close(entry.through)
            case Done() if self.awaits(entry.day, entry.step, entry.part):
                self._finish(entry)
        self.offset += 1

    def awaits(self, day: int, step: Step, part: int) -> bool:
        pending = self.pending()
        return pending is not None and pending[:2] == (day, step) and part in pending[2]

    def _move_partition(self, block: Counted) -> None:
        partition = self.partitions.setdefault(block.partition, Partition())
        partition.position, partition.token = block.end, block.token
        partition.finished = max(partition.finished, block.finished)
        partition.lost = block.lost or partition.lost
        if block.recent:
            partition.recent = (partition.recent + block.recent)[-RECENT_TIMES:]
            partition.moved_at = block.at

    def _add_events(self, block: Counted) -> None:
        self.empty += block.empty
        self.filtered += block.filtered
        for reason, count in block.rejected.items():
            self.rejected[reason] = self.rejected.get(reason, 0) + count
        for number, span in block.spans.items():
            if number < self.start:
                self.before_start += span.events
            elif number <= self.closed:
                self.late += span.events
            else:
                day = self.days.setdefault(number, Day())
                _extend(day.spans.setdefault(block.partition, []), span)
                day.events += span.events
                self.partitions[block.partition].events += span.events
                self.events += span.events
                self.first_day = min(self.first_day, number)

    def _close(self, through: int) -> None:
        for first, last in (partition.lost for partition in self.partitions.values() if partition.lost):
            for number in range(max(first, self.closed + 1, self.first_day), min(last, through) + 1):
                self.days.setdefault(number, Day()).incomplete = True
        self.closed = through

    def _finish(self, done: Done) -> None:
        day = self.days.setdefault(done.day, Day())
        day.done.setdefault(done.step, {})[done.part] = done
        if done.step is Step.PUBLISH:
            self.published = done.day
            day.spans, day.done = {}, {step: day.done[step] for step in (Step.MERGE, Step.PUBLISH)}
            oldest = self.window(done.day).start
            self.days = {number: kept for number, kept in self.days.items() if number >= oldest}


class Snapshot(Versioned, tag=True):
    """Stands in for the entries before `ledger.offset`, which may then be deleted."""

    ledger: Ledger


Entry = Begin | Counted | Close | Done | Snapshot


def _extend(spans: list[Span], span: Span) -> None:
    if spans and spans[-1].token == span.token and span.start - spans[-1].end <= MAX_OFFSETS_BRIDGED:
        last = spans[-1]
        last.end, last.events, last.blocks = span.end, last.events + span.events, last.blocks + 1
    else:
        spans.append(structs.replace(span))
