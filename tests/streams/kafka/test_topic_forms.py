"""Topics as people have them: behind a Schema Registry, timed by their records, and guarded by tokens."""

import asyncio
import base64
import io
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import fastavro
import pytest
from aiokafka import AIOKafkaProducer
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

from tests.streams.kafka.oracle import seconds
from tests.streams.kafka.simulation import traffic
from tests.streams.kafka.test_production import day, encoded

USER = {"type": "record", "name": "shop.User", "fields": [{"name": "user_id", "type": ["null", "string"]}]}
SEARCH = {
    "type": "record",
    "name": "Search",
    "fields": [
        {"name": "who", "type": "shop.User"},
        {"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "query", "type": "string"},
    ],
}
USER_PROTO = """
name: "user.proto" syntax: "proto3"
message_type { name: "User" field { name: "user_id" number: 1 type: TYPE_STRING } }
"""
SEARCH_PROTO = """
name: "search.proto" syntax: "proto3" dependency: ["user.proto", "google/protobuf/timestamp.proto"]
message_type { name: "Other" }
message_type { name: "Outer" nested_type {
    name: "Search"
    field { name: "who" number: 1 type_name: ".User" }
    field { name: "ts" number: 2 type_name: ".google.protobuf.Timestamp" }
    field { name: "query" number: 3 type: TYPE_STRING }
} }
"""


@contextmanager
def serving(answer):
    """A web server whose `answer(path, parameters, login)` gives the status and the JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, login = urlsplit(self.path), self.headers.get("Authorization", "").removeprefix("Basic ")
            form = url.query or self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, body = answer(url.path, parse_qs(form), base64.b64decode(login).decode())
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_avro_protobuf_and_json_in_one_topic_through_an_outage_of_the_registry(rig, voxfit):
    protos = [text_format.Parse(text, descriptor_pb2.FileDescriptorProto()) for text in (USER_PROTO, SEARCH_PROTO)]
    user_proto, search_proto = (base64.b64encode(proto.SerializeToString()).decode() for proto in protos)
    schemas = {
        "/schemas/ids/1": {
            "schema": json.dumps(SEARCH),
            "references": [{"name": "shop.User", "subject": "avro", "version": 1}],
        },
        "/subjects/avro/versions/1": {"schema": json.dumps(USER)},
        "/schemas/ids/2": {
            "schemaType": "PROTOBUF",
            "schema": search_proto,
            "references": [{"name": "user.proto", "subject": "proto", "version": 1}],
        },
        "/subjects/proto/versions/1": {"schemaType": "PROTOBUF", "schema": user_proto},
        "/schemas/ids/3": {"schemaType": "JSON", "schema": "{}"},
    }
    outage = [503] * 2

    def registry(path, parameters, login):
        if login != "me:planted/password" or (outage and path.endswith("3")):
            return (outage.pop() if "planted/" in login else 401), {"error_code": 0, "message": ""}
        if path not in schemas:
            return 404, {"error_code": 40403, "message": "Schema not found"}
        is_text = schemas[path].get("schemaType") == "PROTOBUF" and parameters.get("format") != ["serialized"]
        return 200, {"id": 1, "version": 1, "subject": "s", **schemas[path]} | (
            {"schema": "syntax = ..."} if is_text else {}
        )

    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for proto in protos:
        pool.Add(proto)
    search = message_factory.GetMessageClass(pool.FindMessageTypeByName("Outer.Search"))
    avro = fastavro.parse_schema([USER, SEARCH])

    def framed(schema_id, e):
        fields = {"who": {"user_id": e["cookie"]}, "ts": int(seconds(e)) * 1000, "query": e["query"]}
        if schema_id == 1:
            fastavro.schemaless_writer(written := io.BytesIO(), avro, ("Search", fields))
            body = written.getvalue()[1:]  # without the union's choice
        elif schema_id == 2:
            body = bytes([4, 2, 0]) + search(**fields | {"ts": {"seconds": int(seconds(e))}}).SerializeToString()
        else:
            body = json.dumps(fields).encode()
        return schema_id.to_bytes(5) + body

    events = traffic(range(2), 900)
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(encoded(events)))
    rig.create_topic(2)
    rig.send([framed(n % 3 + 1, e) for n, e in enumerate(events)])
    assert "give --schema-registry" in voxfit(*rig.worker_arguments("worker")).err
    rig.send([framed(1, events[0])[:9], framed(9, events[0]), b"\0"])
    rig.close(day(1))
    with serving(registry) as address:
        assert (
            "--schema-registry-login"
            in voxfit(*rig.worker_arguments("worker", "--schema-registry", f"http://{address}")).err
        )
        rig.start("worker", "--schema-registry", f"http://me:planted%2Fpassword@{address}")
        assert rig.compare_with_replay(log, day(0), day(1), 7) == 7
    assert rig.status.rejected_by_reason == {"undecodable": 3}
    assert "Waiting for the Schema Registry" in rig.log("worker")
    assert "planted" not in rig.log("worker") + repr(rig.ledger)


def test_the_records_own_times(rig):
    events = traffic(range(2), 500)
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(encoded(events)))
    rig.create_topic(1, {"retention.ms": -1})

    async def send():
        async with AIOKafkaProducer(bootstrap_servers=rig.kafka.address, compression_type="lz4") as producer:
            for e in events:
                for value in encoded([{"cookie": e["cookie"], "query": e["query"]}, {"page": "/"}]):
                    await producer.send(rig.topic, value, timestamp_ms=int(seconds(e) * 1000))

    asyncio.run(send())
    rig.close(day(1))
    rig.start("worker", "--time-field", "@record")
    assert rig.compare_with_replay(log, day(0), day(1), 7) == 7
    assert [400 < day.without_query < 600 for day in rig.ledger.traffic.days.values()] == [True, True]


def unsigned_token(seconds_valid):
    parts = ({"alg": "none"}, {"sub": "bearer", "iat": time.time() - 100, "exp": time.time() + seconds_valid})
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


def test_oauth_tokens_from_a_server_and_from_a_file(rig, voxfit, secure_listener, monkeypatch):
    granted = []

    def issuer(path, parameters, login):
        if (login, parameters) != ("client:planted", {"grant_type": ["client_credentials"], "scope": ["kafka"]}):
            return 401, {"error": "invalid_client"}
        granted.append(unsigned_token(3))
        return 200, {"access_token": granted[-1], "token_type": "Bearer", "expires_in": 1}

    secure, file = secure_listener, rig.folder / "token"
    tls = ["--tls-ca", secure.certificate, "--tls-cert", secure.certificate, "--tls-key", secure.key]
    rig.create_topic(1)
    rig.send(encoded(traffic([0], 100)))
    rig.close(day(0))
    rig.group[1] = f"127.0.0.1:{secure.port}"
    with serving(issuer) as address:
        login = [*tls, "--sasl-token-url", f"http://{address}", "--sasl-scope", "kafka", "--sasl-username", "client"]
        assert "invalid_client" in voxfit("status", *rig.group, *login, "--sasl-password", "wrong").err
        rig.start("worker", *login, "--sasl-password", "planted", "--sasl-extensions", "logicalCluster=lkc-1")
        rig.wait_for_day(day(0))
        assert rig.end("worker") == 0
    assert len(granted) > 1 and "planted" not in rig.log("worker")
    file.write_text(unsigned_token(600) + "\n")
    assert voxfit("status", *rig.group, *tls, "--sasl-token-file", file, "--json").json["events"] == 100
    file.write_text(unsigned_token(-50))
    monkeypatch.setattr("voxfit_streams.kafka.runtime.admin.CONNECT_MS", 2000)
    assert "refuses the login" in voxfit("status", *rig.group, *tls, "--sasl-token-file", file).err
