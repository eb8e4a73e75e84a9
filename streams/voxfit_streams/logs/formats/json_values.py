"""Reading single JSON values in place. Each step returns where its value ends, or `INVALID`."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, bytes_below, bytes_equal, eight_bytes, low_bits, lowest_bit
from voxfit_streams.logs.scanning import BACKSLASH, QUOTE, SPACE, hex_digit

INVALID = -1

_NULL, _TRUE, _FALSE, _NAN = (
    np.uint64(int.from_bytes(word, "little")) for word in (b"null", b"true", b"false", b"NaN")
)
_ESCAPES = np.zeros(256, np.uint8)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')


@inlined
def next_byte(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """The next byte that is not white space (0 at the end), and its place."""
    while at < end:
        byte = data[np.uint64(at)]
        if byte > SPACE or (byte != SPACE and byte != 9 and byte != 10 and byte != 13):
            return byte, at
        at += 1
    return 0, end


@inlined
def string_end(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """For a string whose text starts at `at`: where the text ends once unescaped, and where the string does."""
    while at < end:
        stops = bytes_equal(data, at, QUOTE) | bytes_equal(data, at, BACKSLASH) | bytes_below(data, at, SPACE)
        at += lowest_bit(stops) if stops else VECTOR_BYTES
        if stops and at < end:
            return (at, at + 1) if data[np.uint64(at)] == QUOTE else _unescape(data, at, end)
    return at, INVALID


@inlined
def _code_unit(data: np.ndarray, at: int, end: int) -> int:
    """The value of a \\uXXXX, or a negative number."""
    if at + 6 > end or data[np.uint64(at)] != BACKSLASH or data[np.uint64(at + 1)] != ord("u"):
        return INVALID
    unit = 0
    for place in range(at + 2, at + 6):
        unit = unit * 16 + hex_digit(data[np.uint64(place)])
    return unit


@kernel
def _unescape(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    to = at
    while at < end and data[at] >= SPACE:
        if data[at] == QUOTE:
            return to, at + 1
        if data[at] != BACKSLASH:
            point, width, at = data[at], 1, at + 1
        elif _ESCAPES[data[at + 1]]:
            point, width, at = _ESCAPES[data[at + 1]], 1, at + 2
        else:
            point, at = _code_unit(data, at, end), at + 6
            if point < 0:
                break
            low = _code_unit(data, at, end) if 0xD800 <= point < 0xDC00 else INVALID
            if 0xDC00 <= low < 0xE000:
                point, at = 0x10000 + (point - 0xD800 << 10) + low - 0xDC00, at + 6
            elif 0xD800 <= point < 0xE000:
                point = 0xFFFD  # half a pair, as left by a query cut in the middle of an emoji
            width = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
        for place in range(width - 1, 0, -1):
            data[to + place], point = 0x80 | point & 0x3F, point >> 6
        data[to] = point if width == 1 else point | 0xF00 >> width
        to += width
    return to, INVALID


@inlined
def _digits_end(data: np.ndarray, start: int, end: int) -> int:
    at = start
    while at < end and ord("0") <= data[np.uint64(at)] <= ord("9"):
        at += 1
    return at if at > start else INVALID


@inlined
def number_end(data: np.ndarray, start: int, end: int) -> int:
    start += data[start] == ord("-")
    at = _digits_end(data, start, end)
    if at > start + 1 and data[start] == ord("0"):
        return INVALID
    if 0 <= at < end and data[at] == ord("."):
        at = _digits_end(data, at + 1, end)
    if 0 <= at < end and data[at] | 0x20 == ord("e"):
        at = _digits_end(data, at + 1 + (data[at + 1] == ord("-") or data[at + 1] == ord("+")), end)
    return at


@inlined
def literal_end(data: np.ndarray, at: int, end: int) -> tuple[int, bool]:
    """Also says whether it is null. Python writes a missing number as NaN, so that is null too."""
    ahead = eight_bytes(data, at) & low_bits(8 * (end - at))
    if ahead & low_bits(32) == _NULL or ahead & low_bits(32) == _TRUE:
        return at + 4, ahead & low_bits(32) == _NULL
    if ahead & low_bits(24) == _NAN:
        return at + 3, True
    return at + 5 if ahead & low_bits(40) == _FALSE else INVALID, False
