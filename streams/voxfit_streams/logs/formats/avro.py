"""Avro files, which are read as the JSON of their records."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.extras import from_extra
from voxfit_streams.logs.fields.chooser import FieldChooser

AVRO_START = b"Obj\x01"
BYTES_AT_ONCE = 1 << 20


class _Unmeasured(io.BufferedReader):
    """fastavro notes where each block starts, which a pipe cannot tell and we do not need."""

    def tell(self) -> int:
        return 0


class AvroAsJson(io.RawIOBase):
    """One record a line. Once the fields are chosen, the others may be left out."""

    def __init__(self, stream: io.RawIOBase, chooser: FieldChooser) -> None:
        self._fastavro, self._stream = from_extra("avro", "fastavro", "an Avro file"), _Unmeasured(stream)
        self._chooser, self._texts, self._pending = chooser, self._read(), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        try:
            self._pending = io.BytesIO(next(filter(None, self._texts), b""))
        except VoxfitError, OSError:
            raise
        except Exception:  # of many kinds, and they can quote the file
            raise VoxfitError(
                "the Avro file is truncated or damaged, or has an unknown codec or a time past the year 9999. "
                "Copy or export it again."
            ) from None
        return self._pending.readinto(buffer)

    def _read(self) -> Iterator[bytes]:
        from voxfit_streams.logs.formats.avro_schemas import AvroSchema

        blocks = self._fastavro.block_reader(self._stream)
        schema = AvroSchema(self._fastavro.parse_schema(json.loads(blocks.metadata["avro.schema"])))
        for run in _runs(blocks):
            wanted = {re.split(r"[.\[]", path)[0] for path in self._chooser.chosen if path}
            if lines := schema.lines_of_blocks(run, wanted):
                yield lines
            else:  # one by one, because each may be long
                yield from (schema.line(block.bytes_) + b"\n" for block in run for _ in range(block.num_records))


def _runs(blocks: Iterable[Any]) -> Iterator[list[Any]]:
    run, size = [], 0
    for block in blocks:
        run.append(block)
        if (size := size + block.bytes_.getbuffer().nbytes) >= BYTES_AT_ONCE:
            yield run
            run, size = [], 0
    yield run
