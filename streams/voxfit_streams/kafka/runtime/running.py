"""A worker's main loop: the agents, the member's rounds, and the watch over both."""

import asyncio
import logging
import signal
from dataclasses import dataclass

from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.runtime.broker import Broker
from voxfit_streams.kafka.runtime.monitor import Monitor
from voxfit_streams.kafka.runtime.transport import ChunkApp
from voxfit_streams.kafka.runtime.upkeep import Upkeep

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_ROUNDS = 0.5
SECONDS_WHILE_A_DAY_CLOSES = 0.05
"""Each of its steps waits for the other workers' parts of the one before."""
SECONDS_TO_LEAVE = 5


@dataclass(frozen=True)
class Running:
    """The parts of a worker that has joined its study."""

    app: ChunkApp
    broker: Broker
    member: Member
    upkeep: Upkeep
    monitor: Monitor

    async def until_stopped(self) -> None:
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        tasks = [asyncio.create_task(self.app.start()), asyncio.create_task(self._work())]
        try:
            while not stopping.is_set():
                await asyncio.sleep(SECONDS_BETWEEN_ROUNDS)
                for task in filter(asyncio.Task.done, tasks):
                    task.result()
                self._check()
        finally:
            self.monitor.ready = False
            for task in tasks:
                task.cancel()
            # Nothing needs saving. Leaving the group only spares the others the wait for a timeout.
            await asyncio.wait([asyncio.create_task(self.app.stop())], timeout=SECONDS_TO_LEAVE)

    def _check(self) -> None:
        self.app.check()
        if self.upkeep.failure:
            raise self.upkeep.failure
        if not self.broker.reachable or self.member.journal.ledger.current_day() is not None:
            self.upkeep.look_soon()
        ready = self.broker.reachable and self.app.assigned(self.member.topic) is not None
        self.monitor.report(self.member, ready)

    async def _work(self) -> None:
        member, share = self.member, None
        while True:
            partitions, shards = self.app.assigned(member.topic), self.app.assigned(member.study.topics.changelog)
            if partitions is not None and partitions != share:
                share = partitions
                logger.info("Reading %d partitions of topic %s.", len(share), member.topic)
            if partitions is None or shards is None or not await member.work(partitions, shards):
                is_closing = member.journal.ledger.current_day() is not None
                await asyncio.sleep(SECONDS_WHILE_A_DAY_CLOSES if is_closing else SECONDS_BETWEEN_ROUNDS)
