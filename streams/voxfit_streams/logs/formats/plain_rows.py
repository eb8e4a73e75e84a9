"""Most rows of a delimited file have no quote and one cell for each column. Those need no parser, only an index."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import (
    VECTOR_BYTES,
    bit_count,
    bytes_below,
    bytes_equal,
    low_bits,
    lowest_bit,
    without_lowest_bit,
)
from voxfit_streams.logs.records import GOOD, MAX_ROW_BYTES
from voxfit_streams.logs.scanning import NEWLINE, QUOTE, trimmed

U = np.uint64
_USUAL_CELL_BYTES = 8
_STOPS_A_TURN, _LINES_A_TURN = 6, 2
"""Most vectors then take one turn of each loop, which the processor can predict."""


class Index(NamedTuple):
    """Where a block's separators and newlines stand."""

    stops: np.ndarray
    """Both kinds, after a first one at -1."""
    line_ends: np.ndarray
    """Which of the stops are newlines, after a first 0."""
    has_quotes: bool
    is_ascii: bool

    @classmethod
    def of(cls, data: np.ndarray, size: int, separator: int) -> "Index":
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
        if found + U(VECTOR_BYTES + _STOPS_A_TURN) > len(stops):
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
        to, found = found, found + U(bit_count(both))
        while to < found:
            for _ in range(_STOPS_A_TURN):
                stops[to] = at + lowest_bit(both)
                to, both = to + U(1), without_lowest_bit(both)
    return int(lines) - 1, quotes != 0, high == 0


@inlined
def take_plain_rows(
    data: np.ndarray,
    stops: np.ndarray,
    line_ends: np.ndarray,
    columns: np.ndarray,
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
    while line + 1 < len(line_ends):
        first, last = U(line_ends[U(line)]), U(line_ends[U(line + 1)])
        if last - first != width or stops[last] >= limit or stops[last] - stops[first] > MAX_ROW_BYTES:
            break
        filled = False
        for slot in range(len(columns)):
            before = first + columns[slot]
            start, end = trimmed(data, stops[before] + 1, np.int64(stops[before + U(1)]))  # type: ignore[arg-type]
            spans[slot, 0, row], spans[slot, 1, row] = (start, end) if start < end else (0, 0)
            filled |= start < end
        if not filled:
            break
        status[row], lines[row] = GOOD, line
        row, line = row + U(1), line + 1
    return line
