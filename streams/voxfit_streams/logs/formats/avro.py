"""Avro files, which are read as the JSON of their records."""

import io
import json
from collections.abc import Iterable
from datetime import date, time
from itertools import islice
from typing import Any
from uuid import UUID

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.extras import from_extra

AVRO_START = b"Obj\x01"
RECORDS_AT_ONCE = 100
"""Few, because each may be long."""
_UUID_BYTES = 16


class AvroAsJson(io.RawIOBase):
    """One record a line. Bytes that are no UTF-8 stay invalid, so that their rows are rejected if they are read."""

    def __init__(self, stream: io.RawIOBase) -> None:
        self._fastavro, self._stream = from_extra("avro", "fastavro", "an Avro file"), io.BufferedReader(stream)
        self._records: Any = None
        self._pending = io.BytesIO()
        self._encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_as_text).encode

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        lines = self._as_lines(self._next_records())
        if "Infinity" in lines:  # which JSON lacks
            records = (json.loads(line, parse_constant=lambda name: None) for line in lines.split("\n")[:-1])
            lines = self._as_lines(records)
        self._pending = io.BytesIO(lines.encode(errors="surrogateescape"))
        return self._pending.readinto(buffer)

    def _as_lines(self, records: Iterable[Any]) -> str:
        return "".join([self._encode(record) + "\n" for record in records])

    def _next_records(self) -> list[Any]:
        try:
            self._records = self._records or self._fastavro.reader(
                self._stream, handle_unicode_errors="surrogateescape"
            )
            return list(islice(self._records, RECORDS_AT_ONCE))
        except (VoxfitError, OSError):
            raise
        except Exception:  # of many kinds, and they can quote the file
            raise VoxfitError(
                "the Avro file is truncated or damaged, or has an unknown codec or a time past the year 9999. "
                "Copy or export it again."
            ) from None


def _as_text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return str(UUID(bytes=value)) if len(value) == _UUID_BYTES else value.decode(errors="surrogateescape")
