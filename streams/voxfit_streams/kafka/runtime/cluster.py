"""Requests to the leaders of partitions, and what to do when they fail."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

import aiokafka.client
import kafka.errors
from aiokafka import AIOKafkaClient, TopicPartition, errors
from aiokafka.protocol.metadata import MetadataRequest

from voxfit_models.errors import VoxfitError

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_TRIES = 0.5
TRIES_AFTER_A_REFUSAL = 6
"""A broker that is starting or stopping may briefly give an error that is otherwise final."""
SECONDS_UNTIL_OVERDUE = 30
_ADVICE = {
    "TopicAuthorizationFailedError": "Check the ACLs.",
    "ClusterAuthorizationFailedError": "Check the ACLs.",
    "MessageSizeTooLargeError": "Raise the topic's max.message.bytes.",
    "KafkaStorageError": "A broker's disk is full or has failed.",
    "UnknownTopicOrPartitionError": "The topic is missing.",
}


def never_create_topics() -> None:
    """aiokafka's requests for metadata would make a deleted topic anew, with the cluster's default retention."""
    aiokafka.client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


async def refresh_metadata(client: AIOKafkaClient) -> None:
    """If no known broker answers, their addresses may all have changed, so ask --brokers again."""
    if not await client.force_metadata_update():
        try:
            await client.bootstrap()
        except errors.KafkaError:
            return
        await client.force_metadata_update()


class Cluster:
    """Waits out any failure that may pass, however long it lasts."""

    def __init__(self, client: AIOKafkaClient) -> None:
        self._client = client
        self._overdue_at: dict[object, float] = {}

    @property
    def answers(self) -> bool:
        """False while any request is failing or overdue."""
        return all(time.monotonic() < overdue for overdue in self._overdue_at.values())

    async def partitions(self, topic: str) -> list[int]:
        if self._client.cluster.partitions_for_topic(topic) is None:
            await self._client.add_topic(topic)
        if topic in self._client.cluster.unauthorized_topics:
            raise errors.TopicAuthorizationFailedError
        if not (partitions := self._client.cluster.partitions_for_topic(topic)):
            raise errors.UnknownTopicOrPartitionError
        return sorted(partitions)

    async def ask(self, topic: str, partitions: Iterable[int], request: Callable[[list[int]], Any]) -> list[Any]:
        """Send each leader one request, made from the list of its partitions, and return the responses."""
        await self.partitions(topic)
        by_leader = defaultdict(list)
        for partition in partitions:
            by_leader[self._client.cluster.leader_for_partition(TopicPartition(topic, partition))].append(partition)
        if None in by_leader or -1 in by_leader:
            raise errors.LeaderNotAvailableError
        return await asyncio.gather(*(self._client.send(leader, request(led)) for leader, led in by_leader.items()))

    async def retry[Result](self, topic: str, attempt: Callable[[], Awaitable[Result]]) -> Result:
        request, refusals = object(), 0
        self._overdue_at[request] = time.monotonic() + SECONDS_UNTIL_OVERDUE
        try:
            while True:
                try:
                    return await attempt()
                except (errors.KafkaError, kafka.errors.KafkaError, OSError) as error:
                    name = type(error).__name__
                    refusals = 0 if _may_pass(error) else refusals + 1
                    if refusals >= TRIES_AFTER_A_REFUSAL:
                        advice = _ADVICE.get(name, "See the brokers' logs.")
                        raise VoxfitError(f"Kafka refuses the use of topic {topic} ({name}). {advice}") from None
                    if self.answers:
                        logger.warning("%s", f"Waiting for Kafka: {name} on {topic}. {_ADVICE.get(name, '')}".strip())
                    self._overdue_at[request] = 0
                    await asyncio.sleep(SECONDS_BETWEEN_TRIES)
                    await refresh_metadata(self._client)
        finally:
            del self._overdue_at[request]


def raise_for(code: int) -> None:
    """By kafka-python's table of errors, which is newer than aiokafka's."""
    if code:
        raise kafka.errors.for_code(code)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, errors.BrokerResponseError | kafka.errors.BrokerResponseError):
        return kafka.errors.for_code(error.errno).retriable
    return not isinstance(error, errors.IncompatibleBrokerVersion | errors.UnsupportedCodecError)
