"""A worker process: a member of the study, run by Faust against a real cluster."""

import asyncio
import contextlib
import logging
import signal
import traceback
from dataclasses import dataclass
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.ledger import Begin, new_token
from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.runtime import preflight
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.agents import application
from voxfit_streams.kafka.runtime.broker import Broker, connect
from voxfit_streams.kafka.runtime.monitor import DEFAULT_ADDRESS, Monitor, serve
from voxfit_streams.kafka.runtime.tables import WindowedTables
from voxfit_streams.kafka.runtime.transport import ChunkApp
from voxfit_streams.kafka.status import Status, read_ledger

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_ROUNDS = 0.1
SECONDS_TO_LEAVE = 5
REJECTED_BEFORE_A_LOOK = 100


@dataclass(frozen=True)
class Worker:
    """One of the processes that share a study."""

    connection: Connection
    study: LiveStudy
    state: Path
    http: str = DEFAULT_ADDRESS
    replicas: int | None = None
    session_timeout: float = 10

    def __post_init__(self) -> None:
        if not 1 <= self.session_timeout <= 1800:
            raise UsageError("--session-timeout must be from 1s to 30m.")
        if self.replicas is not None and not 1 <= self.replicas <= 100:
            raise UsageError("--replicas must be from 1 to the number of brokers.")

    def run(self) -> None:
        """Work until SIGTERM or Ctrl-C. Call it from the main thread."""
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with contextlib.suppress(KeyboardInterrupt), serve(self.http) as monitor:
                self._folder.mkdir(parents=True, exist_ok=True)
                asyncio.run(self._run(self._prepare(), monitor))
            logger.info("Stopped.")
        except Exception as error:
            if isinstance(error, VoxfitError | MemoryError) or (isinstance(error, OSError) and error.errno):
                raise
            # The error's own text may quote a query.
            where = "".join(traceback.format_tb(error.__traceback__))
            raise VoxfitError(
                f"Stopped by {type(error).__name__}; a restart loses nothing. It arose in:\n{where}"
            ) from None
        finally:
            signal.signal(signal.SIGTERM, earlier)

    @property
    def _folder(self) -> Path:
        return self.state / self.study.topics.app_id

    def _prepare(self) -> Begin:
        """Check and create the topics, and say how a new study would begin, but for its settings."""
        settings = self.study.settings
        with administer(self.connection) as admin:
            if ledger := read_ledger(admin, self.study.topics):
                self.study.joining(ledger.settings)
            preflight.wait_for_source(admin, settings.topic)
            source_id = admin.identity(settings.topic)
            if ledger and ledger.source_id not in (None, source_id):
                raise VoxfitError(f"Topic {settings.topic} was created anew since the study began. Use a new --app-id.")
            preflight.check_retention(admin, self.study)
            preflight.create_topics(admin, self.study, self.replicas)
            return Begin(new_token(), {}, {} if settings.start else admin.starts(settings.topic), source_id)

    async def _run(self, begin: Begin, monitor: Monitor) -> None:
        async with connect(self.connection) as broker:
            study, journal = self.study, Journal(broker, self.study.topics.ledger)
            if await journal.is_empty():
                messages = await preflight.sample(broker, study.settings.topic)
                first = preflight.with_field_names(study, messages)
                preflight.require_events(first, messages)
                begin.settings = first.stored_settings()
                await journal.append(begin)
            await journal.sync()
            study = study.joining(journal.ledger.settings)
            tables = WindowedTables(broker, study.topics.changelog, self._folder, journal.ledger.study_id, study.secret)
            with contextlib.closing(tables):
                member = Member(study, broker, journal, tables)
                app = application(member, tables, self.connection, self._folder, self.session_timeout)
                await self._take_part(app, broker, member, monitor)

    async def _take_part(self, app: ChunkApp, broker: Broker, member: Member, monitor: Monitor) -> None:
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        tasks = [asyncio.create_task(app.start()), asyncio.create_task(self._work(app, broker, member))]
        try:
            while not stopping.is_set():
                await asyncio.sleep(0.25)
                app.check()
                for task in filter(asyncio.Task.done, tasks):
                    task.result()
                ready = broker.reachable and app.assigned(self.study.settings.topic) is not None
                monitor.report(Status.of(member.journal.ledger, member.ends), ready)
        finally:
            monitor.ready = False
            for task in tasks:
                task.cancel()
            # Nothing needs saving. Leaving the group only spares the others the wait for a timeout.
            await asyncio.wait([asyncio.create_task(app.stop())], timeout=SECONDS_TO_LEAVE)

    async def _work(self, app: ChunkApp, broker: Broker, member: Member) -> None:
        share, judged = None, 0
        while True:
            partitions, shards = app.assigned(self.study.settings.topic), app.assigned(self.study.topics.changelog)
            if partitions is None or shards is None or not await member.work(partitions, shards):
                await asyncio.sleep(SECONDS_BETWEEN_ROUNDS)
            if partitions is not None and partitions != share:
                share = partitions
                logger.info("Reading %d partitions of topic %s.", len(share), self.study.settings.topic)
            ledger = member.journal.ledger
            unused = ledger.empty + sum(ledger.rejected.values())
            if not ledger.events and unused >= judged + REJECTED_BEFORE_A_LOOK:
                judged = unused
                messages = await preflight.sample(broker, self.study.settings.topic)
                preflight.require_events(member.study, messages, REJECTED_BEFORE_A_LOOK)
