"""Quoted cells in CSV and TSV. A quote may also be one that somebody typed, which must not swallow the rows below."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_streams.logs.records import MAX_ROW_BYTES
from voxfit_streams.logs.scanning import BACKSLASH, NEWLINE, QUOTE, RETURN, SPACE, TAB, after_last, count_bytes, find

UNQUOTED, QUOTED, DOUBLED, BACKSLASHED, STRAY, UNFINISHED = range(6)
"""Kinds of cell. DOUBLED and BACKSLASHED are quoted, and say how the quotes inside are written."""

_TIME_DIGITS, _TIME_BYTES = 6, 40
"""Every way to write a date has this many digits at least, and this many bytes at most."""


@inlined
def quoted_cell(data: np.ndarray, start: int, limit: int, separator: int) -> tuple[int, int, int]:
    """For a cell whose text starts after a quote: its kind, where its text ends, and where its separator stands."""
    end, kind = find(data, start, limit, QUOTE), QUOTED
    if end < limit and data[end - 1] == BACKSLASH and separator != TAB:  # as Spark writes; or a path, in RFC 4180
        escaped_end = _unescaped_quote(data, start, limit)
        stop = _after_padding(data, escaped_end + 1, limit, separator)
        if escaped_end > end and data[escaped_end] == QUOTE and _ends_cell(data[stop], separator):
            return BACKSLASHED, escaped_end, stop
    while end < limit and data[end + 1] == QUOTE:
        end, kind = find(data, end + 2, limit, QUOTE), DOUBLED
    if end == limit:
        return UNFINISHED, end, end
    stop = _after_padding(data, end + 1, limit, separator)
    return kind if _ends_cell(data[stop], separator) else STRAY, end, stop


@kernel
def end_outside_quotes(data: np.ndarray, end: int, separator: int) -> int:
    """A late line end at which no quoted cell can be open, or 0. To look back for one saves a whole scan."""
    while end:
        first = max(0, end - MAX_ROW_BYTES - 2)  # no row is longer
        quote = first + after_last(data[first:], end - first, QUOTE) - 1
        if quote < first:
            break
        may_open_or_be_escaped = quote == 0 or data[quote - 1] in (separator, NEWLINE, SPACE, QUOTE, BACKSLASH)
        if not may_open_or_be_escaped:
            break
        end = after_last(data, quote, NEWLINE)
    return end


@kernel
def swallows_rows(data: np.ndarray, start: int, end: int, separator: int, columns: int) -> bool:
    """Whether quoted text of several lines is really rows, between a typed "quote and a later 55".

    TSV writers often leave quotes as they are, so one row is evidence enough. In CSV it takes two.
    """
    separators, times = count_bytes(data, start, end, separator), _count_times(data, start, end, separator)
    if separator == TAB:
        return separators > 0 and times > 0
    rows = min(times, separators // max(columns - 1, 1))
    return rows >= 2 and 2 * rows >= count_bytes(data, start, end, NEWLINE)


@kernel
def _count_times(data: np.ndarray, start: int, end: int, separator: int) -> int:
    """How many of the cells in this text could be a time."""
    times = digits = length = 0
    for at in range(start, end + 1):
        if at == end or _ends_cell(data[at], separator):
            times += digits >= _TIME_DIGITS and length <= _TIME_BYTES
            digits = length = 0
        else:
            digits, length = digits + (ord("0") <= data[at] <= ord("9")), length + 1
    return times


@kernel
def unescape(data: np.ndarray, at: int, end: int, escape: int) -> int:
    """Drop each escape that stands before a quote or before another escape, and return the new end."""
    to = at
    while at < end:
        if data[at] == escape and at + 1 < end and (data[at + 1] == QUOTE or data[at + 1] == escape):
            at += 1
        data[to] = data[at]
        to, at = to + 1, at + 1
    return to


@kernel
def _unescaped_quote(data: np.ndarray, at: int, limit: int) -> int:
    """Where the next quote stands that no backslash escapes; or where the line ends."""
    while at < limit - 1 and data[at] != QUOTE and data[at] != NEWLINE:
        at += 2 if data[at] == BACKSLASH and data[at + 1] != NEWLINE else 1
    return min(at, limit - 1)


@inlined
def _after_padding(data: np.ndarray, at: int, limit: int, separator: int) -> int:
    """CSV may have spaces around a quoted cell. In TSV they show that the quotes were typed."""
    while at < limit and (data[np.uint64(at)] == RETURN or (data[np.uint64(at)] == SPACE and separator != TAB)):
        at += 1
    return at


@inlined
def _ends_cell(byte: int, separator: int) -> bool:
    return byte in (separator, NEWLINE)
