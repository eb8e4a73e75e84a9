"""Avro files."""

import io
import itertools
import json
import sys
from datetime import date, datetime
from uuid import UUID

import fastavro
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.streams.logs.test_partitions import EVENTS, expected, read
from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.formats import avro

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
    ("double", st.floats(allow_nan=False)),
    (INSTANT, st.integers(-(10**13), 10**14)),
    ({"type": "long", "logicalType": "local-timestamp-micros"}, st.integers(0, 10**16)),
    ({"type": "int", "logicalType": "date"}, st.integers(0, 10**5)),
]


@st.composite
def plain_records(draw, names, depth=2):
    """A schema, and a strategy for its records."""
    fields, values = [], {}
    for name in "abc"[: draw(st.integers(1, 3))]:
        kind, value = draw(
            plain_records(names, depth - 1) if depth and draw(st.booleans()) else st.sampled_from(VALUES)
        )
        if draw(st.booleans()):
            kind, value = draw(st.permutations(["null", kind])), st.none() | value
        fields.append({"name": name, "type": kind})
        values[name] = value
    return {"type": "record", "name": f"R{next(names)}", "fields": fields}, st.fixed_dictionaries(values)


def with_times(record):
    """The two libraries spell a time differently."""
    is_time = {name: isinstance(value, str) and len(value) > len("2024-03-01") for name, value in record.items()}
    return {name: datetime.fromisoformat(value) if is_time[name] else value for name, value in record.items()}


@settings(max_examples=100)
@given(st.data())
def test_polars_reads_a_plain_schema_as_fastavro_does(data):
    schema, records = data.draw(plain_records(itertools.count()))
    file = io.BytesIO()
    fastavro.writer(file, schema, data.draw(st.lists(records, min_size=1, max_size=5)), sync_interval=20)
    quick = avro._lines_by_polars(file.getvalue())
    plain = avro.AvroAsJson(file)._lines(fastavro.reader(io.BytesIO(file.getvalue())))
    assert avro._is_plain(schema) and quick
    quick, plain = ([json.loads(line, object_hook=with_times) for line in text.splitlines()] for text in (quick, plain))
    assert quick == plain
