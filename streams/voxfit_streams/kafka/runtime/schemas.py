"""A Schema Registry's schemas, each as a function that turns a message's body into JSON."""

import base64
import io
import json
from collections.abc import Callable
from functools import cache
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401 (registers the types that schemas use without a reference)
import fastavro
import msgspec
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from voxfit_streams.kafka.runtime.protobuf_json import as_json_value

ToJson = Callable[[bytes], bytes]
"""Raises any error if the body does not fit its schema."""

_SERIALIZED = "serialized"
"""Asks for a Protobuf schema as a descriptor, which needs no compiler."""
_FIRST_TYPE = b"\0"
"""Stands for the path to a Protobuf schema's first type."""
_encode = msgspec.json.Encoder().encode


def converter(registry: SchemaRegistryClient, schema_id: int) -> ToJson:
    schema = registry.get_schema(schema_id)
    if schema.schema_type == "PROTOBUF":
        registry.clear_caches()  # or it would give the same text again
        return _from_protobuf(registry, registry.get_schema(schema_id, fmt=_SERIALIZED))
    return bytes if schema.schema_type == "JSON" else _from_avro(registry, schema)


def _from_avro(registry: SchemaRegistryClient, schema: Schema) -> ToJson:
    named: dict[str, Any] = {}

    def parse(schema: Schema) -> Any:
        for reference in schema.references or ():
            if reference.name not in named:
                parse(registry.get_version(reference.subject, reference.version, deleted=True).schema)
        return fastavro.parse_schema(json.loads(schema.schema_str, object_hook=_with_plain_epochs), named)

    parsed = parse(schema)

    def to_json(body: bytes) -> bytes:
        return _encode(fastavro.schemaless_reader(io.BytesIO(body), parsed, None))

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
                reference = referenced[needed]
                found = registry.get_version(reference.subject, reference.version, deleted=True, fmt=_SERIALIZED).schema
                add(needed, base64.b64decode(found.schema_str, validate=True), found.references or [])
        pool.Add(file)

    add("message", base64.b64decode(schema.schema_str, validate=True), schema.references or [])
    outermost = list(pool.FindFileByName("message").message_types_by_name.values())

    @cache
    def class_at(path: tuple[int, ...]) -> Any:
        types = outermost
        for place in path:
            kind = dict(enumerate(types))[place]
            types = kind.nested_types
        return message_factory.GetMessageClass(kind)

    def to_json(body: bytes) -> bytes:
        # The body starts with the path to its type among the schema's nested ones, in Avro's coding of numbers.
        if body.startswith(_FIRST_TYPE):
            return _encode(as_json_value(class_at((0,)).FromString(body[1:])))
        stream = io.BytesIO(body)
        path = tuple(_number(stream) for _ in range(_number(stream)))
        return _encode(as_json_value(class_at(path).FromString(stream.read())))

    return to_json


def _number(stream: io.BytesIO) -> Any:
    return fastavro.schemaless_reader(stream, "int", None)
