"""Opening a stream that may be compressed."""

import bz2
import io
import lzma
import re
from collections.abc import Callable
from typing import Any

from xopen import xopen

_READ_BYTES = 1 << 18
_ZSTD_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")
"""pzstd starts its files with one."""


def decompressed(raw: Any) -> Any:
    """The stream itself, if it is not compressed."""
    start = raw.peek(6)[:6]
    if start.startswith(b"\xfd7zXZ"):
        return io.BufferedReader(_EveryStream(raw, lzma.LZMADecompressor))
    if start.startswith(b"BZh"):
        return io.BufferedReader(_EveryStream(raw, bz2.BZ2Decompressor))
    return xopen(raw, "rb", threads=0, format="zst" if _ZSTD_SKIPPABLE_FRAME.match(start) else None)


class _EveryStream(io.RawIOBase):
    """Files that were joined with cat. Python's own readers stop in silence at padding, or at a damaged later file."""

    def __init__(self, raw: Any, new_decompressor: Callable[[], Any]) -> None:
        self._raw, self._new_decompressor = raw, new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            if self._decompressor.eof:
                if not (packed := self._after_padding(self._decompressor.unused_data)):
                    return 0
                self._decompressor = self._new_decompressor()
            elif not self._decompressor.needs_input:
                packed = b""
            elif not (packed := self._raw.read(_READ_BYTES)):
                raise EOFError
            text = self._decompressor.decompress(packed, len(buffer))
        buffer[: len(text)] = text
        return len(text)

    def _after_padding(self, packed: bytes) -> bytes:
        while not packed.lstrip(b"\0"):
            if not (packed := self._raw.read(_READ_BYTES)):
                break
        return packed.lstrip(b"\0")
