"""Most rows of a delimited file have no quote and one cell for each column. Those need no parser, only an index."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.bit_lists import SPARE_PLACES, list_bits
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import (
    VECTOR_BYTES,
    U,
    bit_count,
    bytes_below,
    bytes_equal,
    low_bits,
    without_lowest_bit,
)
from voxfit_streams.logs.records import GOOD, MAX_ROW_BYTES
from voxfit_streams.logs.scanning import NEWLINE, QUOTE, SPACE, trimmed

_USUAL_CELL_BYTES = 8
_LINES_A_TURN = 2
"""Most vectors then take one turn of the loop, which the processor can predict."""
_LINES_AT_ONCE = 256
"""They stay in the fastest cache while one column after another is taken."""


class Index(NamedTuple):
    """Where a block's separators and newlines stand."""

    stops: np.ndarray
    """Both kinds, after a first one at -1."""
    line_ends: np.ndarray
    """Which of the stops are newlines, after a first 0."""
    has_quotes: bool
    is_ascii: bool

    @classmethod
    def of(cls, data: np.ndarray, size: int, separator: int) -> Index:
        for room in (size // _USUAL_CELL_BYTES, size):  # a large array would be fresh memory each time
            stops, line_ends = np.empty((2, room + 2 * VECTOR_BYTES), np.int32)
            lines, has_quotes, is_ascii = _index(data, size, separator, stops, line_ends)
            if lines >= 0:
                break
        return cls(stops, line_ends[: lines + 1], has_quotes, is_ascii)


@kernel
def _index(
    data: np.ndarray, size: int, separator: int, stops: np.ndarray, line_ends: np.ndarray
) -> tuple[int, bool, bool]:
    """Returns the number of lines, or -1 if the arrays are too short."""
    stops[0], line_ends[0] = -1, 0
    found, lines, quotes, high = U(1), U(1), U(0), U(0)
    for at in range(0, size, VECTOR_BYTES):
        if found + U(VECTOR_BYTES + SPARE_PLACES) > len(stops):
            return -1, False, False
        inside = low_bits(size - at)
        newlines = bytes_equal(data, at, NEWLINE) & inside
        both = bytes_equal(data, at, separator) & inside | newlines
        quotes, high = quotes | bytes_equal(data, at, QUOTE) & inside, high | ~bytes_below(data, at, 0x80) & inside
        to, lines = lines, lines + U(bit_count(newlines))
        while to < lines:
            for _ in range(_LINES_A_TURN):
                line_ends[to] = found + U(bit_count(both & (newlines ^ (newlines - U(1))) >> U(1)))
                to, newlines = to + U(1), without_lowest_bit(newlines)
        found = list_bits(both, at, stops, found)
    return int(lines) - 1, quotes != 0, high == 0


@inlined
def take_plain_rows(
    data: np.ndarray,
    stops: np.ndarray,
    line_ends: np.ndarray,
    columns: np.ndarray,
    separator: int,
    width: int,
    limit: int,
    line: int,
    row: np.uint64,
    spans: np.ndarray,
    status: np.ndarray,
    lines: np.ndarray,
) -> int:
    """Take the lines from `line` on that have `width` cells and end before `limit`. Returns the first that is left.

    `columns` has the column for each field of `spans`.
    """
    while True:
        first, end = U(line), U(min(line + _LINES_AT_ONCE, len(line_ends) - 1))
        count = U(0)
        while first + count < end and _is_plain(data, stops, line_ends, first + count, separator, width, limit):
            status[row + count], lines[row + count] = GOOD, first + count
            count += U(1)
        for slot in range(len(columns)):
            before, starts, ends = U(line_ends[first]) + columns[slot], spans[slot, 0], spans[slot, 1]
            for to in range(row, row + count):
                start, stop = np.int64(stops[before]) + 1, np.int64(stops[before + U(1)])
                if (data[U(start)] <= SPACE) | (data[U(stop - (stop > 0))] <= SPACE) | (start == stop):
                    start, stop = trimmed(data, start, stop)  # type: ignore[arg-type, assignment]
                    start, stop = (start, stop) if start < stop else (0, 0)  # type: ignore[assignment]
                starts[to], ends[to], before = start, stop, before + U(width)
        row, line = row + count, line + np.int64(count)  # type: ignore[assignment]
        if count < _LINES_AT_ONCE:
            return line


@inlined
def _is_plain(
    data: np.ndarray, stops: np.ndarray, line_ends: np.ndarray, line: np.uint64, separator: int, width: int, limit: int
) -> bool:
    first, last = U(line_ends[line]), U(line_ends[line + U(1)])
    start, end = stops[first] + 1, stops[last]
    blanks = bytes_below(data, start, SPACE + 1) | bytes_equal(data, start, separator)
    is_filled = ~blanks & low_bits(end - start) != 0
    return is_filled & (last - first == U(width)) & (end < limit) & (end - start < MAX_ROW_BYTES)
