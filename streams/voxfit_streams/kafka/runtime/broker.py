"""A `Log` on real Kafka.

It sends its own fetch requests through aiokafka's connections. A read then names its offset, so there is no position
to go wrong in a rebalance, and `wire` decodes the answer.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaProducer, TopicPartition, errors
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.offset import OffsetRequest

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.log import Chunk, Record
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.wire import unpack

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

FETCH_BYTES = 4 << 20
ROOMY_MESSAGE_BYTES = 1024
READ_UNCOMMITTED, READ_COMMITTED = 0, 1
LATEST, EARLIEST = -1, -2
SECONDS_BETWEEN_TRIES = 0.5
TRIES_PAST_THE_END = 20
LASTING_ERRORS = (
    errors.TopicAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.MessageSizeTooLargeError,
    errors.UnsupportedCodecError,
)


class Broker:
    """Waits out any failure that may pass, however long it lasts."""

    def __init__(self, connection: Connection, producer: AIOKafkaProducer) -> None:
        self._connection, self._producer, self._client = connection, producer, producer.client
        self.reachable = True

    async def fetch(self, topic: str, partition: int, offset: int, until: int | None = None) -> Chunk:
        start, size = offset, FETCH_BYTES if until is None else min((until - offset) * ROOMY_MESSAGE_BYTES, FETCH_BYTES)
        for _ in range(TRIES_PAST_THE_END):
            request = FetchRequest(0, 0, size, READ_COMMITTED, [(topic, [(partition, start, size)])])
            if answer := await self._ask(topic, partition, request):
                _, _, _, stable_end, _, aborted, *_, data = answer
                try:
                    offsets, keys, values, end = unpack(data, start, until, aborted or [])
                except VoxfitError as error:
                    raise VoxfitError(f"Cannot read partition {partition} of topic {topic}: {error}.") from None
                return Chunk(partition, offset, start, end, end >= stable_end, offsets, keys, values)
            earliest = await self._offset(topic, partition, EARLIEST)
            if earliest <= start:
                await asyncio.sleep(SECONDS_BETWEEN_TRIES)
            start = max(start, earliest)
        raise VoxfitError(
            f"Partition {partition} of topic {topic} ends before offset {offset}, which was already read: "
            "the topic was truncated or created anew. Use a new --app-id."
        )

    async def append(self, topic: str, records: Iterable[Record]) -> int:
        batch = list(records)

        async def send() -> int:
            sent = [await self._producer.send(topic, value, key, partition) for partition, key, value in batch]
            return (await asyncio.gather(*sent))[0].offset if sent else -1

        return await self._retry(topic, send)

    async def ends(self, topic: str) -> dict[int, int]:
        await self._client.force_metadata_update()
        partitions = sorted(await self._retry(topic, lambda: self._producer.partitions_for(topic)))
        ends = await asyncio.gather(*(self._offset(topic, partition, LATEST) for partition in partitions))
        return dict(zip(partitions, ends, strict=True))

    async def trim(self, topic: str, before: int) -> None:
        def delete() -> None:
            with administer(self._connection) as admin:
                admin.trim(topic, before)

        try:
            await asyncio.to_thread(delete)
        except VoxfitError as error:
            logger.warning("Topic %s keeps its old records until the next day closes. %s", topic, error)

    async def _offset(self, topic: str, partition: int, which: int) -> int:
        request = OffsetRequest(-1, READ_UNCOMMITTED, [(topic, [(partition, which)])])
        return (await self._ask(topic, partition, request))[3]

    async def _ask(self, topic: str, partition: int, request: Any) -> Any:
        """The answer of the partition's leader, or None if the offset is out of range."""

        async def send() -> Any:
            await self._producer.partitions_for(topic)
            leader = self._client.cluster.leader_for_partition(TopicPartition(topic, partition))
            if leader in (None, -1):
                raise errors.LeaderNotAvailableError
            answer = (await self._client.send(leader, request)).topics[0][1][0]
            error = errors.for_code(answer[1])
            if error not in (errors.NoError, errors.OffsetOutOfRangeError):
                raise error
            return answer if error is errors.NoError else None

        return await self._retry(topic, send)

    async def _retry(self, topic: str, attempt: Callable[[], Awaitable[Result]]) -> Result:
        while True:
            try:
                result = await attempt()
            except LASTING_ERRORS as error:
                raise VoxfitError(
                    f"Kafka refuses the use of topic {topic} ({type(error).__name__}). Check its ACLs and settings."
                ) from None
            except (errors.KafkaError, OSError) as error:
                if self.reachable:
                    logger.warning("Waiting for Kafka: %s on topic %s.", type(error).__name__, topic)
                self.reachable = False
                await asyncio.sleep(SECONDS_BETWEEN_TRIES)
                await self._client.force_metadata_update()
            else:
                self.reachable = True
                return result


@asynccontextmanager
async def connect(connection: Connection) -> AsyncIterator[Broker]:
    producer = AIOKafkaProducer(**connection.client_options(), acks="all", max_batch_size=1 << 19)
    try:
        await producer.start()
        yield Broker(connection, producer)
    finally:
        # Whatever is still unsent is of no use, and a broker that is down must not delay the stop.
        await asyncio.wait([asyncio.create_task(producer.stop())], timeout=2)
