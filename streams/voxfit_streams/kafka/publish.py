"""A recorded log into a topic, in time order."""

import asyncio
import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice, repeat

import numpy as np
import polars as pl
from aiokafka import AIOKafkaProducer, errors

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.days import day_date
from voxfit_streams.cleaning.options import NO_CLEANING, Cleaning
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.crews.parallel import ordered_map
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.marker import marker
from voxfit_streams.kafka.protocol.topics import DAY_MS, check_name
from voxfit_streams.kafka.runtime.admin import MAX_VALUE_BYTES, administer
from voxfit_streams.kafka.runtime.sorting import TimeSorter
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.columns import series_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.sources import Logs

MESSAGES_A_ROUND = 4000
"""Each partition gets this many in turn, so that all advance in event time together."""
MAX_MESSAGES_A_ROUND = 100_000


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
    cleaning: Cleaning = NO_CLEANING,
    partitions: int = 4,
    close: bool = False,
    progress: Progress = silent,
) -> Published:
    """Nothing is sent until the whole log has been read."""
    check_name("--topic", topic)
    if partitions < 1:
        raise UsageError("--partitions must be at least 1.")
    reader = CleanReader(logs, options or LogOptions(), cleaning)
    with administer(connection) as admin:
        admin.partitions(topic)  # a wrong address or login is found before a long read
    with TimeSorter() as sorter:
        days, events = set[int](), 0
        for frame in filter(len, ordered_map(_frame, reader.batches(progress))):
            sorter.add(frame.drop("day"))
            days, events = days | set(frame["day"].unique()), events + int(frame["count"].sum())
        reader.warn_of_rejected_rows()
        if not events:
            raise VoxfitError("The log holds no query events, so there is nothing to publish.")
        with administer(connection) as admin:
            if admin.create(topic, partitions, {"cleanup.policy": "delete", "retention.ms": 7 * DAY_MS}):
                logging.getLogger(__name__).info("Created topic %s with %d partitions.", topic, partitions)
            partitions, max_bytes = admin.partitions(topic), admin.max_value_bytes(topic)
        rounds = _rounds(sorter.in_order(), partitions, max_bytes, events, progress)
        try:
            sent = asyncio.run(_send(rounds, connection, topic, partitions, max_bytes))
        except errors.KafkaError as error:
            raise VoxfitError(
                f"Kafka did not take the log ({type(error).__name__}). Topic {topic} may hold a part of it, "
                "which would count twice: publish to a new topic, or only the rest."
            ) from None
    if close:
        close_day(day_date(max(days)), connection, topic)
    return Published(topic, partitions, sent, day_date(min(days)), day_date(max(days)), close)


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
    counts = np.ones(len(events), np.int64) if events.weights is None else events.weights.astype(np.int64)
    texts = {"cookie": series_of(events.cookies), "query": series_of(events.queries)}
    return pl.DataFrame({**texts, "time": batch.micros, "day": events.days, "count": counts})


def _rounds(
    frames: Iterable[pl.DataFrame], partitions: int, max_bytes: int, events: int, progress: Progress
) -> Iterator[list[bytes]]:
    """A row that stands for several queries is sent as that many messages."""
    size, done = min(MESSAGES_A_ROUND * partitions, MAX_MESSAGES_A_ROUND), 0
    for frame in frames:
        for rows in frame.iter_slices(size):
            messages = _messages(rows, max_bytes)
            each = chain.from_iterable(
                map(repeat, messages["message"].to_list(), messages["count"].to_list(), strict=True)
            )
            while some := list(islice(each, size)):
                progress("Publishing", done := done + len(some), events)
                yield some


def _messages(rows: pl.DataFrame, max_bytes: int) -> pl.DataFrame:
    timestamp = pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ").alias("timestamp")
    messages = rows.select("count", message=pl.struct("cookie", timestamp, "query").struct.json_encode())
    fits = messages["message"].str.len_bytes() <= max_bytes
    if not fits.all():
        logging.getLogger(__name__).warning("Left out %d events that are too large for Kafka.", (~fits).sum())
    return messages.filter(fits).cast({"message": pl.Binary})


async def _send(
    rounds: Iterable[list[bytes]], connection: Connection, topic: str, partitions: int, max_bytes: int = MAX_VALUE_BYTES
) -> int:
    """Deal each round out to the partitions. Returns how many messages Kafka has acknowledged."""
    options = {"enable_idempotence": True, "max_batch_size": max_bytes // 2}
    sent, earlier = 0, list[asyncio.Future[object]]()
    async with AIOKafkaProducer(**connection.client_options(), **options) as producer:
        await producer.partitions_for(topic)
        for messages in rounds:
            in_flight = [
                await producer.send_batch(batch, topic, partition=partition)
                for partition in range(partitions)
                for batch in _batches(producer, messages[(partition - sent) % partitions :: partitions])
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
