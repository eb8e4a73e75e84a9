"""Width cases for publishing and for a worker, from its start to the last day's result."""

import atexit
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.kafka_rig import Rig
from benchmarks.logs import converted, made, scan, synthetic
from benchmarks.measure import VOXFIT, Case, run
from deploy.local_kafka import LocalKafka, missing_programs

EVENTS, LAST_DAY = 1_000_000, date(2011, 10, 11)


def _long_queries(path: Path, log: Path) -> None:
    joined = pl.col("cookie", "timestamp").first(), pl.col("query").str.join(" ")
    groups = scan(log).with_row_index().group_by(pl.col("index") // 100, maintain_order=True)
    groups.agg(*joined).drop("index").sink_csv(path, separator="\t")


def _one_cookie(path: Path, log: Path) -> None:
    scan(log).with_columns(cookie=pl.lit("0123456789abcdef")).sink_csv(path, separator="\t")


def publish(kafka: LocalKafka, folder: Path, log: Path, partitions: int, topics: list[str]) -> None:
    topics.append(Rig(kafka, folder).topic)
    run(
        *VOXFIT,
        "publish",
        log,
        "--brokers",
        kafka.address,
        "--topic",
        topics[-1],
        "--partitions",
        partitions,
        "--close",
    )


def work(kafka: LocalKafka, folder: Path, topics: list[str]) -> None:
    """A new study of the topic that the case before has published."""
    with Rig(kafka, folder) as rig:
        rig.topic = topics[-1]
        rig.start("worker")
        rig.wait_for_day(LAST_DAY)


def cases() -> Iterator[Case]:
    if missing_programs():
        return
    running = ExitStack()
    atexit.register(running.close)
    folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
    kafka = running.enter_context(LocalKafka(folder / "kafka"))
    large, small = synthetic(EVENTS), synthetic(8000)
    publish(kafka, folder, small, 1, warm_up := [])
    work(kafka, folder, warm_up)
    inputs = {
        "large": (large, 4),
        "small": (small, 4),
        "Cyrillic": (converted(large, "cyrillic"), 4),
        "long queries": (made(f"{large.stem}.kafka-long-queries.tsv", _long_queries, synthetic(3 * EVENTS)), 4),
        "one huge cookie": (made(f"{large.stem}.kafka-one-cookie.tsv", _one_cookie, large), 4),
        "32 partitions": (large, 32),
    }
    for name, (log, partitions) in inputs.items():
        size, topics = log.stat().st_size / 1e6, []
        yield Case("publish", "Kafka", name, size, "MB", partial(publish, kafka, folder, log, partitions, topics))
        yield Case("worker", "Kafka", name, size, "MB", partial(work, kafka, folder, topics))
