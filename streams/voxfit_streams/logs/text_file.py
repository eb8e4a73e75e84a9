"""A text log: its format, told from its first bytes, and its sections."""

import codecs
import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, Any, Protocol

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs import blocks, fields
from voxfit_streams.logs.formats import access_log
from voxfit_streams.logs.formats.header import delimited_scanner
from voxfit_streams.logs.formats.json_documents import OneObjectALine
from voxfit_streams.logs.formats.json_objects import JsonObjects, paths_in
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import Records, Section

HEAD_BYTES = 4 << 20
SAMPLE_LINES = 100
SAMPLE_LINE_BYTES = 1 << 16


class Scanner(Protocol):
    """Finds the wanted fields in blocks of one file."""

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        """Of the `size` bytes of whole lines, how many are whole rows."""

    def scan(self, data: np.ndarray, size: int) -> Records:
        """May overwrite the block."""


class TextFile:
    """An open text log, whose scanner has been chosen from its first bytes."""

    def __init__(self, stream: Any, options: LogOptions, filtered: Sequence[str]) -> None:
        self.is_plain = True
        """Whether the rows are the stream's own bytes, so that it can be entered anywhere."""
        self._stream, self._head = stream, b""
        if codecs.lookup(options.encoding).name not in ("utf-8", "utf-8-sig"):
            self._convert(partial(blocks.Recoded, encoding=options.encoding))
        else:
            self._head = stream.read(HEAD_BYTES)
        self._head = self._head.removeprefix(codecs.BOM_UTF8)
        if self._head.startswith(b"PK\x03\x04") or self._head[257:262] == b"ustar":
            raise VoxfitError("this is a workbook, or a zip or tar archive. Save the log as CSV, or unpack it.")
        if self._head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise VoxfitError("this is UTF-16 text. Pass --encoding utf-16.")
        if self._head.count(b"\r", 0, 1 << 12) > 2 * self._head.count(b"\n", 0, 1 << 12) + 1:
            self._convert(partial(blocks.Recoded, encoding="utf-8"))
        self._skipped = 0
        self._scanner = self._recognise(options, filtered) if re.search(rb"\S", self._head) else None

    def sections(self, share_read: Callable[[], float]) -> Iterator[Section]:
        size = blocks.BLOCK_BYTES if len(self._head) > HEAD_BYTES // 2 else min(blocks.BLOCK_BYTES, len(self._head) + 1)
        return self.sections_of(blocks.Rejoined(self._head, self._stream), share_read, size)

    def sections_of(
        self, stream: IO[bytes] | io.RawIOBase, share_read: Callable[[], float], size: int
    ) -> Iterator[Section]:
        if self._scanner is None:
            return
        for block in blocks.blocks(stream, self._scanner.whole_rows, size):
            scan = partial(self._scanner.scan, *block)
            yield Section(scan, share_read(), self._skipped, isinstance(self._scanner, JsonObjects))

    def _convert(self, converter: Callable[[Any], io.RawIOBase]) -> None:
        self._stream = io.BufferedReader(converter(blocks.Rejoined(self._head, self._stream)))
        self._head, self.is_plain = self._stream.read(HEAD_BYTES), False

    def _recognise(self, options: LogOptions, filtered: Sequence[str]) -> Scanner:
        sample = self._head.split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]
        lines = [line[:SAMPLE_LINE_BYTES].decode(errors="surrogateescape") for line in sample]
        filled = [line for line in lines if line.strip()]
        requests = [found for line in filled if (found := access_log.LINE_START.match(line[:1000]))]
        if 2 * len(requests) > len(filled):
            return access_log.AccessLog(all(found["site"] for found in requests), options, filtered)
        if start := re.match(rb"\s*(?:(\[)\s*[{\]]|\{\s*\n)", self._head):
            self._convert(partial(OneObjectALine, in_array=bool(start[1])))
            return self._json(options, filtered)
        if 2 * sum(bool(re.match(r'\s*\{\s*["}]', line)) for line in filled) >= len(filled):
            return self._json(options, filtered)
        scanner, self._skipped = delimited_scanner(lines, options, filtered)
        self._head = self._head[sum(len(line) + 1 for line in sample[: self._skipped]) :]
        return scanner

    def _json(self, options: LogOptions, filtered: Sequence[str]) -> JsonObjects:
        lines = self._head.split(b"\n")
        paths = paths_in(lines[:: len(lines) // SAMPLE_LINES | 1])  # an odd step, for files whose lines alternate
        roles = fields.ROLES[options.no_cookies :]
        if not all(fields.candidates(role, paths, options) for role in roles):
            paths = paths_in(lines)
        if not paths and not self._head.strip():
            return JsonObjects([*fields.ROLES, *filtered])
        if not paths:
            raise VoxfitError(
                "no JSON events were found. A log has an object a line, or an array of them with nothing around it."
            )
        # Objects differ in their fields, so one that --where names may first appear much later.
        others = [(fields.named(name, paths) or [name])[0] for name in filtered]
        return JsonObjects([*fields.choose_all(paths, options), *others])
