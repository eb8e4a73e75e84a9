"""The protocol's `Log`, on real Kafka."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.log import Chunk, Place, Record
from voxfit_streams.kafka.protocol.settings import Settings
from voxfit_streams.kafka.runtime.admin import MAX_VALUE_BYTES, administer
from voxfit_streams.kafka.runtime.cluster import Cluster, never_create_topics, refresh_metadata
from voxfit_streams.kafka.runtime.fetcher import LATEST, Fetcher
from voxfit_streams.kafka.runtime.registry import Registry

logger = logging.getLogger(__name__)

SECONDS_TO_STOP = 2


class Broker:
    """A cluster's topics."""

    def __init__(self, connection: Connection, producer: AIOKafkaProducer, max_value_bytes: int) -> None:
        self._connection, self._producer, self.max_value_bytes = connection, producer, max_value_bytes
        self._cluster = Cluster(producer.client)
        self._fetcher = Fetcher(self._cluster)
        self._settings: Callable[[], Settings] | None = None
        self._registry_login: str | None = None
        self._registry: Registry | None = None

    def read_source_by(self, settings: Callable[[], Settings], registry_login: str | None) -> None:
        """The settings are asked for at each fetch, since any worker may name a Schema Registry."""
        self._settings, self._registry_login = settings, registry_login

    @property
    def reachable(self) -> bool:
        return (
            self._cluster.answers
            and not self._fetcher.stalled_topics
            and (not self._registry or self._registry.answers)
        )

    async def fetch(self, topic: str, places: Sequence[Place]) -> list[Chunk]:
        chunks = await self._fetcher.fetch(topic, places)
        if (registry := self._registry_of(topic)) and (filled := [chunk for chunk in chunks if len(chunk.offsets)]):
            # In one call, since a live topic gives many chunks of a few messages each.
            values, done = await registry.as_json(Texts.concatenate([chunk.values for chunk in filled])), 0
            for chunk in filled:
                chunk.values = values.take(slice(done, done := done + len(chunk.offsets))).packed()
        return chunks

    async def append(self, topic: str, records: Iterable[Record]) -> int:
        batch = list(records)

        async def send() -> int:
            await self._cluster.partitions(topic)
            sent = [await self._producer.send(topic, value, key, partition) for partition, key, value in batch]
            return (await asyncio.gather(*sent))[0].offset if sent else -1

        return await self._cluster.retry(topic, send)

    async def ends(self, topic: str) -> dict[int, int]:
        await refresh_metadata(self._producer.client)  # no day may close without a partition that was just added
        partitions = await self._cluster.retry(topic, lambda: self._cluster.partitions(topic))
        return await self._fetcher.offsets(topic, partitions, LATEST)

    async def trim(self, topic: str, before: int) -> None:
        def delete() -> None:
            with administer(self._connection) as admin:
                admin.trim(topic, before)

        try:
            await asyncio.to_thread(delete)
        except VoxfitError as error:
            logger.warning("Topic %s keeps its old records until the next snapshot. %s", topic, error)

    def _registry_of(self, topic: str) -> Registry | None:
        if not self._settings or (settings := self._settings()).topic != topic:
            return None
        if (url := settings.schema_registry) != (self._registry and self._registry.url):
            self._registry = Registry(url, self._registry_login) if url else None
        return self._registry


@asynccontextmanager
async def connect(connection: Connection, max_value_bytes: int = MAX_VALUE_BYTES) -> AsyncIterator[Broker]:
    never_create_topics()
    producer = AIOKafkaProducer(**connection.client_options(), acks="all", max_batch_size=max_value_bytes // 2)
    try:
        await producer.start()
        yield Broker(connection, producer, max_value_bytes)
    finally:
        # Whatever is still unsent is of no use, and a broker that is down must not delay the stop.
        await asyncio.wait([asyncio.create_task(producer.stop())], timeout=SECONDS_TO_STOP)
