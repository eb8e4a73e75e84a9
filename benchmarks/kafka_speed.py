"""A worker's whole job, against a loop that only reads the topic and against a count in Quix Streams.

Example: python -m benchmarks.kafka_speed --events 20000000
"""

import argparse
import os
import signal
import sys
import tempfile
from datetime import date
from pathlib import Path

from benchmarks.kafka_rig import Rig
from benchmarks.logs import synthetic
from benchmarks.measure import VOXFIT, Usage, run
from deploy.local_kafka import LocalKafka

PEERS = Path(__file__).with_name("peers")
DAYS, LAST_DAY = 8, date(2011, 10, 11)


def size_of(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern))


def work(rig: Rig, log: Path) -> tuple[Usage, float, float]:
    """Publish a log and let one worker finish it: publishing's usage, and the worker's CPU-seconds and peak MB."""
    published = run(*VOXFIT, "publish", log, "--brokers", rig.kafka.address, "--topic", rig.topic, "--close")
    rig.start("worker")
    run(*VOXFIT, "results", *rig.group, "--wait-for", LAST_DAY, "--timeout", 3600)
    worker = rig.workers.pop("worker")
    worker.send_signal(signal.SIGTERM)
    _, worker.returncode, used = os.wait4(worker.pid, 0)
    return published, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def peer_rate(script: str, rig: Rig, events: int) -> float:
    read, cpu_seconds = run(sys.executable, PEERS / script, rig.kafka.address, rig.topic, events).output.split()
    return int(read) / float(cpu_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=20_000_000)
    parser.add_argument("--quix-events", type=int, default=200_000, help="Quix Streams counts only the first so many")
    options = parser.parse_args()
    events = options.events // DAYS * DAYS
    with tempfile.TemporaryDirectory() as name, LocalKafka(Path(name) / "kafka") as kafka:
        with Rig(kafka, Path(name)) as compiling:
            work(compiling, synthetic(8000))
        with Rig(kafka, Path(name)) as rig:
            published, cpu_seconds, peak_mb = work(rig, synthetic(events))
            status = rig.wait_for_day(LAST_DAY)
            assert (status.events, status.late) == (events, 0), status
            read = peer_rate("kafka_read.py", rig, events)
            quix = peer_rate("kafka_quix.py", rig, min(events, options.quix_events))
            state = size_of(rig.folder / "worker" / rig.app_id, "*/*")
            changelog = size_of(kafka.folder / "data", f"{rig.topics.changelog}-*/*.log")
    rate = events / cpu_seconds
    print(f"{events:,} events over {DAYS} days in 4 partitions")
    print(f"publish                {events / published.seconds:>10,.0f} events a second (target: 200,000); {published}")
    print(f"confluent-kafka, read  {read:>10,.0f} events per CPU-second")
    print(f"Quix Streams, count    {quix:>10,.0f} events per CPU-second")
    print(f"worker, whole process  {rate:>10,.0f} events per CPU-second ({cpu_seconds:.1f} CPU-s)")
    print(f"  {rate / read:.2f} of the bare read (target: 0.33), {rate / quix:.0f}x Quix Streams (target: 10)")
    print(f"  peak memory {peak_mb:,.0f} MB (target: 1,500)")
    print(f"  state folder {state / 1e6:,.0f} MB at the end; {changelog / events:.1f} changelog bytes written an event")


if __name__ == "__main__":
    main()
