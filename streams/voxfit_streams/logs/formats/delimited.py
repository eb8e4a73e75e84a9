"""Scanning TSV and CSV."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, bytes_equal, lowest_bit, without_lowest_bit
from voxfit_streams.logs.records import BLANK, GOOD, MALFORMED, MAX_ROW_BYTES, TIME, Records
from voxfit_streams.logs.scanning import (
    NEWLINE,
    QUOTE,
    RETURN,
    SPACE,
    count_lines,
    find,
    is_utf8,
    soundness,
    trimmed,
)


@dataclass(frozen=True)
class Delimited:
    """The scanner of a TSV or CSV file."""

    separator: str
    quoted: bool
    """Whether quotes enclose fields, as in RFC 4180, or are text."""
    columns: int
    wanted: list[int | None]
    """The column of each field."""
    headings: list[str | None]
    """The names of the cookie, the time and the query."""

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        """Where the last row ends that cannot go on past these whole lines."""
        if not self.quoted or find(data, 0, size, QUOTE) == size:
            return size
        return self._scan(data, size, [], more_follows=True)[1]

    def scan(self, data: np.ndarray, size: int) -> Records:
        records = self._scan(data, size, self.wanted, more_follows=False)[0]
        self._skip_repeated_headers(records)
        return records

    def _skip_repeated_headers(self, records: Records) -> None:
        """Files that were joined with cat have them."""
        times, heading = records.fields[TIME], (self.headings[TIME] or "").encode(errors="replace")
        rows = np.flatnonzero(times.ends - times.starts == len(heading))
        if not len(rows):
            return
        for place, byte in enumerate(heading):
            rows = rows[times.data[times.starts[rows] + place] == byte]
        for name, field in zip(self.headings, records.fields, strict=False):
            if name and any(found.strip('\ufeff"').lower() != name.lower() for found in field.take(rows).strings()):
                raise VoxfitError("the header comes again with other columns. Name the files one by one, not joined.")
        records.status[rows] = BLANK

    def _scan(self, data: np.ndarray, size: int, wanted: list[int | None], more_follows: bool) -> tuple[Records, int]:
        columns = sorted({column for column in wanted if column is not None})
        slots = np.full(self.columns + 1, -1)
        slots[columns] = range(len(columns))
        line_count = count_lines(data, 0, size)
        spans = np.empty((len(columns) + 1, 2, line_count), np.int64)
        status, lines = np.empty(line_count, np.uint8), np.empty(line_count, np.int32)
        needed = max((column or 0 for column in wanted[:3]), default=0) + 1
        shape = (ord(self.separator), self.quoted, needed, more_follows, is_utf8(data, 0, size))
        rows, consumed = _scan(data, size, *shape, slots, spans, status, lines)
        if None in wanted:
            spans[-1] = 0
        fields = [spans[-1 if column is None else slots[column]] for column in wanted]
        return Records.of_spans(data, fields, status[:rows], lines, line_count), consumed


@inlined
def _closing_quote(data: np.ndarray, at: int, limit: int) -> tuple[int, bool]:
    """Where a quoted field's text ends (or `limit`), and whether it holds doubled quotes."""
    at, doubled = find(data, at, limit, QUOTE), False
    while at < limit and data[at + 1] == QUOTE:
        at, doubled = find(data, at + 2, limit, QUOTE), True
    return at, doubled


@kernel
def _undouble_quotes(data: np.ndarray, start: int, end: int) -> int:
    to = start
    while start < end:
        data[to] = data[start]
        to, start = to + 1, start + 1 + (data[start] == QUOTE)
    return to


@kernel
def _scan(
    data: np.ndarray,
    size: int,
    separator: int,
    quoted: bool,
    needed: int,
    more_follows: bool,
    all_utf8: bool,
    slots: np.ndarray,
    spans: np.ndarray,
    status: np.ndarray,
    lines: np.ndarray,
) -> tuple[int, int]:
    """Returns the rows found and the bytes consumed. `data[size - 1]` is a newline.

    A row may lack columns after the last needed one, and have empty ones after the last named one.
    """
    row, at, line, named = np.uint64(0), 0, 0, len(slots) - 1
    while at < size:
        first, column, inner_lines = at, 0, 0
        filled = broken = False
        doubled_slots = 0
        base, stops = at, bytes_equal(data, at, separator) | bytes_equal(data, at, NEWLINE)
        while True:
            slot, start = slots[np.uint64(min(column, named))], at
            while quoted and data[np.uint64(start)] == SPACE:
                start += 1
            if quoted and data[np.uint64(start)] == QUOTE:
                start, limit = start + 1, min(size, first + MAX_ROW_BYTES + 1)
                end, doubled = _closing_quote(data, start, limit)
                if end == size and more_follows:
                    return row, first  # type: ignore[return-value]
                at = end + 1
                while end < limit and (data[at] == SPACE or data[at] == RETURN):
                    at += 1
                if end == limit or (data[at] != separator and data[at] != NEWLINE):
                    # A stray quote costs its own line, and not those that it seemed to enclose.
                    at, inner_lines, broken, filled = find(data, first, size, NEWLINE), 0, True, True
                    break
                inner_lines += count_lines(data, start, end)
                doubled_slots |= 1 << slot if doubled and slot >= 0 else 0
                base = at + 1
                stops = bytes_equal(data, min(base, size), separator) | bytes_equal(data, min(base, size), NEWLINE)
            else:
                while not stops:
                    base += VECTOR_BYTES
                    stops = bytes_equal(data, base, separator) | bytes_equal(data, base, NEWLINE)
                end = at = base + lowest_bit(stops)
                stops = without_lowest_bit(stops)
            start, end = trimmed(data, start, end)
            filled |= start < end
            broken |= start < end and column >= named
            if slot >= 0:
                spans[np.uint64(slot), 0, row], spans[np.uint64(slot), 1, row] = (start, end) if start < end else (0, 0)
            column += 1
            if data[np.uint64(at)] == NEWLINE:
                break
            at += 1
        verdict = soundness(data, first, at, all_utf8) if filled else BLANK
        status[row], lines[row] = MALFORMED if verdict == GOOD and (broken or column < needed) else verdict, line
        for absent in range(column if status[row] == GOOD else 0, named):
            if slots[absent] >= 0:
                spans[slots[absent], 0, row] = spans[slots[absent], 1, row] = 0
        if doubled_slots and status[row] == GOOD:
            for slot in range(len(spans)):
                if doubled_slots >> slot & 1:
                    spans[slot, 1, row] = _undouble_quotes(data, spans[slot, 0, row], spans[slot, 1, row])
        row, at, line = row + np.uint64(1), at + 1, line + 1 + inner_lines
    return row, size  # type: ignore[return-value]
