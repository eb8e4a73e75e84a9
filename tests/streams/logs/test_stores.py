"""Logs on a real S3 server, SeaweedFS. Every test has made-up keys and an endpoint on loopback."""

import gzip
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest
from deltalake import write_deltalake
from distributed import LocalCluster
from obstore.store import S3Store

import voxfit
from tests.streams.logs import test_avro
from tests.streams.logs.test_delta import KEPT, ROWS, actions, delete_by_vector
from tests.streams.logs.test_partitions import EVENTS, WRITERS, by_day, expected, figures, read, write
from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.sources import PIECE_BYTES
from voxfit_streams.logs.stores import bucket
from voxfit_streams.logs.synthetic import make_days

KEY, SECRET = "planted-key", "planted-secret"
HOST = "127.0.0.1"


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def client(port):
    settings = {"access_key_id": KEY, "secret_access_key": SECRET, "region": "us-east-1"}
    return S3Store("logs", endpoint=f"http://{HOST}:{port}", client_options={"allow_http": True}, **settings)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its port. The first upload makes the bucket."""
    if not shutil.which("weed"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("a real S3 server needs SeaweedFS")
    folder = tmp_path_factory.mktemp("s3")
    admin = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [admin]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    command = [
        *f"weed server -s3 -ip={HOST} -ip.bind={HOST} -s3.ip.bind={HOST} -master.telemetry=false".split(),
        *["-dir=.", "-s3.config=s3.json", "-s3.port.iceberg=0", "-volume.minFreeSpace=0", "-master.raftHashicorp"],
        *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "output").read_text()
            with suppress(ConnectionError), socket.create_connection((HOST, ports[0])):
                break
            time.sleep(0.1)
        client(ports[0]).put("README", b"Logs for tests.")
        yield ports[0]
    finally:
        process.kill()
        process.wait()


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    """Until a test starts the server, the endpoint is a closed port."""
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{free_ports(1)[0]}")


@pytest.fixture
def upload(environment, server, tmp_path, monkeypatch):
    """Copies the test's folder to the store, and returns its address."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{server}")

    def copy():
        store = client(server)
        for file in filter(os.path.isfile, tmp_path.rglob("*")):
            store.put(file.relative_to(tmp_path.parent).as_posix(), file.read_bytes())
        return f"s3://logs/{tmp_path.name}"

    return copy


@pytest.fixture
def relay(upload, server, monkeypatch):
    """Stands before the server. Its `fault` is given each request, and may answer "busy" or "cut"."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if (fault := front.fault(self)) == "busy":
                return self.send_error(503)
            connection = HTTPConnection(HOST, server)
            connection.request(self.command, self.path, headers=dict(self.headers))
            answer = connection.getresponse()
            body = answer.read()
            connection.close()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                if header[0].lower() != "transfer-encoding":
                    self.send_header(*header)
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as front:
        threading.Thread(target=front.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{HOST}:{front.server_port}")
        yield front
        front.shutdown()


@pytest.mark.parametrize("kind", WRITERS)
def test_folders_patterns_and_files(tmp_path, upload, kind):
    write(tmp_path, lambda event: f"shop=é b%2F+c/{by_day(event)}", kind, "timestamp", EVENTS[:24])
    (tmp_path / "_SUCCESS").write_text("no log")
    address = upload()
    assert read(address, where="shop = 'é b/+c'") == read([f"{address}/", f"{address}/**/*"]) == expected(EVENTS[:24])
    assert read(f"{address}/*/dt=2024-02-2[01]/part-?.{kind}") == expected(EVENTS[:16])
    assert read(f"{address}/shop=é b%2F+c/dt=2024-02-20/part-0.{kind}") == expected(EVENTS[:8])


def test_the_command_line_gives_the_figures_of_the_local_files(tmp_path, upload, voxfit):
    for name in ("log.csv", "log.csv.gz"):
        with (gzip.open if name.endswith("gz") else open)(tmp_path / name, "wb") as file:
            file.write(pl.DataFrame(EVENTS * 300).write_csv().encode())
    found = voxfit("replay", upload(), "--json", "--out", tmp_path / "out")
    assert found.json["results"] == voxfit("replay", tmp_path, "--json", "--out", tmp_path / "out").json["results"]
    assert f"s3://logs/{tmp_path.name}/log.csv.gz is a copy" in found.err
    assert "planted" not in found.err + (tmp_path / "out" / "report.html").read_text()
    assert read(upload()) == expected(EVENTS * 300)  # now with that output beside it


def test_avro_and_delta(tmp_path, upload):
    test_avro.write(tmp_path / "log.avro")
    write_deltalake(table := tmp_path / "a table", ROWS, partition_by=["shop"])
    delete_by_vector(table, *actions(table, "add"), range(3, len(EVENTS), 7))
    address = upload()
    assert read(f"{address}/log.avro") == expected()
    assert read(f"{address}/a table") == read(f"{address}/**/*.parquet") == expected(KEPT)


def test_files_that_no_window_needs_are_not_fetched(tmp_path, upload, relay):
    write(tmp_path, by_day, without="timestamp")
    address, fetched = upload(), set()
    relay.fault = lambda request: fetched.update([request.path] if "Range" in request.headers else [])
    assert figures(address, time_field="dt", cookie_field="cookie") == (figures(pl.DataFrame(EVENTS))[0], 8 * 4)
    assert len(fetched) == 4


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_failed_and_broken_off_requests_are_made_again(tmp_path, upload, relay, kind):
    write(tmp_path, lambda event: "all", kind, events=EVENTS * 30)
    seen = []

    def fault(request):
        seen.append(request)
        return {1: "busy", 2: "cut" if "Range" in request.headers else None}.get(len(seen) % 5)

    relay.fault = fault
    assert read(upload()) == expected(EVENTS * 30)


def test_a_file_that_is_replaced_while_it_is_read(tmp_path, upload, relay, server):
    write(tmp_path, lambda event: "all")

    def replace(request):
        if "Range" in request.headers:
            client(server).put(f"{tmp_path.name}/all/part-0.csv", b"other" * 10_000)

    relay.fault = replace
    with pytest.raises(VoxfitError, match="replaced while it was read"):
        read(upload())


def test_a_file_of_a_table_is_missing(tmp_path, upload):
    write_deltalake(tmp_path, ROWS)
    next(tmp_path.glob("*.parquet")).unlink()
    with pytest.raises(VoxfitError, match=r"parquet: (no such file|the store did not deliver)"):
        read(upload())


@pytest.mark.parametrize("address", ["s3://logs/none", "s3://logs/none/*.csv", "s3://none/log.csv"])
def test_nothing_at_the_address(upload, address):
    with pytest.raises(VoxfitError, match="no such file or folder"):
        read(address)


def test_a_wrong_key(upload, monkeypatch, voxfit):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "planted-mistake")
    refused = voxfit("replay", "s3://logs/any")
    assert refused.status == 1
    assert "denied access" in refused.err
    assert "planted" not in refused.err


def test_a_store_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(bucket, "RETRIES", 1)
    with pytest.raises(VoxfitError, match=r"^s3://logs/any: the store could not be reached"):
        read("s3://logs/any")


@pytest.mark.parametrize("address", ["s3://a:planted/x@logs/a", "s3://logs/a?token=planted", "hdfs://planted/a"])
def test_an_address_that_is_refused_is_not_repeated(address):
    with pytest.raises(VoxfitError, match="address") as error:
        read(address)
    assert "planted" not in str(error.value)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    with pytest.raises(VoxfitError, match=r"pip install 'voxfit\[cloud\]'"):
        read("s3://logs/any")


def test_a_cluster_reads_pieces_of_files_in_a_store(tmp_path, upload):
    table = pl.concat(make_days(220_000, 3))
    table.write_csv(tmp_path / "large.csv")
    write_deltalake(tmp_path / "table", table.head(50_000).with_columns(cookie="d" + pl.col("cookie")))
    assert (tmp_path / "large.csv").stat().st_size > PIECE_BYTES
    address, options = upload(), {"host": HOST, "dashboard_address": f"{HOST}:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        there = voxfit.replay(address, scheduler=cluster.scheduler_address)
    here = voxfit.replay(tmp_path)
    assert (there.results, there.account.rows) == (here.results, 710_000)
