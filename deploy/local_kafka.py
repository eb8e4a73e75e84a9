"""Run a single-node Apache Kafka in KRaft mode on loopback, from its Maven Central jars. Needs Java 25 and Maven.

Example: python deploy/local_kafka.py --port 9092
"""

import argparse
import base64
import contextlib
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import platformdirs

POM = Path(__file__).with_name("pom.xml")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies"
SECONDS_TO_START = 180


def missing_programs() -> list[str]:
    return [program for program in ("java", "mvn") if not shutil.which(program)]


def free_port(wanted: int = 0) -> int:
    with socket.create_server(("127.0.0.1", wanted)) as server:
        return server.getsockname()[1]


def jars(pom: Path = POM) -> Path:
    """The folder of the jars that a POM names, which are downloaded once."""
    folder = platformdirs.user_cache_path("voxfit") / f"kafka-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copy(pom, scratch)
            download = ["mvn", "--quiet", "--batch-mode", COPY_JARS, "-DoutputDirectory=jars"]
            subprocess.run(download, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
            if not folder.is_dir():  # another process may have been quicker
                Path(scratch, "jars").rename(folder)
    return folder


class LocalKafka:
    """A broker whose data and log are in `folder`. `listeners` maps further ports to their security protocols."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        listeners: Mapping[int, str] | None = None,
        properties: Mapping[str, object] | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.address = f"127.0.0.1:{port or free_port()}"
        controller = f"127.0.0.1:{free_port()}"
        others = [f"{protocol}://127.0.0.1:{number}" for number, protocol in (listeners or {}).items()]
        public = ",".join([f"PLAINTEXT://{self.address}", *others])
        self.properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{public},CONTROLLER://{controller}",
            "advertised.listeners": public,
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
            "log.dirs": (self.folder / "data").as_posix(),
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            **(properties or {}),
        }

    def java(self) -> list[str]:
        """The command that runs a class of Kafka's, or a plugin's in `folder`."""
        path = os.pathsep.join([str(jars() / "*"), str(self.folder)])
        return ["java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", path]

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        config, log = self.folder / "server.properties", self.folder / "kafka.log"
        config.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))
        java = self.java()
        with log.open("w") as output:
            if not (self.folder / "data" / "meta.properties").exists():
                formatter = [
                    "kafka.tools.StorageTool",
                    "format",
                    f"--cluster-id={self.cluster_id}",
                    f"--config={config}",
                ]
                subprocess.run([*java, *formatter], stdout=output, stderr=output, check=True)
            self.process = subprocess.Popen([*java, "kafka.Kafka", str(config)], stdout=output, stderr=output)
        deadline = time.monotonic() + SECONDS_TO_START
        while "Kafka Server started" not in (text := log.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start. Its log ends:\n{text[-2000:]}")
            time.sleep(0.1)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--data", type=Path, help="keep the topics in this folder (default: discard them at exit)")
    options = parser.parse_args()
    if missing := missing_programs():
        sys.exit(f"Install Java 25 or later and Maven first: {' and '.join(missing)} not found.")
    try:
        port = free_port(options.port)
    except OSError, OverflowError:
        sys.exit(f"Port {options.port} is in use or not allowed. Choose another with --port.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        contextlib.suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="voxfit-kafka-") as scratch,
        LocalKafka(options.data or Path(scratch), port) as kafka,
    ):
        print(f"Kafka listens on {kafka.address}. Ctrl-C stops it.", flush=True)
        kafka.process.wait()


if __name__ == "__main__":
    main()
