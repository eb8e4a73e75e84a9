"""A recorded log into a topic, in time order."""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl
from aiokafka import AIOKafkaProducer, errors

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.days import day_date
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.marker import marker
from voxfit_streams.kafka.protocol.topics import DAY_MS, check_name
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.columns import series_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader
from voxfit_streams.logs.sources import Logs

MAX_MESSAGE_BYTES = 1_000_000
MESSAGES_A_ROUND = 4000
"""Each partition gets this many in turn, so that all advance in event time together."""


@dataclass(frozen=True)
class Published:
    """What was sent."""

    topic: str
    partitions: int
    events: int
    first_day: date | None
    """None if only markers were sent."""
    last_day: date
    closed: bool


def publish_logs(
    logs: Logs,
    connection: Connection,
    topic: str,
    options: LogOptions | None = None,
    *,
    partitions: int = 4,
    close: bool = False,
    progress: Progress = silent,
) -> Published:
    """Nothing is sent until the whole log has been read. It is sorted in memory, so that no query reaches a disk."""
    check_name("--topic", topic)
    if partitions < 1:
        raise UsageError("--partitions must be at least 1.")
    reader = LogReader(logs, options or LogOptions())
    with administer(connection) as admin:
        admin.partitions(topic)  # a wrong address or login is found before a long read
        frames = [frame for frame in reader.read(_frame, progress) if len(frame)]
        reader.warn_of_rejected_rows()
        if not frames:
            raise VoxfitError("The log holds no query events, so there is nothing to publish.")
        if admin.create(topic, partitions, {"cleanup.policy": "delete", "retention.ms": 7 * DAY_MS}):
            logging.getLogger(__name__).info("Created topic %s with %d partitions.", topic, partitions)
        partitions = admin.partitions(topic)
    events = pl.concat(frames)
    frames.clear()
    if not events["time"].is_sorted():
        events = events.sort("time", maintain_order=True)
    first, last = day_date(events["day"][0]), day_date(events["day"][-1])
    rounds = _rounds(events, partitions, progress)
    try:
        sent = asyncio.run(_send(rounds, connection, topic, partitions))
    except errors.KafkaError as error:
        raise VoxfitError(
            f"Kafka did not take the log ({type(error).__name__}). Topic {topic} may hold a part of it, "
            "which would count twice: publish to a new topic, or only the rest."
        ) from None
    if close:
        close_day(last, connection, topic)
    return Published(topic, partitions, sent, first, last, close)


def close_day(day: date, connection: Connection, topic: str) -> Published:
    """Tell the workers that no partition will get more events for this day or an earlier one."""
    with administer(connection) as admin:
        partitions = admin.partitions(topic)
    if not partitions:
        raise VoxfitError(f"There is no topic {topic}.")
    try:
        asyncio.run(_send([[marker(day)] * partitions], connection, topic, partitions))
    except errors.KafkaError as error:
        raise VoxfitError(f"Kafka did not take the markers that close {day} ({type(error).__name__}).") from None
    return Published(topic, partitions, 0, None, day, True)


def _frame(batch: Batch) -> pl.DataFrame:
    events = batch.events
    columns = {"cookie": series_of(events.cookies), "query": series_of(events.queries)}
    return pl.DataFrame({**columns, "time": batch.micros, "day": events.days})


def _messages(events: pl.DataFrame) -> pl.Series:
    timestamp = pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ").alias("timestamp")
    messages = events.select(pl.struct("cookie", timestamp, "query").struct.json_encode()).to_series()
    fits = messages.str.len_bytes() <= MAX_MESSAGE_BYTES
    if not fits.all():
        logging.getLogger(__name__).warning("Left out %d events that are too large for Kafka.", (~fits).sum())
    return messages.filter(fits).cast(pl.Binary)


def _rounds(events: pl.DataFrame, partitions: int, progress: Progress) -> Iterator[list[bytes]]:
    size = MESSAGES_A_ROUND * partitions
    for start in range(0, len(events), size):
        progress("Publishing", start, len(events))
        yield _messages(events.slice(start, size)).to_list()


async def _send(rounds: Iterable[list[bytes]], connection: Connection, topic: str, partitions: int) -> int:
    """Deal each round out to the partitions. Returns how many messages Kafka has acknowledged."""
    options = {"enable_idempotence": True, "max_batch_size": 1 << 19}
    sent, earlier = 0, list[asyncio.Future[object]]()
    async with AIOKafkaProducer(**connection.client_options(), **options) as producer:
        await producer.partitions_for(topic)
        for messages in rounds:
            in_flight = [
                await producer.send_batch(batch, topic, partition=partition)
                for partition in range(partitions)
                for batch in _batches(producer, messages[partition::partitions])
            ]
            await asyncio.gather(*earlier)
            sent, earlier = sent + len(messages), in_flight
        await asyncio.gather(*earlier)
    return sent


def _batches(producer: AIOKafkaProducer, messages: list[bytes]) -> Iterator[object]:
    # With the events' own times on the records, retention would delete an old log at once.
    batch, now = producer.create_batch(), int(time.time() * 1000)
    for message in messages:
        while batch.append(timestamp=now, key=None, value=message) is None:
            yield batch
            batch = producer.create_batch()
    if messages:
        yield batch
