"""What a quiet live stream costs on a wide topic: CPU, changelog bytes, and the time that `status` takes.

Counting is measured at the stream's own pace, and extrapolated to a day. Closing does not depend on the pace, so it is
measured on a whole day's events, which are sent at once.

Example: python -m benchmarks.kafka_live --seconds 600
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
from aiokafka import AIOKafkaProducer

from benchmarks.kafka_rig import Rig, write_log
from benchmarks.logs import made
from benchmarks.measure import VOXFIT, run
from deploy.local_kafka import LocalKafka
from voxfit_streams.kafka.protocol.journal import BYTES_BETWEEN_SNAPSHOTS
from voxfit_streams.kafka.protocol.log import Record
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.broker import connect
from voxfit_streams.logs.synthetic import make_days

PARTITIONS, SHARDS, EVENTS_A_SECOND = 120, 64, 100
WARM_UP_SECONDS, SECONDS_TO_SWEEP, DAY_SECONDS = 90, 10, 86_400
TOMBSTONE_BYTES = 150
"""At most: a row's key, in a record batch of its own."""


async def feed(rig: Rig, events: Iterator[dict], seconds: int) -> None:
    """Each event goes alone to a random partition, which is the dearest way."""
    async with AIOKafkaProducer(bootstrap_servers=rig.kafka.address) as producer:
        start = time.monotonic()
        for sent in range(seconds * EVENTS_A_SECOND):
            await asyncio.sleep(start + sent / EVENTS_A_SECOND - time.monotonic())
            message = json.dumps(next(events) | {"timestamp": datetime.now(UTC).isoformat()}).encode()
            await producer.send(rig.topic, message, partition=random.randrange(PARTITIONS))


def used(rig: Rig) -> list[float]:
    """CPU-seconds, events counted, and the bytes of the changelog and the ledger."""
    metrics = dict(re.findall(r"^(\w+) (.*)", rig.get("worker", "/metrics"), re.MULTILINE))
    sizes = [
        sum(file.stat().st_size for file in (rig.kafka.folder / "data").glob(f"{topic}-*/*.log"))
        for topic in (rig.topics.changelog, rig.topics.ledger)
    ]
    return [float(metrics["process_cpu_seconds_total"]), float(metrics["voxfit_events_total"]), *sizes]


async def fill_ledger(rig: Rig, entries: list[bytes]) -> None:
    """Repeat its blocks up to the size at which a snapshot would replace them."""
    repeats = BYTES_BETWEEN_SNAPSHOTS // sum(map(len, entries))
    async with connect(rig.connection) as broker:
        await broker.append(rig.topics.ledger, [Record(0, None, entry) for entry in entries * repeats])


def closing_a_day(rig: Rig) -> list[float]:
    """What `used` grows by while a whole day closes. The day before it gives a vocabulary to score it by."""
    log, last_day = made("kafka-two-live-days.parquet", _write_two_days), date(2011, 10, 5)
    rig.publish(log, "--partitions", PARTITIONS)
    rig.start("worker", "--shards", SHARDS, "--session-timeout", 60)
    rig.wait_for_status(lambda status: status.last_result and not status.lag)
    before = used(rig)
    rig.close(last_day)
    rig.wait_for_day(last_day)
    time.sleep(SECONDS_TO_SWEEP)
    return [after - first for after, first in zip(used(rig), before, strict=True)]


def _write_two_days(path: Path) -> None:
    pl.concat(make_days(DAY_SECONDS * EVENTS_A_SECOND, 2)).write_parquet(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    seconds = parser.parse_args().seconds
    with (
        tempfile.TemporaryDirectory() as name,
        LocalKafka(Path(name) / "kafka") as kafka,
        Rig(kafka, Path(name)) as rig,
    ):
        events = map(json.loads, write_log(rig.folder / "log", (WARM_UP_SECONDS + seconds) * EVENTS_A_SECOND, 1))
        rig.create_topic(PARTITIONS)
        rig.start("worker", "--shards", SHARDS, "--session-timeout", 10)
        rig.wait_until_joined("worker")
        asyncio.run(feed(rig, events, WARM_UP_SECONDS))
        before = used(rig)
        asyncio.run(feed(rig, events, seconds))
        cpu, counted, changelog, ledger = (after - first for after, first in zip(used(rig), before, strict=True))
        rig.end("worker")
        with administer(rig.connection) as admin:
            blocks = [value for _, _, value in admin.read(rig.topics.ledger) if b"Counted" in value]
        asyncio.run(fill_ledger(rig, blocks))
        status = run(*VOXFIT, "status", *rig.group)
        with Rig(kafka, Path(name)) as whole_day:
            closing_cpu, _, closing_changelog, closing_ledger = closing_a_day(whole_day)
    to_a_day = DAY_SECONDS * EVENTS_A_SECOND / counted
    # The live blocks' rows are deleted one by one, and are more than the whole day's few blocks have.
    tombstones = len(blocks) * DAY_SECONDS / (WARM_UP_SECONDS + seconds) * SHARDS * TOMBSTONE_BYTES
    counting, closing = changelog * to_a_day / 1e9, (closing_changelog + tombstones) / 1e9
    print(f"{PARTITIONS} partitions, {SHARDS} shards, {EVENTS_A_SECOND} events a second, for {seconds} s")
    print(f"worker     {cpu / seconds:.1%} of a core (target: 5%), and {closing_cpu:.0f} CPU-s to close a day")
    print(f"changelog  {counting + closing:.3f} GB a day (target: 0.3), of which {closing:.3f} to close the day")
    print(f"ledger     {(ledger * to_a_day + closing_ledger) / 1e9:.3f} GB a day")
    print(f"status     {status} on the longest ledger (target: 2 CPU-s)")


if __name__ == "__main__":
    main()
