"""Cutting a stream of bytes into blocks of whole rows."""

import io
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.instructions import VECTOR_BYTES
from voxfit_streams.logs.records import MAX_ROW_BYTES
from voxfit_streams.logs.scanning import NEWLINE, after_last

BLOCK_BYTES = 3 << 20
MAX_LINE_BYTES = 256 << 20
"""A shorter line is only rejected. One this long means that the input is no log."""


class Rejoined(io.RawIOBase):
    """A stream with the bytes that were read from it put back in front."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)  # type: ignore[attr-defined]


class Recoded(io.RawIOBase):
    """Text as UTF-8 with plain newlines. Bytes that do not decode stay invalid, so that their rows are rejected."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self._text, self._pending = io.TextIOWrapper(stream, encoding, "surrogateescape"), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        self._pending = io.BytesIO(self._text.read(1 << 18).encode(errors="surrogatepass"))
        return self._pending.readinto(buffer)


def blocks(
    stream: Any, whole_rows: Callable[[np.ndarray, int], int], block_bytes: int
) -> Iterator[tuple[np.ndarray, int]]:
    """Padded buffers that the caller may overwrite, each with the size of its rows. The last row gets a newline."""
    carried, dropped = np.empty(0, np.uint8), 0
    while True:
        size, room = len(carried), len(carried) + max(block_bytes, len(carried))
        data = np.empty(room + 1 + VECTOR_BYTES, np.uint8)
        data[:size] = carried
        while size < room and (read := stream.readinto(data.data[size:room])):
            size += read
        if size < room:
            data[size] = NEWLINE
            if size:
                yield data, size + int(data[size - 1] != NEWLINE)
            return
        lines_end = after_last(data, size, NEWLINE)
        cut = whole_rows(data, lines_end)
        # Of an oversized line, only enough is kept to show that it is one.
        kept = min(size, lines_end + MAX_ROW_BYTES + 1)
        carried, dropped = data[cut:kept].copy(), (0 if cut else dropped) + size - kept
        if dropped > MAX_LINE_BYTES:
            raise VoxfitError(f"a line is longer than {MAX_LINE_BYTES >> 20} MiB. A log has one event a line.")
        if cut:
            yield data, cut
