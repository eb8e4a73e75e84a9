"""Avro records as lines of JSON, for files and Kafka messages alike.

fastavro reads any schema. Polars is ten times as fast but knows fewer types, so it is given a schema that has the same
encoding in its own types.
"""

import io
import json
import secrets
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from datetime import date, time
from functools import cached_property
from itertools import count, pairwise
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import fastavro
import msgspec
import polars as pl

from voxfit_streams.logs.columns import texts_of
from voxfit_streams.logs.scanning import are_utf8

_UUID_BYTES, _UUID_PARTS = 16, (0, 8, 12, 16, 20, 32)
_PLAIN_TYPES = {"boolean", "int", "long", "float", "double", "string", "bytes", "fixed"}
_TIMES = {"timestamp-millis", "timestamp-micros", "local-timestamp-millis", "local-timestamp-micros", "date"}
_AS_THEY_ARE_STORED = {None, "uuid", "timestamp-nanos", "local-timestamp-nanos"}
_MOST_DECIMAL_DIGITS = 38
_KEY, _VALUE, _END, _ONE_OF = "_voxfit_key", "_voxfit_value", "_voxfit_end", "_voxfit_one_of "
_MARK = secrets.token_hex(8)
"""No value has it. It stands for bytes that are no text, and shows where a message must end."""


class AvroSchema:
    """Bytes that are no UTF-8 stay invalid, so that their rows are rejected if they are read."""

    def __init__(self, parsed: Any) -> None:
        """It takes what `fastavro.parse_schema` gives."""
        self._parsed, self._has_bytes = parsed, _has_bytes(parsed)
        self._encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_as_text).encode

    def line(self, stream: io.BytesIO) -> bytes:
        """Of the stream's next record."""
        record = fastavro.schemaless_reader(stream, self._parsed, None, handle_unicode_errors="surrogateescape")
        with suppress(UnicodeEncodeError):
            if not self._has_bytes:  # which msgspec would write in Base64
                return msgspec.json.encode(record)
        line = self._encode(record)
        if "Infinity" in line or "NaN" in line:  # which JSON lacks
            line = self._encode(json.loads(line, parse_constant=lambda name: None))
        return line.encode(errors="surrogateescape")

    def lines_of_blocks(self, blocks: Iterable[Any], wanted: Set[str] = frozenset()) -> bytes | None:
        """With only the wanted fields, if there are any. None if Polars cannot read the schema, or some value."""
        if not self._for_polars:
            return None
        columns = [field["name"] for field in self._for_polars["fields"] if field["name"] in wanted]
        return None if (table := _read(self._for_polars, blocks, columns or None)) is None else _lines(table)

    def lines_of_messages(self, bodies: Sequence[bytes]) -> bytes | None:
        """Also None unless each body is just one record, so that a damaged one cannot spoil the next."""
        if not self._for_polars:
            return None
        end = {"name": _END, "type": {"type": "fixed", "name": _END, "size": len(mark := _MARK.encode())}}
        block = SimpleNamespace(num_records=len(bodies), bytes_=io.BytesIO(mark.join([*bodies, b""])))
        table = _read(self._for_polars | {"fields": [*self._for_polars["fields"], end]}, [block])
        return _lines(table.drop(_END)) if table is not None and (table[_END] == pl.Series([mark])).all() else None

    @cached_property
    def _for_polars(self) -> dict[str, Any] | None:
        if isinstance(self._parsed, dict) and self._parsed["type"] == "record":
            with suppress(NotImplementedError):
                return _Translator(self._parsed["__named_schemas"]).translated(self._parsed)
        return None


class _Translator:
    """A map is encoded like a list of keys and values, an enum like a number, and a field of nulls like nothing."""

    def __init__(self, named: dict[str, Any]) -> None:
        self._named, self._numbers = named, count()

    def translated(self, schema: Any, within: tuple[str, ...] = ()) -> Any:
        match schema:
            case str() if schema in self._named and schema not in within:
                return self.translated(self._named[schema], within)
            case str() if schema in _PLAIN_TYPES:
                return schema
            case ["null", other] | [other, "null"]:
                return [self.translated(other, within) if each is other else each for each in schema]
            case {"type": "record", "name": name, "fields": fields}:
                return self._record({field["name"]: field["type"] for field in fields}, (*within, name))
            case {"type": "array", "items": items}:
                return {"type": "array", "items": self.translated(items, within)}
            case {"type": "map", "values": values}:
                return {"type": "array", "items": self._record({_KEY: "string", _VALUE: values}, within)}
            case {"type": "enum", "symbols": symbols}:
                return self._record({_ONE_OF + " ".join(symbols): "int"}, within)
            case {"type": str(kind)} if kind in _PLAIN_TYPES:
                return self._value(schema)
        raise NotImplementedError

    def _record(self, kinds: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
        fields = [
            {"name": name, "type": self.translated(kind, within)}
            for name, kind in kinds.items()
            if kind != "null" or name == _VALUE
        ]
        if not fields:
            raise NotImplementedError
        return {"type": "record", "name": f"T{next(self._numbers)}", "fields": fields}

    def _value(self, schema: dict[str, Any]) -> Any:
        meaning, kept = schema.get("logicalType"), ["type", "size"]
        if meaning in _TIMES or (meaning == "decimal" and schema["precision"] <= _MOST_DECIMAL_DIGITS):
            kept += ["logicalType", "precision", "scale"]
        elif meaning not in _AS_THEY_ARE_STORED:
            raise NotImplementedError
        name = {"name": f"T{next(self._numbers)}"} if "name" in schema else {}
        return {key: schema[key] for key in kept if key in schema} | name


def _read(schema: dict[str, Any], blocks: Iterable[Any], columns: list[str] | None = None) -> pl.DataFrame | None:
    """From a file without compression, since Polars knows few codecs."""
    writer = fastavro.write.Writer(file := io.BytesIO(), schema)
    for block in blocks:
        writer.write_block(block)
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return pl.read_avro(io.BytesIO(file.getvalue()), columns=columns)
    return None


def _lines(table: pl.DataFrame) -> bytes | None:
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
        columns = [_for_json(pl.col(name), kind).alias(name) for name, kind in table.schema.items()]
        table.select(columns).write_ndjson(lines := io.BytesIO())
        has_bytes = "Binary" in str(table.schema)
        return lines.getvalue().replace(_MARK.encode(), b"\xff") if has_bytes else lines.getvalue()
    return None


def _for_json(column: pl.Expr, kind: Any) -> pl.Expr:
    if isinstance(kind, pl.Struct) and (name := kind.fields[0].name).startswith(_ONE_OF):
        return column.struct[0].replace_strict(dict(enumerate(name.split()[1:])), return_dtype=pl.String)
    if isinstance(kind, pl.Struct):
        fields = {field.name: _for_json(column.struct[field.name], field.dtype) for field in kind.fields}
        return pl.when(column.is_not_null()).then(pl.struct([field.alias(name) for name, field in fields.items()]))
    if isinstance(kind, pl.List):
        items = _for_json(pl.element(), kind.inner)
        if isinstance(kind.inner, pl.Struct) and kind.inner.fields[0].name == _KEY:
            return column.list.eval(items.struct.rename_fields(["key", "value"])).list.to_map()
        return column.list.eval(items)
    if kind == pl.Binary:
        return column.map_batches(_as_texts, pl.String, is_elementwise=True)
    return column.cast(pl.Float64) if kind == pl.Float32 else column


def _as_texts(values: pl.Series) -> pl.Series:
    """`_as_text` for a column of bytes."""
    is_text, value = pl.Series(are_utf8(*texts_of(values))), pl.lit(values)
    digits = value.bin.encode("hex")
    uuid = pl.concat_str([digits.str.slice(start, end - start) for start, end in pairwise(_UUID_PARTS)], separator="-")
    other = pl.when(value.bin.size() == _UUID_BYTES).then(uuid).otherwise(pl.lit(_MARK))
    return pl.select(pl.when(is_text).then(value).otherwise(other.cast(pl.Binary)).cast(pl.String)).to_series()


def _as_text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return str(UUID(bytes=value)) if len(value) == _UUID_BYTES else "\udcff"


def _has_bytes(schema: Any) -> bool:
    text = json.dumps(schema, default=str)
    return '"bytes"' in text or '"fixed"' in text
