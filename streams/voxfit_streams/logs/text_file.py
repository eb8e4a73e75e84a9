"""A text log: its format, told from its first bytes, and its sections."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Protocol

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.instructions import VECTOR_BYTES
from voxfit_streams.logs import blocks
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.formats import access_log
from voxfit_streams.logs.formats.avro import AVRO_START, AvroAsJson
from voxfit_streams.logs.formats.delimited import Delimited
from voxfit_streams.logs.formats.header import delimited_scanner
from voxfit_streams.logs.formats.json_documents import OneObjectALine
from voxfit_streams.logs.formats.json_fields import JsonFields
from voxfit_streams.logs.formats.json_sample import choose_paths
from voxfit_streams.logs.formats.unread import refuse_unread_format
from voxfit_streams.logs.records import Records, Section
from voxfit_streams.logs.scanning import NEWLINE, after_last

HEAD_BYTES = 4 << 20
SAMPLE_LINES = 100
SAMPLE_LINE_BYTES = 1 << 16

_OBJECT_START = re.compile(r'\s*\{\s*["}]')


class Scanner(Protocol):
    """Finds the wanted fields in blocks of one file."""

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        """Of the `size` bytes of whole lines, how many are whole rows."""

    def scan(self, data: np.ndarray, size: int) -> Records:
        """May overwrite the block."""


class TextFile:
    """An open text log, whose scanner has been chosen from its first bytes."""

    def __init__(self, stream: Any, chooser: FieldChooser, section_scale: int) -> None:
        self._block_bytes = section_scale * blocks.BLOCK_BYTES
        self.is_plain = True
        """Whether the rows are the stream's own bytes, so that it can be entered anywhere."""
        self._stream, self._head, self._skipped = stream, stream.read(HEAD_BYTES), 0
        head_bytes, self._encoding = len(self._head), codecs.lookup(chooser.options.encoding).name.removesuffix("-sig")
        if self._head.startswith(AVRO_START):
            self._convert(partial(AvroAsJson, chooser=chooser))
            self._encoding = "utf-8"
        refuse_unread_format(self._head)
        if self._encoding != "utf-8" and not _requests(self._lines()):  # those are decoded after their percent signs
            self._convert(partial(blocks.Recoded, encoding=self._encoding))
            self._encoding = "utf-8"
        self._head = self._head.removeprefix(codecs.BOM_UTF8)
        if self._head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise VoxfitError("this is UTF-16 text. Pass --encoding utf-16.")
        if self._head.count(b"\r", 0, 1 << 12) > 2 * self._head.count(b"\n", 0, 1 << 12) + 1:
            self._convert(partial(blocks.Recoded, encoding="utf-8"))
        self._scanner = self._recognise(chooser) if re.search(rb"\S", self._head) else None
        self.first_row = head_bytes - len(self._head)
        """In a plain file, where the rows start."""

    def sections(self, share_read: Callable[[], float]) -> Iterator[Section]:
        size = self._block_bytes if len(self._head) > HEAD_BYTES // 2 else min(self._block_bytes, len(self._head) + 1)
        return self.sections_of(blocks.Rejoined(self._head, self._stream), share_read, size)

    def sections_of(
        self, stream: IO[bytes] | io.RawIOBase, share_read: Callable[[], float], size: int | None = None
    ) -> Iterator[Section]:
        if self._scanner is None:
            return
        for block in blocks.blocks(stream, self._scanner.whole_rows, size or self._block_bytes):
            scan = partial(self._scanner.scan, *block)
            yield Section(scan, share_read(), self._skipped, isinstance(self._scanner, JsonFields))

    def sure_row_end(self, data: np.ndarray) -> int:
        """Of padded bytes from anywhere in the file: the last place that is certain to end a row, or 0."""
        end = after_last(data, len(data) - VECTOR_BYTES, NEWLINE)
        return self._scanner.sure_row_end(data, end) if isinstance(self._scanner, Delimited) else end

    def _convert(self, converter: Callable[[Any], io.RawIOBase]) -> None:
        self._stream = io.BufferedReader(converter(blocks.Rejoined(self._head, self._stream)))
        self._head, self.is_plain = self._stream.read(HEAD_BYTES), False

    def _lines(self) -> list[str]:
        sample = self._head.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]
        return [line[:SAMPLE_LINE_BYTES].decode(errors="surrogateescape") for line in sample]

    def _recognise(self, chooser: FieldChooser) -> Scanner | None:
        lines = self._lines()
        if requests := _requests(lines):
            return access_log.AccessLog(all(found["site"] for found in requests), self._encoding, chooser)
        if start := re.match(rb"\s*(?:(\[)\s*[{\]]|\{\s*\n)", self._head):
            self._convert(partial(OneObjectALine, in_array=bool(start[1])))
            return JsonFields(choose_paths(self._head.split(b"\n"), chooser)) if self._head.strip() else None
        if 2 * len(list(filter(_OBJECT_START.match, lines))) >= _filled(lines):
            return JsonFields(choose_paths(self._head.split(b"\n"), chooser))
        scanner, self._skipped = delimited_scanner(lines, self._head, chooser)
        self._head = b"".join(self._head.split(b"\n", self._skipped)[self._skipped :])
        return scanner


def _requests(lines: list[str]) -> list[re.Match[str]]:
    """The starts of the lines, if most are those of an access log."""
    requests = [found for line in lines if '] "' in line and (found := access_log.LINE_START.match(line[:1000]))]
    return requests if requests and 2 * len(requests) > _filled(lines) else []


def _filled(lines: list[str]) -> int:
    return len(list(filter(str.strip, lines)))
