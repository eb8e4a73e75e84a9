"""A Schema Registry's schemas, each as a function that turns the bodies of messages into JSON."""

import base64
import io
import json
from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401 (registers the types that schemas use without a reference)
import fastavro
import msgspec
import numpy as np
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from voxfit_models.vocabulary.events import Texts, padded
from voxfit_streams.kafka.protocol.log import as_bytes
from voxfit_streams.kafka.runtime.protobuf_json import as_json_values
from voxfit_streams.logs.formats.avro_schemas import AvroSchema
from voxfit_streams.logs.messages import NOT_TEXT
from voxfit_streams.logs.scanning import split_lines

ToJson = Callable[[Texts], Texts]
"""A body that does not fit its schema gives `NOT_TEXT`, whatever the others hold."""

_SERIALIZED = "serialized"
"""Asks for a Protobuf schema as a descriptor, which needs no compiler."""
_AT_ONCE, _FEWER = 1000, 10
"""So many Protobuf messages fit the processor's cache. If one is damaged or of another type, fewer are tried."""
_encode_lines = msgspec.json.Encoder().encode_lines


def converter(registry: SchemaRegistryClient, schema_id: int) -> ToJson:
    schema = registry.get_schema(schema_id)
    if schema.schema_type == "PROTOBUF":
        registry.clear_caches()  # or it would give the same text again
        return _from_protobuf(registry, registry.get_schema(schema_id, fmt=_SERIALIZED))
    return (lambda bodies: bodies) if schema.schema_type == "JSON" else _from_avro(registry, schema)


def _text(schema: Schema) -> str:
    if schema.schema_str is None:
        raise ValueError("the registry gave no text for it")
    return schema.schema_str


def _referenced(registry: SchemaRegistryClient, reference: Any, fmt: str | None = None) -> Schema:
    return registry.get_version(reference.subject, reference.version, deleted=True, fmt=fmt).schema


def _from_avro(registry: SchemaRegistryClient, schema: Schema) -> ToJson:
    named: dict[str, Any] = {}

    def parse(schema: Schema) -> Any:
        for reference in schema.references or ():
            if reference.name not in named:
                parse(_referenced(registry, reference))
        return fastavro.parse_schema(json.loads(_text(schema), object_hook=_with_plain_epochs), named)

    avro = AvroSchema(parse(schema))

    def to_json(values: Texts) -> Texts:
        if lines := avro.lines_of_messages(bodies := as_bytes(values)):
            return _texts_of(lines)
        return Texts.of_bytes([_tried(avro.line, io.BytesIO(body)) or NOT_TEXT for body in bodies])

    return to_json


def _with_plain_epochs(part: dict[str, Any]) -> dict[str, Any]:
    """Our parser reads an epoch far faster than Python makes a datetime of it."""
    if part.get("logicalType") in ("timestamp-millis", "timestamp-micros"):
        del part["logicalType"]
    return part


def _from_protobuf(registry: SchemaRegistryClient, schema: Schema) -> ToJson:
    pool = descriptor_pool.DescriptorPool()

    def add(name: str, serialized: bytes, references: list) -> None:
        file = descriptor_pb2.FileDescriptorProto.FromString(serialized)
        file.name, referenced = name, {reference.name: reference for reference in references}
        for needed in file.dependency:
            try:
                add(needed, descriptor_pool.Default().FindFileByName(needed).serialized_pb, [])
            except KeyError:
                found = _referenced(registry, referenced[needed], fmt=_SERIALIZED)
                add(needed, base64.b64decode(_text(found), validate=True), found.references or [])
        pool.Add(file)

    add("message", base64.b64decode(_text(schema), validate=True), schema.references or [])
    outermost = list(pool.FindFileByName("message").message_types_by_name.values())

    @cache
    def class_at(path: tuple[int, ...]) -> Any:
        types = outermost
        for place in path:
            kind = dict(enumerate(types))[place]
            types = kind.nested_types
        return message_factory.GetMessageClass(kind)

    def lines(bodies: list[bytes]) -> bytes | None:
        # A body starts with the path to its type among the schema's nested ones, in Avro's coding of numbers.
        stream = io.BytesIO(bodies[0])
        kind = class_at(tuple(_number(stream) for _ in range(_number(stream))) or (0,))
        start = bodies[0][: stream.tell()]
        if not all(map(bytes.startswith, bodies, repeat(start))):
            return None
        messages = list(map(kind.FromString, map(bytes.removeprefix, bodies, repeat(start))))
        return _encode_lines(as_json_values(kind.DESCRIPTOR, messages))

    def in_parts(bodies: list[bytes], size: int) -> bytes:
        parts = (bodies[start : start + size] for start in range(0, len(bodies), size))
        return b"".join(
            _tried(lines, part) or (in_parts(part, size // _FEWER) if size > 1 else NOT_TEXT + b"\n") for part in parts
        )

    def to_json(values: Texts) -> Texts:
        by_type = np.lexsort([values.data[values.starts + place] for place in (2, 1, 0)])
        return _texts_of(in_parts(as_bytes(values.take(by_type)), _AT_ONCE)).take(by_type.argsort())

    return to_json


def _texts_of(lines: bytes) -> Texts:
    data = padded(lines)
    return Texts(data, *split_lines(data, len(lines))[:2])


def _tried(convert: Callable[[Any], bytes | None], argument: Any) -> bytes | None:
    try:
        return convert(argument)
    except Exception:  # each format has errors of its own
        return None


def _number(stream: io.BytesIO) -> Any:
    return fastavro.schemaless_reader(stream, "int", None)
