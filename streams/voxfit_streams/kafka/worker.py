"""A worker process: a member of the study, run by Faust against a real cluster."""

import asyncio
import contextlib
import logging
import signal
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.native.allocator import reuse_freed_memory
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.entries import Begin, new_token
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.protocol.settings import Settings
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.runtime import preflight
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.agents import application
from voxfit_streams.kafka.runtime.broker import connect
from voxfit_streams.kafka.runtime.joining import Joining
from voxfit_streams.kafka.runtime.monitor import DEFAULT_ADDRESS, Monitor, serve
from voxfit_streams.kafka.runtime.running import Running
from voxfit_streams.kafka.runtime.tables import WindowedTables
from voxfit_streams.kafka.runtime.upkeep import Upkeep
from voxfit_streams.kafka.status import read_ledger

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    """One of the processes that share a study."""

    connection: Connection
    study: LiveStudy
    state: Path
    http: str = DEFAULT_ADDRESS
    replicas: int | None = None
    session_timeout: float = 10
    registry_login: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not 1 <= self.session_timeout <= 1800:
            raise UsageError("--session-timeout must be from 1s to 30m.")
        if self.replicas is not None and not 1 <= self.replicas <= 100:
            raise UsageError("--replicas must be from 1 to the number of brokers.")

    def run(self) -> None:
        """Work until SIGTERM or Ctrl-C. Call it from the main thread."""
        reuse_freed_memory()
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with contextlib.suppress(KeyboardInterrupt), serve(self.http, self._folder) as monitor:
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

    def _prepare(self) -> Prepared:
        """Check and create the topics."""
        with administer(self.connection) as admin:
            if ledger := read_ledger(admin, self.study.topics):
                settings = Settings.of(ledger.revisions.latest.stored() | self.study.changes(ledger))
            else:
                settings = self.study.first_settings()
            preflight.wait_for_source(admin, settings.topic)
            preflight.check_retention(admin, settings)
            source_id = ledger.source_id if ledger else admin.identity(settings.topic)
            upkeep = Upkeep(self.study.topics, settings.shards, self.replicas, settings.topic, source_id)
            upkeep.look(admin, has_begun=bool(ledger))
            positions = admin.starts(settings.topic) if settings.start is None else {}
            return Prepared(
                settings, Begin(new_token(), {}, positions, source_id), upkeep, upkeep.max_value_bytes(admin)
            )

    async def _run(self, prepared: Prepared, monitor: Monitor) -> None:
        async with connect(self.connection, prepared.max_value_bytes) as broker:
            study, journal = self.study, Journal(broker, self.study.topics.ledger)
            joining = Joining(study, broker, journal)
            broker.read_source_by(lambda: prepared.settings, self.registry_login)
            await joining.begin_if_first(prepared.begin)
            tables = WindowedTables(broker, study.topics.changelog, self._folder, journal.ledger.study_id, study.secret)
            with contextlib.closing(tables), prepared.upkeep.in_background(self.connection):
                member = Member(study, broker, journal, tables, joining.watch_source)
                await joining.apply_options(member.lists)
                broker.read_source_by(lambda: journal.ledger.revisions.latest, self.registry_login)
                app = application(member, tables, self.connection, self._folder, self.session_timeout)
                await Running(app, broker, member, prepared.upkeep, monitor).until_stopped()


class Prepared(NamedTuple):
    """What a worker learns from the cluster before it starts."""

    settings: Settings
    """With this worker's options."""
    begin: Begin
    """How a new study would begin, but for its settings."""
    upkeep: Upkeep
    max_value_bytes: int
