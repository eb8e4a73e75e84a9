"""Source messages in, rows of counts and a ledger entry out.

Messages wait in memory until they make a block. A crash loses nothing, because the ledger's position has not moved.
"""

import asyncio
import logging
from collections.abc import Callable, Set
from dataclasses import dataclass, field

import numpy as np

from voxfit_models.vocabulary.block import Block
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.protocol.clock import recent_times
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.ledger import FOREVER, NEVER, RECENT_TIMES, Counted, Span, new_token
from voxfit_streams.kafka.protocol.log import Chunk, Log, as_bytes
from voxfit_streams.kafka.protocol.marker import MAX_MARKER_BYTES, marked_day
from voxfit_streams.kafka.protocol.messages import Messages, parse
from voxfit_streams.kafka.protocol.rows import Table, Tables, row_name
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.protocol.wild_times import believed_days
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.records import BLANK, EMPTY, FILTERED, GOOD

logger = logging.getLogger(__name__)

BLOCKS_IN_MEMORY = 4
"""The waiting messages of all partitions together make at most this many full blocks."""
LINGER_SECONDS = 1
# A block that is not full is counted promptly, but over time at most this often, which bounds a day's rows.
SECONDS_A_SMALL_BLOCK, SMALL_BLOCKS_AT_ONCE = 30, 120
SECONDS_FOR_NEIGHBOURS = 5
SECONDS_BETWEEN_WARNINGS = 60
WILD = "wild_time"


@dataclass
class Waiting:
    """A partition's messages that follow the ledger's position."""

    token: str
    start: int
    end: int
    next_small_block: float = 0
    since: float = 0
    caught_up: bool = False
    after_gap: bool = False
    messages: Messages = field(default_factory=Messages)

    def is_due(self, now: float) -> bool:
        """Whether to count these messages although they make no full block."""
        has_lingered = now >= self.since + LINGER_SECONDS
        return self.start < self.end and self.caught_up and has_lingered and now >= self.next_small_block

    def turn_after_this(self, now: float) -> float:
        """When the next small block may be counted. Turns that were not used are saved up, to a limit."""
        saved_since = now - SMALL_BLOCKS_AT_ONCE * SECONDS_A_SMALL_BLOCK
        return max(self.next_small_block, saved_since) + SECONDS_A_SMALL_BLOCK


class Counting:
    """Gathers each partition's messages into blocks, and counts the blocks."""

    def __init__(self, study: LiveStudy, log: Log, journal: Journal, tables: Tables, now: Callable[[], float]) -> None:
        self._study, self._log, self._journal, self._tables, self._now = study, log, journal, tables, now
        self._waiting: dict[int, Waiting] = {}
        self._one_at_a_time = asyncio.Lock()
        self._warned_at = 0.0

    def position(self, partition: int) -> int:
        """The offset up to which a partition is counted for good."""
        return self._journal.ledger.partition(partition).position

    async def fetch(self, partition: int) -> Chunk:
        async with self._one_at_a_time:
            offset = self._waiting_in(partition).end
        return await self._log.fetch(self._study.settings.topic, partition, offset)

    async def take(self, chunk: Chunk) -> None:
        async with self._one_at_a_time:
            if chunk.start > chunk.requested:
                await self._flush(chunk.partition)
            waiting = self._waiting_in(chunk.partition)
            if chunk.requested != waiting.end:
                return
            if waiting.start == waiting.end:
                waiting.since = self._now()
            waiting.after_gap |= chunk.start > chunk.requested
            waiting.end, waiting.caught_up = chunk.end, chunk.caught_up
            waiting.messages.add(chunk)
            fullness = {partition: waiting.messages.fullness for partition, waiting in self._waiting.items()}
            if max(fullness.values()) >= 1 or sum(fullness.values()) >= BLOCKS_IN_MEMORY:
                await self._flush(max(fullness, key=fullness.__getitem__))

    async def flush_due(self, partitions: Set[int]) -> None:
        """Count what has waited long enough, the largest block first, as it is the best judge of timestamps."""
        async with self._one_at_a_time:
            self._waiting = {partition: self._waiting_in(partition) for partition in partitions}
            for partition, waiting in sorted(self._waiting.items(), key=lambda item: -item[1].messages.fullness):
                now = self._now()
                if waiting.is_due(now):
                    await self._flush(partition, patient=now < waiting.since + SECONDS_FOR_NEIGHBOURS)
                    if self._waiting[partition] is not waiting:
                        self._waiting[partition].next_small_block = waiting.turn_after_this(now)

    def _waiting_in(self, partition: int) -> Waiting:
        position = self.position(partition)
        if partition not in self._waiting or self._waiting[partition].start != position:
            self._waiting[partition] = Waiting(new_token(), position, position)
        return self._waiting[partition]

    async def _flush(self, partition: int, patient: bool = False) -> None:
        """The commit order: rows, then the entry that names them. Only then does the position move.

        A `patient` call leaves a study's very first events waiting until they have neighbours to be judged against.
        """
        waiting = self._waiting_in(partition)
        if waiting.start == waiting.end:
            return
        values = waiting.messages.values()
        batch = parse(values, self._study)
        if patient and self._journal.ledger.events < RECENT_TIMES and 0 < len(batch.events) < RECENT_TIMES:
            return
        entry, rows = self._count(partition, waiting, batch)
        self._account_for_the_rest(entry, values, batch)
        await self._tables.write(rows)
        await self._journal.append(entry)
        agreed = self._journal.ledger.partition(partition)
        # The rows of a block that lost stay under its token, so that token is never used again.
        token = waiting.token if (agreed.token, agreed.position) == (waiting.token, waiting.end) else new_token()
        self._waiting[partition] = Waiting(token, agreed.position, agreed.position, waiting.next_small_block)
        self._warn(entry, batch)

    def _count(self, partition: int, waiting: Waiting, batch: Batch) -> tuple[Counted, list[tuple[int, str, bytes]]]:
        ledger, events = self._journal.ledger, batch.events
        entry = Counted(partition, waiting.start, waiting.end, waiting.token, self._now())
        offsets, is_open = waiting.messages.offsets()[batch.rows], np.zeros(len(events), bool)
        rows = []
        for day in believed_days(events.days, ledger, entry.at).tolist() if len(events) else []:
            places = np.flatnonzero(events.days == day)
            span = entry.spans[day] = Span(
                entry.token, int(offsets[places[0]]), int(offsets[places[-1]]) + 1, len(places)
            )
            if ledger.is_open(day):
                is_open[places] = True
                counts = Block(self._study.settings.rules, self._study.secret).add(events.take(places)).count(day)
                name = row_name(Table.BLOCK_COUNTS, day, span.token, span.start)
                rows += [(shard, name, part.to_bytes()) for shard, part in enumerate(counts.split(ledger.shards))]
        times = batch.micros[is_open] / 1e6
        entry.recent = recent_times(times, ledger, entry.at)
        entry.lost = self._lost_days(partition, waiting.after_gap, times)
        return entry, rows

    def _lost_days(self, partition: int, after_gap: bool, times: np.ndarray) -> tuple[int, int] | None:
        """Removed events lie between the last ones before the gap and the first ones after it, give or take grace."""
        ledger, clock = self._journal.ledger, self._study.clock
        before = ledger.partition(partition)
        if not after_gap and not (before.lost and before.lost[1] == FOREVER):
            return None
        first = clock.day(min(before.recent) - clock.grace) if before.recent else NEVER
        if before.lost and before.lost[1] > ledger.closed:
            first = min(first, before.lost[0])
        return first, clock.day(np.median(times[:RECENT_TIMES]) + clock.grace) if len(times) else FOREVER

    def _account_for_the_rest(self, entry: Counted, values: Texts, batch: Batch) -> None:
        """Messages that are in no span: empty, filtered out, rejected, wild, or markers."""
        plausible = max([self._study.clock.day(entry.at), *entry.spans, *self._journal.ledger.days])
        places = np.flatnonzero((batch.status != GOOD) & (values.ends - values.starts <= MAX_MARKER_BYTES))
        for place, message in zip(places, as_bytes(values.take(places)), strict=True):
            if (day := marked_day(message)) and day_number(day) <= plausible:
                entry.finished = max(entry.finished, day_number(day))
                batch.status[place] = BLANK
        wild = len(batch.events) - sum(span.events for span in entry.spans.values())
        entry.empty, entry.filtered = batch.count(EMPTY), batch.count(FILTERED)
        entry.rejected = batch.rejected | ({WILD: wild} if wild else {})

    def _warn(self, entry: Counted, batch: Batch) -> None:
        where = f"partition {entry.partition}, offsets {entry.start:,} to {entry.end - 1:,}"
        if entry.lost:
            logger.warning("Retention removed events before they were counted (%s). Results will say so.", where)
        logger.debug("Counted %s.", where)
        if entry.at - self._warned_at < SECONDS_BETWEEN_WARNINGS:
            return
        settings, cookies = self._study.settings, batch.events.cookies
        if settings.rules.min_cookies > 1 and len(batch.events) > 100 and not (cookies.ends > cookies.starts).any():
            self._warned_at = entry.at
            logger.warning("No query in %s has a cookie, so none of them can bring a word into a vocabulary.", where)
        if sum(entry.rejected.values()) > settings.log.max_rejected * len(batch.status):
            self._warned_at = entry.at
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in entry.rejected.items())
            logger.warning("Rejected in %s: %s.", where, reasons)
