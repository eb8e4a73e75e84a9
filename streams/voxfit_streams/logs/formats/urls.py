"""Reading one parameter of a URL, in place."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_streams.logs.scanning import BACKSLASH, SPACE, find, hex_digit


@inlined
def parameter_value(data: np.ndarray, start: int, end: int, prefix: np.ndarray) -> tuple[int, int]:
    """In a=1&b=2, the span of the first value whose name and = are `prefix`; or (0, 0)."""
    while start < end:
        pair_end = find(data, start, end, ord("&"))
        value_start = _after(data, start, pair_end, prefix)
        if value_start:
            return value_start, pair_end
        start = pair_end + 1
    return 0, 0


@inlined
def percent_decode(data: np.ndarray, at: int, end: int) -> int:
    """Decode the span over itself, and return its new end. An escape that is not whole stays as it is."""
    to = at
    while at < end:
        byte, width = _next_byte(data, at, end)
        data[np.uint64(to)] = byte
        to, at = to + 1, at + width
    return to


@kernel
def _after(data: np.ndarray, at: int, end: int, prefix: np.ndarray) -> int:
    """Where the prefix ends, however the URL spells it; or 0, if the span starts otherwise."""
    for wanted in prefix:
        if at >= end:
            return 0
        byte, width = _next_byte(data, at, end)
        if byte != wanted:
            return 0
        at += width
    return at


@inlined
def _next_byte(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The byte that is spelled at `at`, and the length of its spelling."""
    if data[np.uint64(at)] > BACKSLASH:  # a lower-case letter, as most are
        return data[np.uint64(at)], 1
    if data[at] == ord("+"):
        return SPACE, 1
    if data[at] == ord("%") and at + 3 <= end and _hex_pair(data, at + 1) >= 0:
        return _hex_pair(data, at + 1), 3
    is_server_escape = data[at] == BACKSLASH and data[at + 1] == ord("x")  # for a raw byte outside ASCII
    if is_server_escape and at + 4 <= end and _hex_pair(data, at + 2) >= 0:
        return _hex_pair(data, at + 2), 4
    return data[at], 1


@inlined
def _hex_pair(data: np.ndarray, at: int) -> int:
    """The value of two hexadecimal digits, or a negative number."""
    return 16 * hex_digit(data[at]) + hex_digit(data[at + 1])
