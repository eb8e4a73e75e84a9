"""A Faust application whose agents get a whole fetch as one event. All use of Faust's private API is here.

Faust's own consumer keeps the worker in its group. It reads nothing for the agents, and commits only positions that
the ledger holds, so that the usual tools show the lag.
"""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, cast

import faust
from aiokafka import AIOKafkaClient, TopicPartition, errors
from faust.auth import OAuthCredentials
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.log import Chunk
from voxfit_streams.kafka.runtime.cluster import refresh_metadata

SECONDS_BETWEEN_POLLS = 1
SECONDS_BETWEEN_COMMITS = SECONDS_BETWEEN_REFRESHES = 5


@dataclass(frozen=True)
class Feed:
    """How one topic's agent is fed."""

    fetch: Callable[[list[int]], Awaitable[list[Chunk]]]
    """Gives the next chunk of each partition."""
    durable: Callable[[int], int]
    """Gives the offset to commit for a partition."""


@dataclass
class Delivery:
    """What an agent receives. Its topic is not fetched again until `handled` is set."""

    chunks: list[Chunk]
    handled: asyncio.Event = field(default_factory=asyncio.Event)


class GroupThread(driver.AIOKafkaConsumerThread):
    """Faust's thread for group membership."""

    logger = logging.getLogger("faust.thread")

    async def on_start(self) -> None:
        await super().on_start()
        consumer = self._ensure_consumer()
        # It would fetch ahead from every partition, at a cost in memory and quota, for nobody.
        consumer._fetcher._fetch_task.cancel()
        self._following = asyncio.create_task(self._follow_the_brokers(consumer._client))

    async def on_thread_stop(self) -> None:
        # aiokafka's stop lets the cancellation of its own fetch escape.
        with contextlib.suppress(asyncio.CancelledError):
            await super().on_thread_stop()

    async def _follow_the_brokers(self, client: AIOKafkaClient) -> None:
        """Finds added partitions, and brokers whose addresses have changed."""
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_REFRESHES)
            await refresh_metadata(client)


class ChunkConsumer(driver.Consumer):
    """Fetches chunks for the partitions that the group assigns to this worker."""

    app: ChunkApp
    logger = logging.getLogger("faust.consumer")
    _last_commit: dict[TopicPartition, int] | None = None

    def _new_consumer_thread(self) -> GroupThread:
        return GroupThread(self, loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, fetcher: Any) -> None:
        consumer = self._thread._ensure_consumer()
        # Inside a fetch context, aiokafka does not take a consumer that is never polled for dead.
        with self.app.failures(), consumer._subscription.fetch_context():
            while not (self.should_stop or fetcher.should_stop):
                # A topic that is behind is read without a pause; the other once a round.
                next_round = self.loop.time() + SECONDS_BETWEEN_POLLS
                behind = list(self.app.feeds)
                while behind and self.loop.time() < next_round:
                    behind = list(compress(behind, await asyncio.gather(*map(self._deliver, behind))))
                await asyncio.sleep(next_round - self.loop.time())

    async def _deliver(self, topic: str) -> bool:
        """Hand the next chunks to the agent and wait for it. Those that a rebalance drops are fetched again.

        Returns whether there is more to fetch at once.
        """
        generation = self.app.consumer_generation_id
        if not (partitions := self.app.assigned(topic)):
            return False
        chunks = await self.app.feeds[topic].fetch(sorted(partitions))
        if self.app.rebalancing or generation != self.app.consumer_generation_id:
            return False
        if not (news := [chunk for chunk in chunks if chunk.has_news]):
            return False
        delivery, tp = Delivery(news), TP(topic, news[0].partition)
        value = cast(bytes, delivery)
        await self.callback(
            Message(*tp, news[0].start, 0, 0, None, None, value, None, 0, 0, tp, generation_id=generation)
        )
        while not delivery.handled.is_set() and self.flow_active and generation == self.app.consumer_generation_id:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(delivery.handled.wait(), 1)
        return not all(chunk.caught_up for chunk in chunks)

    async def commit(self, *arguments: Any, **options: Any) -> bool:
        if self.app.rebalancing or self.app.should_stop:
            return False
        offsets = {TopicPartition(*tp): self.app.feeds[tp.topic].durable(tp.partition) for tp in self.assignment()}

        async def send() -> None:
            with contextlib.suppress(errors.KafkaError, TimeoutError):
                await asyncio.wait_for(self._thread._ensure_consumer().commit(offsets), 2)
                self._last_commit = offsets

        if offsets != self._last_commit:
            await self._thread.call_thread(send)
        return True

    async def perform_seek(self) -> None:
        """Each fetch names its own offset."""

    async def verify_all_partitions_active(self) -> None:
        """Faust would judge by the reads of its own consumer."""


class ChunkTransport(driver.Transport):
    """Faust's aiokafka transport, with our consumer."""

    Consumer = ChunkConsumer


class ChunkApp(faust.App):
    """A Faust application on that transport."""

    logger = logging.getLogger("faust.app")  # silenced with the rest of Faust

    class BootStrategy(faust.app.BootStrategy):
        enable_kafka_producer = False

    def __init__(self, name: str, connection: Connection, folder: Path, session_timeout: float) -> None:
        super().__init__(
            name,
            broker=[f"kafka://{server}" for server in connection.servers],
            broker_credentials=_credentials(connection),
            broker_client_id="voxfit",
            broker_session_timeout=session_timeout,
            broker_heartbeat_interval=min(session_timeout / 4, 1),
            broker_request_timeout=session_timeout + 70,
            broker_commit_interval=SECONDS_BETWEEN_COMMITS,
            env={},  # or variables such as APP_VERSION and BROKER_URL would overrule these settings
            datadir=folder,
            tabledir=folder,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        self.feeds: dict[str, Feed] = {}
        self._failure: Exception | None = None

    def chunks_of(self, topic: str, feed: Feed) -> faust.TopicT:
        """A channel of `Delivery`s, for an agent."""
        self.feeds[topic] = feed
        return self.topic(topic, acks=False, schema=_Unparsed())

    @contextlib.contextmanager
    def handling(self, delivery: Delivery) -> Iterator[list[Chunk]]:
        """An agent works on its chunks inside this block."""
        with self.failures():
            yield delivery.chunks
            delivery.handled.set()

    def assigned(self, topic: str) -> set[int] | None:
        """This worker's partitions of a topic, or None while the group is not settled."""
        if self.rebalancing or not self.rebalancing_count:
            return None
        return {tp.partition for tp in self.consumer.assignment() if tp.topic == topic}

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        """Keep an error for `check`. Faust would log it, with any query that it quotes, and go on."""
        try:
            yield
        except Exception as error:
            self._failure = self._failure or error

    def check(self) -> None:
        """Raise whatever has stopped an agent, Faust or the membership of the group."""
        if failure := self._failure or self.crash_reason:
            raise failure
        consumer = cast(ChunkConsumer, self.consumer)._thread._consumer
        try:
            if consumer and consumer._coordinator:
                consumer._coordinator.check_errors()
        except errors.GroupAuthorizationFailedError:
            raise VoxfitError(f"Kafka refuses the consumer group {self.conf.id}. Check its ACLs.") from None
        except errors.KafkaError as error:
            raise VoxfitError(f"Cannot stay in the consumer group {self.conf.id}: {error}") from None

    def _new_transport(self) -> Any:
        return ChunkTransport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """Faust stores nothing."""


class _Unparsed(faust.Schema):
    def loads_value(self, app: Any, message: Any, **options: Any) -> Any:
        return message.value


def _credentials(connection: Connection) -> Any:
    context = connection.tls_context()
    if connection.uses_tokens:
        tokens = connection.client_options()["sasl_oauth_token_provider"]
        return OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    if connection.sasl_username is None:
        return context and faust.SSLCredentials(context)
    return faust.SASLCredentials(
        username=connection.sasl_username,
        password=connection.sasl_password,
        ssl_context=context,
        mechanism=connection.sasl_mechanism,
    )
