"""Synthetic events as Avro, Protobuf or JSON behind a Schema Registry, which is a folder of three schemas."""

import base64
import io
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import fastavro
import msgspec
import polars as pl
from confluent_kafka import Producer
from google.protobuf import descriptor_pb2, message_factory, text_format, timestamp_pb2

from benchmarks.kafka_rig import Rig
from voxfit_streams.logs.synthetic import make_days

FORMS = ("Avro", "Protobuf", "JSON Schema")
"""In the order of their schemas' ids, from 1 on."""
DAYS, LAST_DAY, PARTITIONS = 8, date(2011, 10, 11), 4
AVRO = {
    "type": "record",
    "name": "Search",
    "fields": [
        {"name": "cookie", "type": ["null", "string"]},
        {"name": "timestamp", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "query", "type": "string"},
    ],
}
PROTOBUF = text_format.Parse(
    """
    name: "search.proto" syntax: "proto3" dependency: "google/protobuf/timestamp.proto"
    message_type {
        name: "Search"
        field { name: "cookie" number: 1 type: TYPE_STRING }
        field { name: "timestamp" number: 2 type_name: ".google.protobuf.Timestamp" }
        field { name: "query" number: 3 type: TYPE_STRING }
    }
    """,
    descriptor_pb2.FileDescriptorProto(),
)
SCHEMAS = [
    {"schema": json.dumps(AVRO)},
    {"schemaType": "PROTOBUF", "schema": base64.b64encode(PROTOBUF.SerializeToString()).decode()},
    {"schemaType": "JSON", "schema": "{}"},
]


def send_framed(rig: Rig, form: str, events: int) -> None:
    """Fill the rig's topic, and close its last day."""
    rig.create_topic(PARTITIONS)
    producer = Producer({"bootstrap.servers": rig.kafka.address, "linger.ms": 50})
    encode = encoder(form)
    for day in make_days(events // DAYS, DAYS):
        day = day.with_columns(pl.col("timestamp").str.to_datetime(time_zone="UTC").dt.epoch("ms"))
        for rows in day.iter_slices(40_000):
            for place, row in enumerate(rows.iter_rows(named=True)):
                producer.produce(rig.topic, encode(row), partition=place % PARTITIONS)
            producer.flush()
    rig.close(LAST_DAY)


@contextmanager
def registry(folder: Path) -> Iterator[str]:
    """Yields its address."""
    (folder / "schemas/ids").mkdir(parents=True)
    for number, schema in enumerate(SCHEMAS, 1):
        (folder / f"schemas/ids/{number}").write_text(json.dumps(schema))
    with HTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


@cache
def encoder(form: str) -> Callable[[dict], bytes]:
    """From an event, whose time is in milliseconds, to a whole message."""
    times = descriptor_pb2.FileDescriptorProto.FromString(timestamp_pb2.DESCRIPTOR.serialized_pb)
    schema, search = fastavro.parse_schema(AVRO), message_factory.GetMessages([times, PROTOBUF])["Search"]

    def avro(row: dict) -> bytes:
        fastavro.schemaless_writer(body := io.BytesIO(), schema, row)
        return body.getvalue()

    def protobuf(row: dict) -> bytes:
        time = {"seconds": row["timestamp"] // 1000, "nanos": row["timestamp"] % 1000 * 1_000_000}
        return b"\0" + search(**row | {"timestamp": time}).SerializeToString()

    number = FORMS.index(form)
    header, body = (number + 1).to_bytes(5), (avro, protobuf, msgspec.json.encode)[number]
    return lambda row: header + body(row)
