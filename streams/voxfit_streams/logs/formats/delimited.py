"""Scanning TSV and CSV."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, bytes_equal, lowest_bit, without_lowest_bit
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.formats.plain_rows import Index, take_plain_rows
from voxfit_streams.logs.formats.quotes import (
    BACKSLASHED,
    DOUBLED,
    STRAY,
    UNFINISHED,
    UNQUOTED,
    end_outside_quotes,
    quoted_cell,
    swallows_rows,
    unescape,
)
from voxfit_streams.logs.records import (
    BLANK,
    COUNT,
    EMPTY,
    FIRST_FILTERED,
    GOOD,
    MALFORMED,
    MAX_ROW_BYTES,
    OVERSIZED,
    QUERY,
    TIME,
    Records,
)
from voxfit_streams.logs.scanning import (
    BACKSLASH,
    NEWLINE,
    QUOTE,
    SPACE,
    TAB,
    count_bytes,
    find,
    is_utf8,
    reject_undecodable,
    trimmed,
)

_UNWANTED = -1


@dataclass(frozen=True)
class Delimited:
    """The scanner of a TSV or CSV file."""

    separator: str
    names: list[str]
    """Of all the columns."""
    wanted: list[str | None]

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        """Where the last row ends that cannot go on past these whole lines."""
        if end := self.sure_row_end(data, size):
            return end
        return self._scan(data, size, Index.of(data, size, ord(self.separator)), [], more_follows=True)[1]

    def sure_row_end(self, data: np.ndarray, size: int) -> int:
        """The same without a scan, and so without knowing where a row starts. 0 if that is not enough to tell."""
        return end_outside_quotes(data, size, ord(self.separator))

    def scan(self, data: np.ndarray, size: int) -> Records:
        index = Index.of(data, size, ord(self.separator))
        all_utf8 = index.is_ascii or is_utf8(data, 0, size)
        records = self._scan(data, size, index, self.wanted, more_follows=False)[0]
        self._skip_repeated_headers(records)
        self._empty_totals(records)
        if not all_utf8:
            reject_undecodable(records)
        return records

    def _empty_totals(self, records: Records) -> None:
        """Google Analytics adds a row with no date and no query, and the words Grand total after its last column."""
        if self.wanted[COUNT : COUNT + 1] in ([], [None]) or None in self.wanted[TIME:COUNT]:
            return
        time, query, count = (self.names.index(self.wanted[place] or "") for place in (TIME, QUERY, COUNT))
        if count > max(time, query):  # so a row that has its count was read past the other two
            has_time, has_query, has_count = (records.fields[place].ends > 0 for place in (TIME, QUERY, COUNT))
            records.status[(records.status == MALFORMED) & has_count & ~has_time & ~has_query] = EMPTY

    def _skip_repeated_headers(self, records: Records) -> None:
        """Files that were joined with cat have them."""
        times, heading = records.fields[TIME], (self.wanted[TIME] or "").encode(errors="replace")
        rows = np.flatnonzero(times.ends - times.starts == len(heading))
        if not len(rows) or not heading:
            return
        for place, byte in enumerate(heading):
            rows = rows[times.data[times.starts[rows] + place] == byte]
        for name, field in zip(self.wanted[:FIRST_FILTERED], records.fields, strict=False):
            for start, end in zip(field.starts[rows], field.ends[rows], strict=True):
                found = field.data[start:end].tobytes().decode(errors="surrogateescape")
                if name and found.strip('\ufeff"').lower() != name.lower():
                    raise VoxfitError(
                        "the header comes again with other columns. Name the files one by one, not joined."
                    )
        records.status[rows] = BLANK

    def _scan(
        self, data: np.ndarray, size: int, index: Index, wanted: list[str | None], more_follows: bool
    ) -> tuple[Records, int]:
        read = [name for name in dict.fromkeys(wanted) if name is not None]
        slots = np.full(len(self.names) + 1, _UNWANTED)
        columns = np.array([self.names.index(name) for name in read], np.uint64)
        slots[columns] = range(len(read))
        needed = 1 + max((self.names.index(name) for name in self.wanted[:FIRST_FILTERED] if name), default=0)
        line_count = len(index.line_ends) - 1
        spans = np.empty((len(read), 2, line_count), np.int64)
        status, lines = np.empty(line_count, np.uint8), np.empty(line_count, np.int64)
        rows, consumed = _scan(
            data, size, ord(self.separator), index, needed, more_follows, columns, slots, spans, status, lines
        )
        fields = [
            Texts.absent(rows) if name is None else Texts(data, *spans[read.index(name), :, :rows]) for name in wanted
        ]
        return Records(fields, status[:rows], lines[:rows], line_count), consumed


@kernel
def _scan(
    data: np.ndarray,
    size: int,
    separator: int,
    index: Index,
    needed: int,
    more_follows: bool,
    columns: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    status: np.ndarray,
    lines: np.ndarray,
) -> tuple[int, int]:
    """Fills the last three arrays, and returns the rows found and the bytes consumed. The block ends with a newline.

    `slots` says where in `spans` each column goes, and `columns` the reverse. A row may lack the columns after the
    first `needed`, and may have empty ones after the last that has a name.
    """
    row, at, line, named = np.uint64(0), 0, 0, len(slots) - 1
    all_stops, line_ends, has_quotes, next_quote = index.stops, index.line_ends, index.has_quotes, -1
    while at < size:
        if next_quote < at:
            next_quote = find(data, at, size, QUOTE) if has_quotes else size
        after = take_plain_rows(
            data, all_stops, line_ends, columns, separator, named, next_quote, line, row, spans, status, lines
        )
        row, at, line = row + np.uint64(after - line), all_stops[line_ends[after]] + 1, after
        if at == size:
            break
        first, column, inner_lines = at, 0, 0
        filled = broken = False
        doubled_slots = backslashed_slots = 0  # bit s: the cell in slot s needs unescaping, once its row proves good
        base, stops = at, _stops(data, at, separator)  # bit i: a cell ends at base + i
        while True:
            slot, start, kind = slots[np.uint64(min(column, named))], at, UNQUOTED
            while has_quotes and separator != TAB and data[np.uint64(start)] == SPACE:
                start += 1
            if has_quotes and data[np.uint64(start)] == QUOTE:
                kind, end, stop = quoted_cell(data, start + 1, min(size, first + MAX_ROW_BYTES + 1), separator)
                if kind == UNFINISHED and end == size and more_follows:
                    return row, first  # type: ignore[return-value]
                newlines = 0 if kind >= STRAY else count_bytes(data, start, end, NEWLINE)
                if kind >= STRAY or _joins_too_much(data, first, start, end, newlines, separator, needed, named):
                    if separator != TAB:  # in CSV a stray quote costs its own line; in TSV it is text
                        at, inner_lines, broken, filled = find(data, first, size, NEWLINE), 0, True, True
                        break
                    kind = UNQUOTED
                else:
                    start, at, inner_lines = start + 1, stop, inner_lines + newlines
                    base, stops = at + 1, _stops(data, at + 1, separator)
                    if slot != _UNWANTED:
                        doubled_slots |= (kind == DOUBLED) << slot
                        backslashed_slots |= (kind == BACKSLASHED) << slot
            if kind == UNQUOTED:
                while not stops:
                    base += VECTOR_BYTES
                    stops = _stops(data, base, separator)
                end = at = base + lowest_bit(stops)
                stops = without_lowest_bit(stops)
            start, end = trimmed(data, start, end)
            filled |= start < end
            broken |= start < end and column >= named
            if slot != _UNWANTED:
                spans[np.uint64(slot), 0, row], spans[np.uint64(slot), 1, row] = (start, end) if start < end else (0, 0)
            column += 1
            if data[np.uint64(at)] == NEWLINE:
                break
            at += 1
        status[row], lines[row] = _verdict(filled, broken or column < needed, at - first), line
        for lacking in range(column, named):
            if slots[lacking] != _UNWANTED:
                spans[slots[lacking], 0, row] = spans[slots[lacking], 1, row] = 0
        if doubled_slots | backslashed_slots and status[row] == GOOD:
            _unescape_slots(data, spans, row, doubled_slots, QUOTE)
            _unescape_slots(data, spans, row, backslashed_slots, BACKSLASH)
        row, at, line = row + np.uint64(1), at + 1, line + 1 + inner_lines
    return row, size  # type: ignore[return-value]


@inlined
def _stops(data: np.ndarray, at: int, separator: int) -> int:
    return bytes_equal(data, at, separator) | bytes_equal(data, at, NEWLINE)


@inlined
def _joins_too_much(
    data: np.ndarray, first: int, start: int, end: int, newlines: int, separator: int, needed: int, named: int
) -> bool:
    """Whether quotes in the row at `first` enclose other rows; or, in TSV, a tab that the row cannot spare."""
    if newlines:
        return swallows_rows(data, start + 1, end, separator, needed)
    if separator != TAB or find(data, start, end, TAB) == end:
        return False
    line_end = find(data, end, len(data) - VECTOR_BYTES, NEWLINE)
    return count_bytes(data, first, line_end, TAB) < named


@inlined
def _verdict(filled: bool, broken: bool, size: int) -> int:
    if not filled:
        return BLANK
    if size > MAX_ROW_BYTES:
        return OVERSIZED
    return MALFORMED if broken else GOOD


@inlined
def _unescape_slots(data: np.ndarray, spans: np.ndarray, row: np.uint64, marked: int, escape: int) -> None:
    for slot in range(len(spans)):
        if marked >> slot & 1:
            spans[slot, 1, row] = unescape(data, spans[slot, 0, row], spans[slot, 1, row], escape)
