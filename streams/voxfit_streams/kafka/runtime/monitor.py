"""/metrics, /healthz and /readyz. A thread of their own answers while the worker computes."""

import logging
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import prometheus_client
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.protocol.clock import SECONDS_A_DAY
from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.protocol.standing import Status

DEFAULT_ADDRESS = "127.0.0.1:6066"
SECONDS_UNTIL_STUCK = 600
SECONDS_BETWEEN_STATUSES = 1


class Monitor(Collector):
    """What the worker last said of itself."""

    def __init__(self, state: Path) -> None:
        self.ready = False
        self._state = state
        self._status: Status | None = None
        self._heard_at = self._status_at = time.monotonic()
        self._registry = prometheus_client.CollectorRegistry()
        self._registry.register(self)
        prometheus_client.ProcessCollector(registry=self._registry)

    def report(self, member: Member, ready: bool) -> None:
        self.ready, self._heard_at = ready, time.monotonic()
        if not self._status or self._heard_at - self._status_at >= SECONDS_BETWEEN_STATUSES:
            ledger = member.journal.ledger
            self._status, self._status_at = Status.of(ledger, member.ends), self._heard_at
            self._zone = ledger.revisions.latest.clock.zone

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("voxfit_ready", "1 while this worker is in its group and reaches Kafka.", self.ready)
        yield GaugeMetricFamily("voxfit_state_bytes", "The size of this worker's state.", _size_of(self._state))
        if not (status := self._status):
            return
        yield CounterMetricFamily("voxfit_events", "Events counted by the group.", status.events)
        yield CounterMetricFamily("voxfit_empty_events", "Messages without a query.", status.empty)
        yield CounterMetricFamily("voxfit_late_events", "Events whose day had closed.", status.late)
        rejected = CounterMetricFamily("voxfit_rejected_events", "Messages that were not used.", labels=["reason"])
        for reason, count in status.rejected_by_reason.items():
            rejected.add_metric([reason], count)
        lag = GaugeMetricFamily("voxfit_lag", "Source offsets not counted yet.", labels=["partition"])
        for partition in status.partitions:
            lag.add_metric([str(partition.partition)], partition.lag)
        yield from (rejected, lag)
        yield GaugeMetricFamily("voxfit_open_days", "Days that still take events.", len(status.open_days))
        yield GaugeMetricFamily("voxfit_closing_days", "Closed days without a result yet.", len(status.closing_days))
        began = [datetime.combine(day, datetime.min.time(), self._zone).timestamp() for day in status.open_days[:1]]
        age = max(time.time() - began[0], 0) if began else 0
        yield GaugeMetricFamily("voxfit_oldest_open_day_age_seconds", "Since the oldest open day began.", age)
        if status.last_result:
            midnight = day_number(status.last_result) * SECONDS_A_DAY
            yield GaugeMetricFamily(
                "voxfit_last_result_day_seconds", "The newest result's day, as 00:00 UTC.", midnight
            )
            yield GaugeMetricFamily("voxfit_complete", "1 if the newest vocabulary is complete.", not status.reasons)

    def reply(self, path: str) -> tuple[HTTPStatus, bytes]:
        if path == "/metrics":
            return HTTPStatus.OK, prometheus_client.generate_latest(self._registry)
        alive = not self._status or time.monotonic() - self._heard_at < SECONDS_UNTIL_STUCK
        probes = {"/healthz": alive, "/readyz": alive and self.ready}
        if path not in probes:
            status = HTTPStatus.NOT_FOUND
        else:
            status = HTTPStatus.OK if probes[path] else HTTPStatus.SERVICE_UNAVAILABLE
        return status, f"{status.phrase}\n".encode()


def _size_of(folder: Path) -> int:
    size = 0
    for file in folder.glob("*/*"):
        with suppress(FileNotFoundError):  # RocksDB has just compacted it
            size += file.stat().st_size
    return size


@contextmanager
def serve(address: str, state: Path) -> Iterator[Monitor]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise UsageError(f"--http must be HOST:PORT, such as {DEFAULT_ADDRESS}.")
    monitor = Monitor(state)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = monitor.reply(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            """Probes would fill the log."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host.strip("[]"), int(port)), Handler)
    except OSError as error:
        if address != DEFAULT_ADDRESS:
            raise VoxfitError(f"Cannot listen on {address}: {error.strerror}. Give another --http.") from error
        server = Server((host, 0), Handler)  # another worker on this machine has the usual port
    logging.getLogger(__name__).info("Serving /metrics, /healthz and /readyz on http://%s:%d", host, server.server_port)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield monitor
        finally:
            server.shutdown()
