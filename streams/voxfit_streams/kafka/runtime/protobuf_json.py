"""Protobuf messages as JSON values. They are those of `json_format`, which takes several times as long."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

_EPOCH = datetime.fromtimestamp(0, UTC)
_by_the_library = partial(
    json_format.MessageToDict, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
)


def as_json_value(message: Message) -> dict[str, Any]:
    """Fields have their names in the schema, and one that is left out has its default. Numbers stay numbers."""
    fields = _defaults(message.DESCRIPTOR).copy()
    for field, value in message.ListFields():
        name, convert = _reading(field)
        fields[name] = convert(value) if convert else value
    return fields


@cache
def _defaults(kind: Descriptor) -> dict[str, Any]:
    return _by_the_library(message_factory.GetMessageClass(kind)())


@cache
def _reading(field: FieldDescriptor) -> tuple[str, Callable[[Any], Any] | None]:
    if field.message_type and field.message_type.GetOptions().map_entry:
        each = _converter(field.message_type.fields_by_name["value"]) or _same
        return field.name, lambda pairs: {str(key): each(value) for key, value in pairs.items()}
    if field.is_repeated:
        each = _converter(field) or _same
        return field.name, lambda values: list(map(each, values))
    return field.name, _converter(field)


def _converter(field: FieldDescriptor) -> Callable[[Any], Any] | None:
    """For one value of the field, unless it is fit for JSON as it is."""
    if field.enum_type:
        names = {number: value.name for number, value in field.enum_type.values_by_number.items()}
        return lambda number: names.get(number, number)
    if not (kind := field.message_type):
        return None
    if kind.full_name == "google.protobuf.Timestamp":
        return lambda time: _EPOCH + timedelta(0, time.seconds, time.nanos // 1000)
    # Google's other types, such as Struct, each have a form of their own.
    is_googles = kind.file.package == "google.protobuf"
    return partial(_by_the_library, descriptor_pool=field.file.pool) if is_googles else as_json_value


def _same(value: Any) -> Any:
    return value
