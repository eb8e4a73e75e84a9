"""publish, worker, results, status and build --brokers. A worker is timed from its start to the last day's result."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl

import voxfit
from benchmarks.kafka_registry import DAYS, FORMS, registry, send_framed
from benchmarks.kafka_rig import Rig
from benchmarks.logs import converted, made, scan, synthetic
from benchmarks.measure import VOXFIT, Case, run
from deploy.local_kafka import LocalKafka, missing_programs
from voxfit_streams.kafka.runtime.admin import administer

EVENTS, SMALL = 1_000_000, 8000


def _long_queries(path: Path, log: Path) -> None:
    joined = pl.col("cookie", "timestamp").first(), pl.col("query").str.join(" ")
    groups = scan(log).with_row_index().group_by(pl.col("index") // 100, maintain_order=True)
    groups.agg(*joined).drop("index").sink_csv(path, separator="\t")


def _one_cookie(path: Path, log: Path) -> None:
    scan(log).with_columns(cookie=pl.lit("0123456789abcdef")).sink_csv(path, separator="\t")


def _shuffled(path: Path, log: Path) -> None:
    scan(log).collect().sample(fraction=1, shuffle=True, seed=0).write_csv(path, separator="\t")


def cases() -> Iterator[Case]:
    if missing_programs():
        return
    with tempfile.TemporaryDirectory() as name, LocalKafka(Path(name) / "kafka") as kafka:
        new_rig = partial(Rig, kafka, Path(name))
        _work(_publish(new_rig, synthetic(SMALL)), "--order", 3)  # compiles
        yield from _plain_messages(new_rig)
        yield from _registry_forms(new_rig, Path(name))


def _plain_messages(new_rig: Callable[[], Rig]) -> Iterator[Case]:
    large, huge = synthetic(EVENTS), synthetic(8 * EVENTS)
    inputs = {
        "large": (large, 4),
        "small": (synthetic(SMALL), 4),
        "Cyrillic": (converted(large, "cyrillic"), 4),
        "long queries": (made(f"{large.stem}.kafka-long-queries.tsv", _long_queries, synthetic(3 * EVENTS)), 4),
        "one huge cookie": (made(f"{large.stem}.kafka-one-cookie.tsv", _one_cookie, large), 4),
        "32 partitions": (large, 32),
    }
    for name, (log, partitions) in inputs.items():
        publish = partial(_publish, new_rig, log, "--partitions", partitions)
        yield _case("publish", "command", name, log, publish)
        yield _case("worker", "command", name, log, partial(_work, topic := publish()))
        if name in ("large", "small"):
            yield _case("publish", "Python", name, log, partial(_publish_from_python, new_rig, log))
            yield _case("worker", "Python", name, log, partial(_work_from_python, topic))
            yield _case("worker", "command", f"--order 3, {name}", log, count := partial(_work, topic, "--order", 3))
            yield from _fetching(count(), name, log)
    shuffled = made(f"{huge.stem}.kafka-shuffled.tsv", _shuffled, huge)
    yield _case("publish", "command", "8 times as large, shuffled", shuffled, partial(_publish, new_rig, shuffled))


def _fetching(study: Rig, name: str, log: Path) -> Iterator[Case]:
    group = {"brokers": study.kafka.address, "app_id": study.app_id}
    jobs = {"build --brokers": voxfit.build, "results": voxfit.kafka.results, "status": voxfit.kafka.status}
    for feature, job in jobs.items():
        out = {} if feature == "status" else {"out": study.folder / f"{job.__name__}-{name}"}
        flags = [*study.group, *(f"--out={folder}" for folder in out.values())]
        yield _case(feature, "command", name, log, partial(run, *VOXFIT, job.__name__, *flags))
        yield _case(feature, "Python", name, log, partial(job, **group, **out))


def _registry_forms(new_rig: Callable[[], Rig], folder: Path) -> Iterator[Case]:
    with registry(folder) as address:
        for form, (name, events) in product(FORMS, {"large": EVENTS, "small": SMALL}.items()):
            send_framed(topic := new_rig(), form, events)
            work = partial(_work, topic, "--schema-registry", address)
            yield _case("worker", "command", f"{form}, {name}", synthetic(events), work)


def _case(feature: str, interface: str, name: str, log: Path, job: Callable[[], object]) -> Case:
    """The unit is a megabyte of the same events as TSV."""
    return Case(feature, interface, name, log.stat().st_size / 1e6, "MB", job)


def _publish(new_rig: Callable[[], Rig], log: Path, *options: object) -> Rig:
    (rig := new_rig()).publish(log, "--close", *options)
    return rig


def _publish_from_python(new_rig: Callable[[], Rig], log: Path) -> None:
    rig = new_rig()
    voxfit.kafka.publish(log, brokers=rig.kafka.address, topic=rig.topic, close=True)


def _work(topic: Rig, *options: object) -> Rig:
    with topic.another_study() as rig:
        rig.start("worker", "--session-timeout", 60, *options)
        _finish(rig)
    return rig


def _work_from_python(topic: Rig) -> None:
    with topic.another_study() as rig:
        keywords = {"brokers": rig.kafka.address, "topic": rig.topic, "app_id": rig.app_id, "http": "127.0.0.1:0"}
        keywords |= {"state": str(rig.folder / "worker"), "secret_file": str(rig.folder / "secret")}
        rig.launch("worker", ["-c", f"import voxfit; voxfit.kafka.worker(**{keywords})"], [sys.executable])
        _finish(rig)


def _finish(rig: Rig) -> None:
    """Waiting by the results topic's size takes no CPU time worth counting."""
    with administer(rig.connection) as admin:
        rig.wait(lambda: admin.ends(rig.topics.results).get(0, 0) >= DAYS)
