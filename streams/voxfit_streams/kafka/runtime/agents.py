"""The worker's Faust application, and its two agents.

    source topic ──▶ count_queries ──▶ changelog topic ──▶ copy_changelog ──▶ RocksDB
                           └─────────▶ ledger topic

Faust's consumer group deals the partitions of both input topics out among the workers. What a closed day needs is
started by the ledger and not by a message, so it runs beside the agents, in `Member.work`.
"""

from pathlib import Path

import faust

from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.runtime.tables import WindowedTables
from voxfit_streams.kafka.runtime.transport import ChunkApp, Delivery, Feed


def application(
    member: Member, tables: WindowedTables, connection: Connection, folder: Path, session_timeout: float
) -> ChunkApp:
    study, counting = member.study, member.counting
    app = ChunkApp(study.topics.app_id, connection, folder, session_timeout)
    queries = app.chunks_of(member.topic, Feed(counting.fetch, counting.position))
    changelog = app.chunks_of(study.topics.changelog, Feed(tables.fetch, tables.position))

    @app.agent(queries)
    async def count_queries(deliveries: faust.StreamT[Delivery]) -> None:
        """Count query events into rows of the changelog."""
        async for delivery in deliveries:
            with app.handling(delivery) as chunks:
                await counting.take(chunks)

    @app.agent(changelog)
    async def copy_changelog(deliveries: faust.StreamT[Delivery]) -> None:
        """Keep RocksDB up to date with this worker's shards, whichever worker wrote their rows."""
        async for delivery in deliveries:
            with app.handling(delivery) as chunks:
                for chunk in chunks:
                    tables.store(chunk)

    return app
