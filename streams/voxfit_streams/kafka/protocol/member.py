"""One worker's share of the protocol. Which share is only a matter of efficiency: any worker may do anything."""

import logging
import time
from collections.abc import Awaitable, Callable, Set

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_date
from voxfit_streams.kafka.protocol.amendments import Amendments
from voxfit_streams.kafka.protocol.clock import Closer
from voxfit_streams.kafka.protocol.closed_day import ClosedDay, first_days_kept
from voxfit_streams.kafka.protocol.counting import Counting
from voxfit_streams.kafka.protocol.daily import Steps
from voxfit_streams.kafka.protocol.entries import NEVER, Close, Step
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.log import Log
from voxfit_streams.kafka.protocol.rows import MissingRows, Tables
from voxfit_streams.kafka.protocol.stored_lists import StoredLists
from voxfit_streams.kafka.protocol.study import LiveStudy

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LEADERS_LOOKS, SECONDS_BETWEEN_OTHER_LOOKS = 1, 5
"""At the source's end offsets: the leader needs them to close days, the others only to report the lag."""
SECONDS_BETWEEN_ENTRIES = 5
"""Parts that finish sooner share one trip to the ledger."""
SECONDS_BETWEEN_SWEEPS = 60
TRIES_WITH_ROWS_MISSING = 50


class Member:
    """Does whatever is due on the partitions and shards that it is told are its own."""

    def __init__(
        self,
        study: LiveStudy,
        log: Log,
        journal: Journal,
        tables: Tables,
        watch: Callable[[dict[int, int]], Awaitable[None]],
        now: Callable[[], float] = time.time,
    ) -> None:
        """`watch` is shown the source's end offsets before any day closes by them, and may change the settings."""
        self.journal, self.tables = journal, tables
        self.lists = StoredLists(tables, journal.ledger.shards, study.secret)
        self.counting = Counting(log, journal, tables, self.lists, now)
        self.ends: dict[int, int] = {}
        self.study, self._log, self._watch, self._now = study, log, watch, now
        self._closer = Closer()
        self._amendments = Amendments(log, study.topics.results)
        self._looked_at = self._swept_at = 0.0
        self._swept: object = None
        self._misses = 0

    @property
    def topic(self) -> str:
        return self.journal.ledger.revisions.latest.topic

    async def work(self, partitions: Set[int], shards: Set[int]) -> bool:
        """Do what is due for these source and changelog partitions, and say whether to come back at once.

        The changelog's last partition is shared by all. Whoever is given it also closes and publishes days.
        """
        await self.journal.sync()
        leads = self.journal.ledger.shards in shards
        await self.counting.flush_due(partitions)
        interval = SECONDS_BETWEEN_LEADERS_LOOKS if leads else SECONDS_BETWEEN_OTHER_LOOKS
        if self._now() - self._looked_at >= interval:
            self._looked_at = self._now()
            self.ends = await self._log.ends(self.topic)
            await self._watch(self.ends)
            if leads:
                await self._lead()
        mine = {Step.MERGE: shards, Step.REREAD: partitions, Step.TOTAL: shards, Step.PUBLISH: {0} if leads else set()}
        worked = await self._advance_day(mine)
        await self._sweep(shards)
        return worked

    async def _lead(self) -> None:
        ledger = self.journal.ledger
        through = self._closer.closable(ledger, self.ends, self._now())
        if through > ledger.closed:
            await self.journal.append(Close(through, ledger.revisions.number))
        await self._amendments.publish_due(self.journal.ledger)
        if self.journal.is_long:
            await self.journal.shorten()

    async def _advance_day(self, mine: dict[Step, Set[int]]) -> bool:
        if not (pending := self.journal.ledger.pending()):
            return False
        number, step, remaining = pending
        if not (parts := [part for part in remaining if part in mine[step]]):
            return False
        steps = Steps(self.study, self._log, ClosedDay(self.journal.ledger, number, self.tables, self.lists))
        await steps.catch_up(step, parts)
        started, finished = self._now(), []
        try:
            for part in parts:
                finished.append(await steps.do(step, part))
                if part == parts[-1] or self._now() - started >= SECONDS_BETWEEN_ENTRIES:
                    await self.journal.append(*finished)
                    started, finished = self._now(), []
                    if not self.journal.ledger.awaits(number, step, parts[-1]):
                        break
        except MissingRows as missing:
            self._misses += 1
            if self._misses >= TRIES_WITH_ROWS_MISSING:
                raise VoxfitError(f"Kafka has lost the {missing}. Start again with a new --app-id.") from None
            return False
        self._misses = 0
        if step is Step.PUBLISH:
            logger.info("Published %s.", day_date(number))
            await self.journal.shorten()
        return True

    async def _sweep(self, shards: Set[int]) -> None:
        """Delete what no later day needs: after each day, and now and then for rows that a slow worker has added."""
        ledger = self.journal.ledger
        situation = (ledger.published, set(shards))
        if situation == self._swept and self._now() - self._swept_at < SECONDS_BETWEEN_SWEEPS:
            return
        kept = first_days_kept(ledger) if ledger.published != NEVER else {}
        mine = {*shards, ledger.shards}
        await self.tables.catch_up(mine)
        await self.tables.delete_before(mine, kept)
        for partition in set(range(ledger.shards)) - mine:
            self.tables.forget(partition)
        if self.journal.ledger.current_day() is None:
            self.tables.reclaim()
        self._swept, self._swept_at = situation, self._now()
