"""Real workers on a real broker, the faults to do to them, and the comparison with replay. Tests use it too."""

import asyncio
import io
import json
import re
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Self
from urllib.request import ProxyHandler, build_opener

import polars as pl
from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient, TopicPartition
from kafka.protocol.admin import AlterClientQuotasRequest

from benchmarks.measure import VOXFIT, Usage, run
from deploy.local_kafka import LocalKafka
from voxfit.cli.main import main
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.topics import Topics
from voxfit_streams.kafka.publish import close_day
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.status import Status, read_ledger
from voxfit_streams.logs.synthetic import make_days

SESSION_SECONDS = 2
PATIENCE_SECONDS = 240


def write_log(path: Path, events_a_day: int, days: int, seed: int = 0) -> list[bytes]:
    """Write a synthetic log as JSON Lines, and return its lines."""
    pl.concat(make_days(events_a_day, days, seed=seed)).write_ndjson(path)
    return path.read_bytes().splitlines()


def day_of(message: bytes) -> date:
    return date.fromisoformat(json.loads(message)["timestamp"][:10])


class Rig:
    """A topic and a group of workers, with their files in `folder`."""

    def __init__(self, kafka: LocalKafka, folder: Path, *options: object) -> None:
        self.kafka, self.folder, self.options = kafka, folder, options
        self.app_id = f"study-{uuid.uuid4().hex[:8]}"
        self.topic, self.topics = f"queries-{self.app_id}", Topics(self.app_id)
        self.group = ["--brokers", kafka.address, "--app-id", self.app_id]
        self.workers: dict[str, subprocess.Popen] = {}
        self.partitions = 0

    @property
    def connection(self) -> Connection:
        return Connection(brokers=self.kafka.address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for name in list(self.workers):
            self.end(name, signal.SIGKILL)

    def create_topic(self, partitions: int, config: dict[str, object] | None = None) -> None:
        with administer(self.connection) as admin:
            admin.create(self.topic, partitions, config or {})
        self.partitions = partitions

    def send(self, messages: Sequence[bytes | None], partition: int | None = None, **options: object) -> None:
        """Deal messages out to the partitions, or send them all to one."""

        async def send() -> None:
            async with AIOKafkaProducer(
                bootstrap_servers=self.connection.servers, enable_idempotence=True, **options
            ) as to:
                sent = []
                for place, message in enumerate(messages):
                    target = place % self.partitions if partition is None else partition
                    sent.append(await to.send(self.topic, message, None if message else b"key", target))
                await asyncio.gather(*sent)

        asyncio.run(send())

    def publish(self, log: Path, *options: object) -> Usage:
        return run(*VOXFIT, "publish", log, "--brokers", self.kafka.address, "--topic", self.topic, *options)

    def another_study(self) -> Rig:
        """Of the same topic."""
        other = Rig(self.kafka, self.folder)
        other.topic = self.topic
        return other

    def close(self, day: date) -> None:
        close_day(day, self.connection, self.topic)

    def set_quota(self, bytes_a_second: int | None) -> None:
        """Limit what voxfit's clients may fetch, or lift the limit."""
        kind = AlterClientQuotasRequest.EntryData
        change = kind.OpData(key="consumer_byte_rate", value=float(bytes_a_second or 0), remove=not bytes_a_second)
        entry = kind(entity=[kind.EntityData(entity_type="client-id", entity_name="voxfit")], ops=[change])
        # kafka-python has no method for this request, and Kafka's own tool takes seconds to start.
        with KafkaAdminClient(bootstrap_servers=self.connection.servers) as admin:
            answer = admin._manager.run(admin._manager.send, AlterClientQuotasRequest(entries=[entry]))
        assert not answer.entries[0].error_code, answer

    def worker_arguments(self, name: str, *options: object) -> list[str]:
        files = ["--state", self.folder / name, "--secret-file", self.folder / "secret"]
        timing = [
            "--http",
            "127.0.0.1:0",
            *["--session-timeout", SESSION_SECONDS] * ("--session-timeout" not in options),
        ]
        return list(map(str, ["worker", *self.group, "--topic", self.topic, *files, *timing, *self.options, *options]))

    def start(self, name: str, *options: object) -> None:
        self.launch(name, self.worker_arguments(name, *options))

    def launch(self, name: str, arguments: list[str], program: Sequence[str] = VOXFIT) -> None:
        if (path := self.folder / f"{name}.log").exists():
            path.rename(path.with_stem(f"{name}-{uuid.uuid4().hex}"))
        with path.open("w") as log:
            self.workers[name] = subprocess.Popen([*program, *arguments], stdout=log, stderr=log)

    def end(self, name: str, how: signal.Signals = signal.SIGTERM) -> int:
        worker = self.workers.pop(name)
        worker.send_signal(how)
        return worker.wait(PATIENCE_SECONDS)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def http_address(self, name: str) -> str:
        return re.findall(r"http://[\w.:]+", self.log(name))[-1]

    def get(self, name: str, path: str) -> str:
        return build_opener(ProxyHandler({})).open(self.http_address(name) + path).read().decode()

    def remove_events(self, partition: int, before: int) -> None:
        """As retention would."""
        with KafkaAdminClient(bootstrap_servers=self.kafka.address) as admin:
            admin.delete_records({TopicPartition(self.topic, partition): before})

    def wait(self, condition: Callable[[], object]) -> None:
        """Wait for something, during which no worker may exit."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline or any(worker.poll() is not None for worker in self.workers.values()):
                raise AssertionError("".join(f"\n{name}: {self.log(name)[-2000:]}" for name in self.workers))
            time.sleep(0.2)

    def wait_until_joined(self, name: str) -> None:
        self.wait(lambda: "Reading" in self.log(name))

    def wait_for_status(self, condition: Callable[[Status], object]) -> Status:
        with administer(self.connection) as admin:

            def holds() -> object:
                self.ledger = ledger = read_ledger(admin, self.topics)
                self.status = ledger and Status.of(ledger, admin.ends(self.topic), admin.members(self.app_id))
                return self.status and condition(self.status)

            self.wait(holds)
        return self.status

    def wait_for_day(self, day: date) -> Status:
        return self.wait_for_status(lambda status: (status.last_result or date.min) >= day)

    def compare_with_replay(
        self, log: Path, first: date, last: date, window: int, *options: object, ignoring: str = ""
    ) -> int:
        """Assert that every row and every vocabulary is replay's, and return the number of rows."""
        self.wait_for_day(last)
        days = [first + timedelta(place) for place in range((last - first).days)]
        windows = [f"--train={max(first, day - timedelta(window - 1))}..{day}" for day in days]
        tests = f"--test={first + timedelta(1)}..{last}"
        replayed = _rows("replay", log, *windows, tests, *options, "--out", self.folder / "replay")
        expected = {key: row for key, row in replayed.items() if key[1] == key[0] + timedelta(1)}
        streamed = _rows("results", *self.group, "--out", self.folder / "results")
        assert streamed.keys() == expected.keys()
        assert not [key for key, row in streamed.items() if row | {ignoring: 0} != expected[key] | {ignoring: 0}]
        return len(expected)


def _rows(*arguments: object) -> dict[tuple[date, date, int], dict]:
    """A command's results by last training day, test day and threshold, with vocabularies in place of their paths."""
    with redirect_stdout(printed := io.StringIO()), suppress(SystemExit):
        main([*map(str, arguments), "--json"])
    rows = {}
    for row in json.loads(printed.getvalue())["results"]:
        row["vocabulary_file"] = row["vocabulary_file"] and Path(row["vocabulary_file"]).read_bytes()
        # Replay is told each window, so only the workers know that a study's first ones are short.
        assert all("short of days" in reason for reason in row.pop("reasons")), row
        del row["complete"]
        if row["train_end"]:
            rows[date.fromisoformat(row["train_end"]), date.fromisoformat(row["test_day"]), row["threshold"]] = row
    return rows
