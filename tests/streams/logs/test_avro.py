"""Avro files."""

import io
import itertools
import json
import re
import sys
from datetime import date, datetime
from types import SimpleNamespace
from uuid import UUID

import fastavro
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.streams.logs.test_partitions import EVENTS, expected, read
from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.formats.avro_schemas import AvroSchema

INSTANT = {"type": "long", "logicalType": "timestamp-millis"}


def write(path, records=EVENTS, codec="null", **types):
    types = {"cookie": ["null", "string"], "timestamp": INSTANT, "query": "string", **types}
    fields = [{"name": name, "type": kind} for name, kind in types.items() if kind]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Search", "fields": fields}, records, codec, sync_interval=500)
    return path


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_codecs(tmp_path, codec):
    assert read(write(tmp_path / "log", codec=codec), encoding="cp1252") == expected()


@pytest.mark.parametrize(
    ("kind", "time", "day"),
    [
        (INSTANT, 1709247600_000, date(2024, 3, 1)),
        ("long", 1709247600, date(2024, 3, 1)),
        ({"type": "long", "logicalType": "timestamp-nanos"}, 1709247600 * 10**9, date(2024, 3, 1)),
        ({"type": "long", "logicalType": "local-timestamp-micros"}, datetime(2024, 2, 29, 23), date(2024, 2, 29)),
        ({"type": "int", "logicalType": "date"}, date(2024, 2, 29), date(2024, 2, 29)),
    ],
)
def test_instants_move_with_the_zone_and_wall_clocks_do_not(tmp_path, kind, time, day):
    log = write(tmp_path / "log", [{"cookie": "a", "timestamp": time, "query": "x"}], timestamp=kind)
    assert read(log, timezone="Asia/Tokyo") == [(day, "a", "x")]


def test_maps_bytes_and_the_day_of_a_partition(tmp_path):
    (folder := tmp_path / "dt=2024-02-29").mkdir()
    who, types = UUID(int=2**127), {"timestamp": None, "query": None, "cookie": "bytes", "blob": "bytes"}
    record = {"cookie": who.bytes, "blob": b"\xff\0", "score": float("inf"), "properties": {"q": 'café\n"b"'.encode()}}
    write(folder / "0.avro", [record], **types, score="double", properties={"type": "map", "values": "bytes"})
    assert read(tmp_path) == [(date(2024, 2, 29), str(who), 'café\n"b"')]


def test_the_chosen_fields_are_read_after_the_first_rows_too(tmp_path, monkeypatch):
    monkeypatch.setattr("voxfit_streams.logs.text_file.HEAD_BYTES", 1000)
    monkeypatch.setattr("voxfit_streams.logs.formats.avro.BYTES_AT_ONCE", 1)
    records = [event | {"more": {"Q": event["query"]}, "tags": ["a"], "kept": 1} for event in EVENTS * 20]
    kinds = {"more": {"type": "map", "values": "string"}, "tags": {"type": "array", "items": "string"}, "kept": "int"}
    log = write(tmp_path / "log", records, query=None, **kinds)
    assert read(log, query_field="more.q", where="KEPT = 1") == expected(EVENTS * 20)


def test_a_query_that_is_no_text_costs_its_row(tmp_path):
    log = write(tmp_path / "log")
    log.write_bytes(log.read_bytes().replace(b"shoes", b"sho\xffs", 1))
    assert read(log) == expected(EVENTS[1:])


def test_a_truncated_file(tmp_path):
    log = write(tmp_path / "log")
    log.write_bytes(log.read_bytes()[:-30])
    with pytest.raises(VoxfitError, match="Avro file is truncated"):
        read(log)


def test_a_file_without_records(tmp_path):
    assert read(write(tmp_path / "log", [])) == []


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(VoxfitError, match=r"pip install 'voxfit\[avro\]'"):
        read(write(tmp_path / "log"))


VALUES = [
    ("string", st.text(max_size=3)),
    ({"type": "string", "avro.java.string": "String"}, st.text(max_size=3)),
    ("boolean", st.booleans()),
    ("long", st.integers(-(2**63), 2**63 - 1)),
    ("double", st.floats()),
    (INSTANT, st.integers(-(10**13), 10**14)),
    ({"type": "long", "logicalType": "local-timestamp-micros"}, st.integers(0, 10**16)),
    ({"type": "int", "logicalType": "date"}, st.integers(0, 10**5)),
    ("float", st.floats(width=32)),
    ("bytes", st.binary(max_size=2) | st.binary(min_size=16, max_size=16)),
    ({"type": "fixed", "name": "F", "size": 1}, st.binary(min_size=1, max_size=1)),
    ({"type": "enum", "name": "E", "symbols": ["A", "B"]}, st.sampled_from("AB")),
    ({"type": "string", "logicalType": "uuid"}, st.uuids()),
    ({"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}, st.decimals(-99, 99, places=2).map(abs)),
]


@st.composite
def kinds(draw, names, depth, shapes=("value", "value", "record", "array", "map", "nullable")):
    """A schema, and a strategy for its values."""
    if (shape := draw(st.sampled_from(shapes)) if depth else "value") == "value":
        kind, value = draw(st.sampled_from(VALUES))
        return kind | {"name": f"N{next(names)}"} if "name" in kind else kind, value
    if shape == "record":
        fields = {name: draw(kinds(names, depth - 1)) for name in ["key", "value", "c"][: draw(st.integers(1, 3))]}
        schema = [{"name": name, "type": kind} for name, (kind, _) in fields.items()]
        values = st.fixed_dictionaries({name: value for name, (_, value) in fields.items()})
        return {"type": "record", "name": f"N{next(names)}", "fields": schema}, values
    if shape == "nullable":
        kind, value = draw(kinds(names, depth, shapes[:-1]))
        return draw(st.permutations(["null", kind])), st.none() | value
    kind, value = draw(kinds(names, depth - 1))
    if shape == "array":
        return {"type": "array", "items": kind}, st.lists(value, max_size=2)
    return {"type": "map", "values": kind}, st.dictionaries(st.text(max_size=2), value, max_size=2)


def values_in(lines):
    """The two libraries spell a time differently."""

    def with_times(text):
        return datetime.fromisoformat(text[0][1:-1]).isoformat().join('""')

    return [json.loads(re.sub(r'"\d{4}-\d\d-\d\d[ T].*?"', with_times, line.decode("latin1"))) for line in lines]


def encoded(schema, record):
    fastavro.schemaless_writer(body := io.BytesIO(), schema, record)
    return body.getvalue()


@settings(max_examples=150)
@given(st.data())
def test_polars_reads_a_schema_as_fastavro_does(data):
    schema, records = data.draw(kinds(itertools.count(), 4, ["record"]))
    bodies = [encoded(schema, record) for record in data.draw(st.lists(records, min_size=1, max_size=4))]
    avro = AvroSchema(fastavro.parse_schema(schema))
    plain = [avro.line(io.BytesIO(body)) for body in bodies]
    assert values_in(avro.lines_of_messages(bodies).splitlines()) == values_in(plain)
    block = SimpleNamespace(num_records=len(bodies), bytes_=io.BytesIO(b"".join(bodies)))
    last = schema["fields"][-1]["name"]
    assert values_in(avro.lines_of_blocks([block], {last}).splitlines()) == [
        {last: row[last]} for row in values_in(plain)
    ]


def record(name, **types):
    return {"type": "record", "name": name, "fields": [{"name": field, "type": kind} for field, kind in types.items()]}


def test_a_type_that_is_used_twice_is_read_quickly_and_one_that_holds_itself_slowly(tmp_path):
    twice = record("Search", a=record("shop.Who", id="string"), b=["null", "shop.Who"], c="null")
    body = encoded(twice, {"a": {"id": "x"}, "b": {"id": "y"}, "c": None})
    assert AvroSchema(fastavro.parse_schema(twice)).lines_of_messages([body]) == b'{"a":{"id":"x"},"b":{"id":"y"}}\n'
    assert read(write(tmp_path / "log", before=["null", "Search"], any=["null", "long", "string"])) == expected()


def test_lists_whose_blocks_state_their_size_in_bytes():
    schema = record("Search", sizes={"type": "array", "items": "long"}, last="long")
    avro, body = AvroSchema(fastavro.parse_schema(schema)), bytes([3, 4, 2, 4, 0, 14])
    assert avro.lines_of_messages([body]) == b'{"sizes":[1,2],"last":7}\n'
    assert avro.lines_of_blocks([SimpleNamespace(num_records=1, bytes_=io.BytesIO(body))], {"last"}) == b'{"last":7}\n'
