"""Steps that the scanners share."""

import codecs

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import (
    VECTOR_BYTES,
    bit_count,
    bytes_below,
    bytes_equal,
    eight_bytes,
    low_bits,
    lowest_bit,
    without_lowest_bit,
)
from voxfit_streams.logs.records import BLANK, GOOD, MAX_ROW_BYTES, OVERSIZED, UNDECODABLE, Records

_BOM = np.uint64(int.from_bytes(codecs.BOM_UTF8, "little"))
TAB, NEWLINE, RETURN, SPACE, QUOTE, BACKSLASH = b'\t\n\r "\\'


@kernel
def is_utf8(data: np.ndarray, start: int, end: int) -> bool:
    """Each leading byte makes continuation bytes due; text is valid if exactly those follow."""
    owed = wrong = np.uint64(0)
    for at in range(start, end, VECTOR_BYTES):
        inside = low_bits(end - at)
        high = ~bytes_below(data, at, 0x80) & inside
        if not high | owed:
            continue
        two, three = ~bytes_below(data, at, 0xC0) & inside, ~bytes_below(data, at, 0xE0) & inside
        four = ~bytes_below(data, at, 0xF0) & inside
        due = owed | two << np.uint64(1) | three << np.uint64(2) | four << np.uint64(3)
        owed = two >> np.uint64(63) | three >> np.uint64(62) | four >> np.uint64(61)
        wrong |= due ^ (high & ~two) | two & (bytes_below(data, at, 0xC2) | ~bytes_below(data, at, 0xF5))
        if three:  # overlong forms, surrogates, and points past U+10FFFF
            under_a0, under_90 = bytes_below(data, at + 1, 0xA0), bytes_below(data, at + 1, 0x90)
            wrong |= three & (bytes_equal(data, at, 0xE0) & under_a0 | bytes_equal(data, at, 0xED) & ~under_a0)
            wrong |= four & (bytes_equal(data, at, 0xF0) & under_90 | bytes_equal(data, at, 0xF4) & ~under_90)
    return not wrong | owed


def reject_undecodable(records: Records) -> None:
    """Only the wanted fields are checked, so a bad byte in another costs nothing."""
    rows = np.flatnonzero(records.status == GOOD)
    for field in records.fields:
        records.status[rows[~are_utf8(*field.take(rows))]] = UNDECODABLE


def in_utf8(content: bytes, encoding: str) -> bytes:
    """Bytes that do not decode stay invalid, so that their row is rejected if it needs them."""
    return content.decode(encoding, "surrogateescape").encode(errors="surrogatepass")


@inlined
def same_bytes(data: np.ndarray, start: int, other: np.ndarray, other_start: int, length: int) -> bool:
    for done in range(0, length, 8):
        differences = eight_bytes(data, start + done) ^ eight_bytes(other, other_start + done)
        if differences & low_bits(8 * (length - done)):
            return False
    return True


@inlined
def find(data: np.ndarray, at: int, end: int, byte: int) -> int:
    """Where the byte next stands, or `end`."""
    while at < end:
        found = bytes_equal(data, at, byte)
        if found:
            return min(at + lowest_bit(found), end)
        at += VECTOR_BYTES
    return end


@inlined
def _is_space(byte: int) -> bool:
    return byte <= SPACE and (byte >= 0x1C or 9 <= byte <= 13)


@inlined
def trimmed(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The span without ASCII white space at either end."""
    while start < end and _is_space(data[np.uint64(start)]):
        start += 1
    while start < end and _is_space(data[np.uint64(end - 1)]):
        end -= 1
    return start, end


@inlined
def hex_digit(byte: int) -> int:
    """Its value, or a number so negative that no other digits make up for it."""
    if ord("0") <= byte <= ord("9"):
        return byte - ord("0")
    return (byte | 0x20) - ord("a") + 10 if ord("a") <= byte | 0x20 <= ord("f") else -(1 << 32)


@kernel
def count_bytes(data: np.ndarray, start: int, end: int, byte: int) -> int:
    count = 0
    for at in range(start, end, VECTOR_BYTES):
        count += bit_count(bytes_equal(data, at, byte) & low_bits(end - at))
    return count


@kernel
def after_last(data: np.ndarray, end: int, byte: int) -> int:
    """The place after the last such byte in `data[:end]`, or 0."""
    while end >= VECTOR_BYTES and not bytes_equal(data, end - VECTOR_BYTES, byte):
        end -= VECTOR_BYTES
    while end and data[end - 1] != byte:
        end -= 1
    return end


def split_lines(data: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, end and status of each line of a block that ends with a newline."""
    starts, ends = np.empty((2, count_bytes(data, 0, size, NEWLINE)), np.int64)
    status = np.empty(len(starts), np.uint8)
    _split_lines(data, size, starts, ends, status)
    return starts, ends, status


@kernel
def _split_lines(data: np.ndarray, size: int, starts: np.ndarray, ends: np.ndarray, status: np.ndarray) -> None:
    line = start = 0
    for at in range(0, size, VECTOR_BYTES):
        newlines = bytes_equal(data, at, NEWLINE) & low_bits(size - at)
        while newlines:
            end = at + lowest_bit(newlines)
            has_bom = eight_bytes(data, start) & low_bits(24) == _BOM  # in files that were joined with cat
            starts[line], ends[line] = trimmed(data, start + 3 * has_bom, end)
            status[line] = OVERSIZED if end - start > MAX_ROW_BYTES else GOOD if starts[line] < ends[line] else BLANK
            line, start, newlines = line + 1, end + 1, without_lowest_bit(newlines)


@kernel
def are_utf8(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    valid = np.empty(len(starts), np.bool_)
    for i in range(len(starts)):
        valid[i] = is_utf8(data, starts[i], ends[i])
    return valid


@kernel
def are_ascii(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    plain = np.ones(len(starts), np.bool_)
    for i in range(len(starts)):
        for at in range(starts[i], ends[i], VECTOR_BYTES):
            plain[i] &= not ~bytes_below(data, at, 0x80) & low_bits(ends[i] - at)
    return plain
