"""A worker's whole job, against a bare read of the topic and against counts in Kafka Streams and Quix Streams.

Example: python -m benchmarks.kafka_speed --events 20000000
"""

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.kafka_registry import DAYS, LAST_DAY, registry, send_framed
from benchmarks.kafka_rig import Rig
from benchmarks.logs import synthetic
from benchmarks.measure import VOXFIT, run
from deploy.local_kafka import LocalKafka, jars

PEERS = Path(__file__).with_name("peers")


def size_of(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern))


def work(rig: Rig, events: int, *options: object) -> tuple[float, float]:
    """Let one worker finish the topic: its events per CPU-second, and its peak MB."""
    rig.start("worker", "--session-timeout", 60, *options)
    run(*VOXFIT, "results", *rig.group, "--wait-for", LAST_DAY, "--timeout", 3600)
    worker = rig.workers.pop("worker")
    worker.send_signal(signal.SIGTERM)
    _, worker.returncode, used = os.wait4(worker.pid, 0)
    status = rig.wait_for_day(LAST_DAY)
    assert (status.events, status.late) == (events, 0), status
    return events / (used.ru_utime + used.ru_stime), used.ru_maxrss / 1024


def peer_rate(*command: object) -> float:
    read, cpu_seconds = run(*command).output.split()
    return int(read) / float(cpu_seconds)


def kafka_streams_rate(rig: Rig, events: int) -> float:
    source, path = PEERS / "kafka_streams", f"{jars(PEERS / 'kafka_streams' / 'pom.xml')}/*{os.pathsep}{rig.folder}"
    run("javac", "-cp", path, "-d", rig.folder, source / "WordCount.java")
    java = ["java", "-Xmx3g", "-XX:+UseSerialGC", "-cp", path, "WordCount"]
    return peer_rate(*java, rig.kafka.address, rig.topic, events, rig.folder / "streams")


def avro_rate(rig: Rig, events: int) -> float:
    send_framed(rig, "Avro", events)
    with registry(rig.folder) as address:
        return work(rig, events, "--schema-registry", address)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--avro-events", type=int, default=4_000_000)
    parser.add_argument("--quix-events", type=int, default=200_000, help="Quix Streams counts only the first so many")
    options = parser.parse_args()
    events = options.events // DAYS * DAYS

    def show(name: str, rate: float, note: str = "") -> None:
        print(f"{name:<24}{rate:>10,.0f} events per CPU-second{note and '; '}{note}", flush=True)

    with tempfile.TemporaryDirectory() as name, LocalKafka(Path(name) / "kafka") as kafka:
        with Rig(kafka, Path(name)) as compiling:
            compiling.publish(synthetic(8000), "--close")
            work(compiling, 8000, "--order", 3)
        with Rig(kafka, Path(name)) as rig:
            published = rig.publish(synthetic(events), "--close")
            print(f"{events:,} events over {DAYS} days in 4 partitions, published in {published}")
            words, peak_mb = work(rig, events)
            state = size_of(rig.folder / "worker" / rig.app_id, "*/*") / 1e6
            written = size_of(kafka.folder / "data", f"{rig.topics.changelog}-*/*.log") / events
        show(
            "worker, words", words, f"{peak_mb:,.0f} MB; state {state:,.0f} MB; {written:.1f} changelog bytes an event"
        )
        with rig.another_study() as other:
            phrases, peak_mb = work(other, events, "--order", 3)
            written = size_of(kafka.folder / "data", f"{other.topics.changelog}-*/*.log") / events
        note = (
            f"{phrases / words:.2f} of words (target: 0.33); {peak_mb:,.0f} MB; {written:.1f} changelog bytes an event"
        )
        show("worker, phrases", phrases, note)
        with Rig(kafka, Path(name)) as other:
            show("worker, Avro", avro_rate(other, options.avro_events // DAYS * DAYS), "target: 100,000")
        arguments = (kafka.address, rig.topic)
        read = peer_rate(sys.executable, PEERS / "kafka_read.py", *arguments, events)
        show("confluent-kafka, read", read, f"the worker has {words / read:.2f} of it (target: 0.5)")
        streams = kafka_streams_rate(rig, events)
        show("Kafka Streams, count", streams, f"the worker has {words / streams:.1f}x (target: 2)")
        quix = peer_rate(sys.executable, PEERS / "kafka_quix.py", *arguments, min(events, options.quix_events))
        show("Quix Streams, count", quix, f"the worker has {words / quix:.0f}x")


if __name__ == "__main__":
    main()
