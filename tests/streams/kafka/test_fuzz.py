"""Whatever a topic holds, a parser gives a result or a message for the user."""

import asyncio
import contextlib
import json
import struct

import msgspec
import pytest
from google.protobuf import (  # noqa: F401 (they register their types)
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message_factory,
    struct_pb2,
    text_format,
    timestamp_pb2,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import kafka_registry
from tests.streams.kafka.test_formats import LEDGERS, RESULTS
from tests.streams.kafka.test_topic_forms import serving
from tests.streams.kafka.test_wire import RECORDS, build, signed
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.protocol.journal import LedgerReader
from voxfit_streams.kafka.protocol.log import as_bytes
from voxfit_streams.kafka.protocol.outputs import read_result, result_record
from voxfit_streams.kafka.protocol.settings import Settings
from voxfit_streams.kafka.protocol.standing import Status
from voxfit_streams.kafka.runtime.protobuf_json import as_json_values
from voxfit_streams.kafka.runtime.registry import Registry
from voxfit_streams.kafka.runtime.wire import unpack

GONE = object()
OTHER_VALUES = st.sampled_from([GONE, None, True, -1, 0, 3, 0.5, "", "x", [], [1], ["x"], {}, {"x": 1}])


@st.composite
def with_noise(draw, content):
    start = draw(st.integers(0, len(content)))
    return content[:start] + draw(st.binary(max_size=6)) + content[start + draw(st.sampled_from([0, 1, 4, 999])) :]


@st.composite
def with_another_value(draw, record):
    """Valid JSON, with one value at any depth replaced or removed."""
    part = whole = json.loads(record)
    while True:
        key = draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not (part[key] and isinstance(part[key], dict | list) and draw(st.integers(0, 4))):
            break
        part = part[key]
    part[key] = draw(OTHER_VALUES)
    if part[key] is GONE:
        del part[key]
    return json.dumps(whole).encode()


def damaged(record):
    return with_noise(record) | with_another_value(record)


@settings(max_examples=600)
@given(st.sampled_from(list(LEDGERS.values())), st.data())
def test_a_ledger_with_a_damaged_entry(entries, data):
    place, reader = data.draw(st.integers(0, len(entries) - 1)), LedgerReader("ledger")
    with contextlib.suppress(VoxfitError):
        for offset, entry in enumerate([*entries[:place], data.draw(damaged(entries[place])), *entries[place + 1 :]]):
            reader.read(offset, entry)
        assert Status.of(reader.result(), {0: 0}).partitions[0].partition == 0


@settings(max_examples=300)
@given(st.sampled_from(RESULTS).flatmap(damaged))
def test_a_damaged_result_is_refused_or_can_be_written_again(record):
    with contextlib.suppress(VoxfitError):
        result = read_result(record, "results")
        assert read_result(result_record(result).value, "results") == result


@given(RECORDS, st.integers(0, 4), st.sampled_from([0, 8, 12, 21, 23, 57]), st.integers(-(2**31), 2**31 - 1), st.data())
def test_a_record_batch_with_any_number_in_its_header_or_any_noise(records, codec, field, number, data):
    batch = bytearray(whole := build(0, records, codec)[0])
    struct.pack_into(">i", batch, field, number)
    for fetched in (signed(batch), data.draw(with_noise(whole)) + whole):
        with contextlib.suppress(VoxfitError):
            found = unpack(fetched, 0, None, [])
            assert ((found.offsets >= 0) & (found.offsets < found.end)).all()
            assert sum(map(len, as_bytes(found.values))) <= len(found.values.data)


@pytest.fixture(scope="module")
def registry():
    def answer(path, parameters, login):
        schema = dict(enumerate(kafka_registry.SCHEMAS, 1)).get(int(path.rpartition("/")[2]))
        return (200, schema) if schema else (404, {"error_code": 40403, "message": "Schema not found"})

    with serving(answer) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        yield Registry(f"http://{address}", None)


@given(st.sampled_from(kafka_registry.FORMS), st.text(min_size=1).map("q {} q".format), st.data())
def test_a_damaged_message_behind_a_registry_spoils_no_other(registry, form, query, data):
    sound = kafka_registry.encoder(form)({"cookie": "c", "timestamp": 1317729600123, "query": query})
    messages = [sound, data.draw(with_noise(sound)), data.draw(st.binary(max_size=9).map(sound[:5].__add__)), sound]
    batch = Settings.of({"topic": "t"}).parser.parse_spans(asyncio.run(registry.as_json(Texts.of_bytes(messages))))
    events = dict(zip(batch.rows.tolist(), zip(batch.events.queries.strings(), batch.micros, strict=True), strict=True))
    assert len(batch.status) == 4
    assert events[0] == events[3] == (events[0][0], 1317729600123000)
    assert events[0][0].split() == query.split()
    together = as_bytes(asyncio.run(registry.as_json(Texts.of_bytes(messages))))
    assert together == [as_bytes(asyncio.run(registry.as_json(Texts.of_bytes([one]))))[0] for one in messages]


EVERY_KIND_OF_FIELD = """
name: "every.proto" syntax: "proto3" dependency: ["google/protobuf/timestamp.proto", "google/protobuf/struct.proto"]
enum_type { name: "Kind" value { name: "VIEW" number: 0 } value { name: "SEARCH" number: 1 } }
message_type {
    name: "Every"
    field { name: "the_text" number: 1 type: TYPE_STRING }
    field { name: "kind" number: 2 type_name: ".Kind" }
    field { name: "sizes" number: 3 type: TYPE_INT32 label: LABEL_REPEATED }
    field { name: "parts" number: 4 type_name: ".Every" label: LABEL_REPEATED }
    field { name: "pairs" number: 5 type_name: ".Every.PairsEntry" label: LABEL_REPEATED }
    field { name: "time" number: 6 type_name: ".google.protobuf.Timestamp" }
    field { name: "anything" number: 7 type_name: ".google.protobuf.Struct" }
    field { name: "raw" number: 8 type: TYPE_BYTES }
    field { name: "flag" number: 9 type: TYPE_BOOL }
    nested_type {
        name: "PairsEntry" options { map_entry: true }
        field { name: "key" number: 1 type: TYPE_STRING }
        field { name: "value" number: 2 type_name: ".Kind" }
    }
}
"""
FIELDS = st.deferred(
    lambda: st.fixed_dictionaries(
        {},
        optional={
            "the_text": st.text(),
            "kind": st.integers(0, 2),
            "sizes": st.lists(st.integers(-9, 9)),
            "parts": st.lists(FIELDS, max_size=1),
            "pairs": st.dictionaries(st.text(), st.integers(0, 2)),
            "time": st.fixed_dictionaries({"seconds": st.integers(0, 2**32), "nanos": st.sampled_from([0, 1000])}),
            "anything": st.dictionaries(st.text(), st.text() | st.booleans()),
            "raw": st.binary(),
            "flag": st.booleans(),
        },
    )
)


@pytest.fixture(scope="module")
def every_kind():
    pool = descriptor_pool.Default()
    pool.Add(text_format.Parse(EVERY_KIND_OF_FIELD, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Every"))


def with_epoch(fields):
    if isinstance(time := fields.get("time"), str):
        (stamp := timestamp_pb2.Timestamp()).FromJsonString(time)
        return fields | {"time": stamp.ToMicroseconds()}
    return fields


@given(st.lists(FIELDS, max_size=3))
def test_protobuf_gives_the_json_that_its_own_library_gives(every_kind, many_fields):
    messages = [every_kind(**fields) for fields in many_fields]
    expected = [
        json_format.MessageToJson(each, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
        for each in messages
    ]
    found = json.loads(msgspec.json.encode(as_json_values(every_kind.DESCRIPTOR, messages)))
    assert found == [json.loads(text, object_hook=with_epoch) for text in expected]
