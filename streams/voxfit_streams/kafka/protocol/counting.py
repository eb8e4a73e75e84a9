"""When messages are counted, and in what order that is made durable.

Messages wait in memory until they make a block. A crash loses nothing, because the ledger's positions have not moved.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence, Set

import msgspec

from voxfit_streams.kafka.protocol.block_counts import BlockCounts, Waiting
from voxfit_streams.kafka.protocol.entries import Counted, new_token
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.ledger import RECENT_TIMES
from voxfit_streams.kafka.protocol.log import Chunk, Log, Place
from voxfit_streams.kafka.protocol.rows import Tables
from voxfit_streams.kafka.protocol.stored_lists import StoredLists

logger = logging.getLogger(__name__)

LINGER_SECONDS = 1
OVERHEAD_A_SECOND = 3
"""However few messages a block has, it costs about 300 bytes for each shard and partition in it. Blocks that are not
full may spend this many of those a second, so a live stream's cost follows its traffic and not its layout."""
SECONDS_SAVED_UP, LONGEST_WAIT_SECONDS = 100, 300
SECONDS_FOR_NEIGHBOURS = 5
SECONDS_BETWEEN_WARNINGS = 60
EVENTS_TO_MISS_COOKIES = 100


class Counting:
    """Gathers the messages of all this worker's partitions into blocks, and counts the blocks."""

    def __init__(
        self, log: Log, journal: Journal, tables: Tables, lists: StoredLists, now: Callable[[], float]
    ) -> None:
        self._log, self._journal, self._tables, self._now = log, journal, tables, now
        self._lists, self._lists_revision = lists, 0
        self._waiting: dict[int, Waiting] = {}
        self._one_at_a_time = asyncio.Lock()
        self._token, self._number, self._revision = new_token(), 0, 0
        self._next_small_block = self._warned_at = 0.0

    def position(self, partition: int) -> int:
        """The offset up to which a partition is counted for good."""
        return self._journal.ledger.partition(partition).position

    async def fetch(self, partitions: Iterable[int]) -> list[Chunk]:
        settings = self._journal.ledger.revisions.latest
        if not settings.knows_fields:
            return []
        async with self._one_at_a_time:
            waiting = map(self._waiting_in, partitions)
            places = [Place(part.partition, part.end, epoch=part.epoch) for part in waiting]
        return await self._log.fetch(settings.topic, places)

    async def take(self, chunks: Iterable[Chunk]) -> None:
        async with self._one_at_a_time:
            fullness = self._fullness()
            for chunk in chunks:
                if chunk.follows_gap:
                    await self._flush([chunk.partition])
                waiting = self._waiting_in(chunk.partition)
                if chunk.requested == waiting.end:
                    fullness -= waiting.messages.fullness
                    waiting.add(chunk, self._now())
                    fullness += waiting.messages.fullness
                if fullness >= 1:
                    await self._flush(sorted(self._waiting))
                    fullness = 0

    async def flush_due(self, partitions: Set[int]) -> None:
        """Count the messages that wait, if their turn has come although they make no full block."""
        async with self._one_at_a_time:
            self._waiting = {partition: self._waiting_in(partition) for partition in partitions}
            waiting, now = [part for part in self._waiting.values() if part.messages.chunks], self._now()
            if not waiting or now < self._next_small_block:
                return
            waited = now - min(part.since for part in waiting)
            caught_up = all(part.caught_up for part in waiting)
            if waited >= (LINGER_SECONDS if caught_up else LONGEST_WAIT_SECONDS):
                overhead = await self._flush(sorted(partitions), patient=waited < SECONDS_FOR_NEIGHBOURS)
                turn = max(self._next_small_block, now - SECONDS_SAVED_UP) + overhead / OVERHEAD_A_SECOND
                self._next_small_block = min(turn, now + LONGEST_WAIT_SECONDS)

    def _fullness(self) -> float:
        return sum(waiting.messages.fullness for waiting in self._waiting.values())

    def _waiting_in(self, partition: int) -> Waiting:
        ledger = self._journal.ledger
        if self._revision != ledger.revisions.number:
            # New settings may decode messages differently, and all of a token's blocks must have one revision.
            self._waiting.clear()
            self._token, self._number, self._revision = new_token(), 0, ledger.revisions.number
        agreed = ledger.partition(partition)
        if partition not in self._waiting or self._waiting[partition].start != agreed.position:
            self._waiting[partition] = Waiting(partition, agreed.position, agreed.position, agreed.epoch)
        return self._waiting[partition]

    async def _flush(self, partitions: Sequence[int], patient: bool = False) -> int:
        """The commit order: rows, then the entry that names them. Only then do the positions move.

        A `patient` call leaves a study's very first events waiting until they have neighbours to be judged against.
        Returns the block's overhead.
        """
        await self._catch_up_on_lists()
        ledger = self._journal.ledger
        waiting = [part for part in map(self._waiting_in, partitions) if part.messages.chunks]
        if not waiting:
            return 0
        block = BlockCounts(ledger, waiting, self._now())
        if patient and ledger.traffic.events < RECENT_TIMES and 0 < block.events < RECENT_TIMES:
            return 0
        entry = block.entry(self._token, self._number)
        if len(waiting) > 1 and len(msgspec.json.encode(entry)) > self._log.max_value_bytes:
            numbers = [part.partition for part in waiting]
            return await self._flush(numbers[::2]) + await self._flush(numbers[1::2])
        rows = block.rows(self._token, self._number, self._lists)
        await self._tables.write(rows)
        await self._journal.append(entry)
        for part in waiting:
            self._waiting.pop(part.partition, None)
        self._take_next_number(block.open_days)
        self._warn(entry, block)
        return len(waiting) + len(rows) // max(len(block.open_days), 1)

    async def _catch_up_on_lists(self) -> None:
        """A change may name a list that another worker has just stored."""
        while self._lists_revision != (revision := self._journal.ledger.revisions.number):
            await self._tables.catch_up([self._journal.ledger.shards])
            self._lists_revision = revision

    def _take_next_number(self, days: Iterable[int]) -> None:
        """Rows that the ledger did not accept stay under their token, so that token is never used again."""
        self._number += 1
        for number in days:
            day = self._journal.ledger.days.get(number)
            if not day or self._token not in day.blocks or day.blocks[self._token].stop != self._number:
                self._token, self._number = new_token(), 0
                return

    def _warn(self, entry: Counted, block: BlockCounts) -> None:
        places = [f"partition {part.partition}, offsets {part.start:,} to {part.end - 1:,}" for part in entry.advances]
        for advance in entry.advances:
            if advance.lost:
                message = "Kafka has removed events near offset %d of partition %d. Results will say so."
                logger.warning(message, advance.start, advance.partition)
        where = places[0] + (f", and {len(places) - 1} more" if places[1:] else "")
        logger.debug("Counted %s.", where)
        if entry.at - self._warned_at < SECONDS_BETWEEN_WARNINGS:
            return
        settings = self._journal.ledger.revisions.latest
        if settings.rules.min_cookies > 1 and block.events > EVENTS_TO_MISS_COOKIES and not block.has_cookies:
            self._warned_at = entry.at
            logger.warning("No query in %s has a cookie, so none of them can bring a word into a vocabulary.", where)
        if sum(entry.rejected.values()) > settings.log.max_rejected * block.messages.count:
            self._warned_at = entry.at
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in entry.rejected.items())
            logger.warning("Rejected in %s: %s.", where, reasons)
