"""Cutting a plain text file between its rows, so that its pieces can be read apart."""

import io
from collections.abc import Iterator
from itertools import islice
from typing import IO

from voxfit_models.vocabulary.events import padded
from voxfit_streams.logs.records import MAX_ROW_BYTES, Section
from voxfit_streams.logs.text_file import TextFile

END_BYTES = 1 << 16
LOOK_BACK_BYTES = MAX_ROW_BYTES + END_BYTES
"""A quote that stands further back than the longest row cannot be open."""


class TextPieces:
    """A file that is compressed, recoded or piped has one piece."""

    def __init__(self, text: TextFile, raw: IO[bytes], size: int, can_seek: bool, pieces: int) -> None:
        self._text, self._raw, self._size, self._can_enter = text, raw, size, can_seek and text.is_plain
        self.pieces = pieces if self._can_enter else 1
        self._starts: dict[int, int | None] = {0: text.first_row, self.pieces: size}

    def piece(self, number: int) -> Iterator[Section]:
        if self.pieces == 1:
            return self._text.sections(self._share_read)
        if (start := self._start(number)) is None:
            return iter(())
        end = next(end for later in range(number + 1, self.pieces + 1) if (end := self._start(later)) is not None)
        self._raw.seek(start)
        return self._text.sections_of(_Limited(self._raw, end - start), self._share_read)

    def ends(self) -> Iterator[Section]:
        yield from islice(self._text.sections(self._share_read), 1)
        if self._can_enter and self._size > END_BYTES:
            self._raw.seek(self._size - END_BYTES)
            yield from self._text.sections_of(io.BytesIO(self._raw.read(END_BYTES).partition(b"\n")[2]), lambda: 1)

    def _share_read(self) -> float:
        return self._raw.tell() / self._size if self._size else 0

    def _start(self, number: int) -> int | None:
        """None where quotes leave it in doubt. The piece before then runs on through this one."""
        if number not in self._starts:
            end = self._size * number // self.pieces
            start = self._raw.seek(max(self._text.first_row, end - LOOK_BACK_BYTES))
            cut = self._text.sure_row_end(padded(self._raw.read(max(0, end - start))))
            self._starts[number] = (
                start + cut if cut > (0 if start == self._text.first_row else MAX_ROW_BYTES) else None
            )
        return self._starts[number]


class _Limited(io.RawIOBase):
    """The next so many bytes of a stream."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream, self._left = stream, size

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        self._left -= (size := self._stream.readinto(buffer[: self._left]))  # type: ignore[attr-defined]
        return size
