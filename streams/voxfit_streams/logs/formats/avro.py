"""Avro files, which are read as the JSON of their records.

fastavro reads any schema. Polars is several times faster on the plain ones that most logs have, so it gets those.
"""

import io
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, time
from itertools import islice
from typing import Any
from uuid import UUID

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.extras import from_extra

AVRO_START = b"Obj\x01"
RECORDS_AT_ONCE = 100
"""Few, because each may be long."""
BYTES_AT_ONCE = 1 << 19
_UUID_BYTES = 16
_PLAIN_TYPES = {"boolean", "int", "long", "double", "string"}
_PLAIN_TIMES = {"timestamp-millis", "timestamp-micros", "local-timestamp-millis", "local-timestamp-micros", "date"}


class _Unmeasured(io.BufferedReader):
    """fastavro notes where each block starts, which a pipe cannot tell and we do not need."""

    def tell(self) -> int:
        return 0


class AvroAsJson(io.RawIOBase):
    """One record a line. Bytes that are no UTF-8 stay invalid, so that their rows are rejected if they are read."""

    def __init__(self, stream: io.RawIOBase) -> None:
        self._fastavro, self._stream = from_extra("avro", "fastavro", "an Avro file"), _Unmeasured(stream)
        self._texts, self._pending = self._read(), io.BytesIO()
        self._encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_as_text).encode

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        try:
            self._pending = io.BytesIO(next(filter(None, self._texts), b""))
        except (VoxfitError, OSError):
            raise
        except Exception:  # of many kinds, and they can quote the file
            raise VoxfitError(
                "the Avro file is truncated or damaged, or has an unknown codec or a time past the year 9999. "
                "Copy or export it again."
            ) from None
        return self._pending.readinto(buffer)

    def _read(self) -> Iterator[bytes]:
        blocks = self._fastavro.block_reader(self._stream)
        schema = json.loads(blocks.metadata["avro.schema"])
        for run in _runs(blocks):
            file = self._as_one_file(schema, run)
            if _is_plain(schema) and (lines := _lines_by_polars(file)):
                yield lines
                continue
            records = self._fastavro.reader(io.BytesIO(file), handle_unicode_errors="surrogateescape")
            while some := list(islice(records, RECORDS_AT_ONCE)):
                yield self._lines(some)

    def _as_one_file(self, schema: Any, blocks: Iterable[Any]) -> bytes:
        """Uncompressed, since Polars knows few codecs."""
        file = io.BytesIO()
        writer = self._fastavro.write.Writer(file, schema)
        for block in blocks:
            writer.write_block(block)
        return file.getvalue()

    def _lines(self, records: Iterable[Any]) -> bytes:
        lines = [self._encode(record) + "\n" for record in records]
        for place, line in enumerate(lines):
            if "Infinity" in line:  # which JSON lacks
                lines[place] = self._encode(json.loads(line, parse_constant=lambda name: None)) + "\n"
        return "".join(lines).encode(errors="surrogateescape")


def _runs(blocks: Iterable[Any]) -> Iterator[list[Any]]:
    run, size = [], 0
    for block in blocks:
        run.append(block)
        if (size := size + block.bytes_.getbuffer().nbytes) >= BYTES_AT_ONCE:
            yield run
            run, size = [], 0
    yield run


def _is_plain(schema: Any) -> bool:
    """Whether it has only records of single values and times, which may be null."""
    if isinstance(schema, str):
        return schema in _PLAIN_TYPES
    if isinstance(schema, list):
        return len(schema) == 2 and "null" in schema and any(map(_is_plain, schema))
    if schema["type"] == "record":
        return bool(schema["fields"]) and all(_is_plain(field["type"]) for field in schema["fields"])
    return _is_plain(schema["type"]) and schema.get("logicalType") in (None, *_PLAIN_TIMES)


def _lines_by_polars(file: bytes) -> bytes | None:
    """None if some value is not valid. Polars then refuses all the records, where fastavro loses only that one."""
    import polars as pl

    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        lines = io.BytesIO()
        pl.read_avro(io.BytesIO(file)).write_ndjson(lines)
        return lines.getvalue()
    return None


def _as_text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return str(UUID(bytes=value)) if len(value) == _UUID_BYTES else value.decode(errors="surrogateescape")
