"""Where a group of workers stands."""

from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.journal import LedgerReader
from voxfit_streams.kafka.protocol.ledger import Ledger
from voxfit_streams.kafka.protocol.standing import Status
from voxfit_streams.kafka.protocol.topics import Topics, never_run
from voxfit_streams.kafka.runtime.admin import Admin, administer


def read_ledger(admin: Admin, topics: Topics) -> Ledger | None:
    """None if no worker has begun the study."""
    reader = LedgerReader(topics.ledger)
    if admin.partitions(topics.ledger):
        for offset, _, value in admin.read(topics.ledger):
            reader.read(offset, value)
    return reader.result() if reader.position else None


def fetch_status(connection: Connection, app_id: str) -> Status:
    topics = Topics(app_id)
    with administer(connection) as admin:
        if not (ledger := read_ledger(admin, topics)):
            raise never_run(app_id)
        return Status.of(ledger, admin.ends(ledger.revisions.latest.topic), admin.members(app_id))
