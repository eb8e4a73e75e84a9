"""Protobuf messages as JSON values. They are those of `json_format`, which takes many times as long.

Messages are converted field by field, all of them at once, so that the loops run inside Python's own functions.
"""

from collections.abc import Sequence
from functools import cache, partial
from itertools import chain, compress, islice, repeat
from operator import attrgetter, methodcaller
from typing import Any

import msgspec
from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor


def as_json_values(kind: Descriptor, messages: Sequence[Any]) -> list[Any]:
    """Fields have their names in the schema, and one that is left out has its default.

    Numbers stay numbers, and a Timestamp is microseconds since 1970.
    """
    if not messages or not kind.fields:
        return [{}] * len(messages)
    if kind.full_name == "google.protobuf.Timestamp":
        return [time.seconds * 1_000_000 + time.nanos // 1000 for time in messages]
    if kind.file.package == "google.protobuf":  # Google's other types, such as Struct, each have a form of their own
        options = {"preserving_proto_field_name": True, "always_print_fields_with_no_presence": True}
        return list(map(partial(json_format.MessageToDict, descriptor_pool=kind.file.pool, **options), messages))
    return list(map(_row_type(kind), *(_column(field, messages) for field in kind.fields), strict=True))


@cache
def _row_type(kind: Descriptor) -> type:
    names = {f"field_{field.number}": field.name for field in kind.fields}
    return msgspec.defstruct("Row", list(names), rename=names, gc=False)


def _column(field: FieldDescriptor, messages: Sequence[Any]) -> list[Any]:
    get = attrgetter(field.name)
    if field.has_presence and not all(is_set := list(map(methodcaller("HasField", field.name), messages))):
        values = iter(_converted(field, list(map(get, compress(messages, is_set)))))
        return [next(values) if has else msgspec.UNSET for has in is_set]
    column = list(map(get, messages))
    if not field.is_repeated:
        return _converted(field, column)
    if field.message_type and field.message_type.GetOptions().map_entry:
        inner = field.message_type.fields_by_name["value"]
        values = iter(_converted(inner, [pairs[key] for pairs in column for key in pairs]))
        return [dict(zip(map(str, pairs), values, strict=False)) for pairs in column]
    values = iter(_converted(field, list(chain.from_iterable(column))))
    return list(map(list, map(islice, repeat(values), map(len, column))))


def _converted(field: FieldDescriptor, values: list[Any]) -> list[Any]:
    if field.enum_type:
        names = {number: value.name for number, value in field.enum_type.values_by_number.items()}
        return list(map(names.get, values, values, strict=True))
    return as_json_values(field.message_type, values) if field.message_type else values
