"""Kafka's record batches, decoded into arrays. A Python object for each record would cost more than the whole study."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from aiokafka import codec
from aiokafka.record.util import calc_crc32c

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES
from voxfit_models.vocabulary.events import Texts

# Base offset, length, magic, checksum, attributes, last offset delta, producer id, records.
_HEADER = struct.Struct(">qi4xbIhi16xq6xi")
_LENGTH_FROM, _CHECKSUM_FROM = 12, 21
_CODEC_BITS, _TRANSACTIONAL, _CONTROL = 0x07, 0x10, 0x20
_DECOMPRESS = {1: codec.gzip_decode, 2: codec.snappy_decode, 3: codec.lz4_decode, 4: codec.zstd_decode}
_SMALLEST_RECORD = 7

# A small fetch can unpack to gigabytes, and the word kernels address a block's bytes with 32 bits.
ENOUGH_BYTES = 32 << 20
"""Batches beyond this are left for the next fetch."""
MAX_BATCH_BYTES = 512 << 20


class Unpacked(NamedTuple):
    """The records of one fetch."""

    offsets: np.ndarray
    keys: Texts
    values: Texts
    end: int
    """The offset after the last batch, which may have ended in a gap."""


def unpack(fetched: bytes, start: int, until: int | None, aborted: list[tuple[int, int]]) -> Unpacked:
    """The committed records from `start` up to `until`. `aborted` has (producer, first offset) pairs."""
    bodies, batches, end = list[bytes | memoryview](), list[int](), start
    upcoming, aborting = sorted(aborted, key=lambda transaction: -transaction[1]), set()
    size = 0
    for base, after, attributes, producer, count, body in _batches(fetched):
        if size >= ENOUGH_BYTES and end > start:
            break
        end = max(end, after)
        while upcoming and upcoming[-1][1] < after:
            aborting.add(upcoming.pop()[0])
        if attributes & _CONTROL:
            aborting.discard(producer)
        elif count and not (attributes & _TRANSACTIONAL and producer in aborting):
            bodies.append(_decompressed(body, attributes & _CODEC_BITS, base) if attributes & _CODEC_BITS else body)
            if len(bodies[-1]) > MAX_BATCH_BYTES:
                raise VoxfitError(f"the batch at offset {base} holds more than {MAX_BATCH_BYTES >> 20} MiB")
            batches += (base, count, len(bodies[-1]))
            size += len(bodies[-1])
        if until is not None and end >= until:
            end = until
            break
    data = np.frombuffer(bytearray().join([*bodies, bytes(VECTOR_BYTES)]), np.uint8)
    table = np.array(batches, np.int64).reshape(-1, 3)
    records = np.empty((5, np.clip(table[:, 1].sum(), 0, len(data) // _SMALLEST_RECORD)), np.int64)
    if not _decode(data, table, records):
        raise VoxfitError(f"the records from offset {start} on are damaged")
    offsets, *bounds = records[:, slice(*records[0].searchsorted([start, end]))]
    return Unpacked(offsets, Texts(data, *bounds[:2]), Texts(data, *bounds[2:]), end)


def _batches(fetched: bytes) -> Iterator[tuple[int, int, int, int, int, memoryview]]:
    """A fetch may end within a batch, which the next one then starts with."""
    at, view = 0, memoryview(fetched)
    while at + _HEADER.size <= len(fetched):
        base, length, magic, checksum, attributes, last, producer, count = _HEADER.unpack_from(fetched, at)
        stop = at + _LENGTH_FROM + length
        if stop > len(fetched):
            return
        if magic != 2:
            raise VoxfitError(f"offset {base} is not in the record format of Kafka 0.11 and later")
        if stop < at + _HEADER.size or calc_crc32c(view[at + _CHECKSUM_FROM : stop]) != checksum:
            raise VoxfitError(f"the records from offset {base} on are damaged")
        yield base, base + last + 1, attributes, producer, count, view[at + _HEADER.size : stop]
        at = stop


def _decompressed(body: memoryview, codec_number: int, base: int) -> bytes:
    try:
        return _DECOMPRESS[codec_number](body)
    except Exception:  # each codec has errors of its own
        raise VoxfitError(f"the records from offset {base} on cannot be decompressed") from None


@inlined
def _varint(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """A zigzag-coded number and the place after it, which lies past `stop` if the number does not end in time."""
    number = shift = 0
    while at < stop and shift < 70:
        byte: Any = np.int64(data[at])
        number |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if byte < 0x80:
            return (number >> 1) ^ -(number & 1), at
    return 0, stop + 1


@kernel
def _decode(data: np.ndarray, batches: np.ndarray, records: np.ndarray) -> bool:
    """Fill in each record's offset and the bounds of its key and value. A null is empty; headers are skipped."""
    row = batch_end = 0
    for batch in range(len(batches)):
        at, batch_end = batch_end, batch_end + batches[batch, 2]
        for _ in range(batches[batch, 1]):
            length, at = _varint(data, at, batch_end)
            if not 0 < length <= batch_end - at or row == records.shape[1]:
                return False
            stop = at + length
            _, at = _varint(data, at + 1, stop)  # the attributes, then the time
            delta, at = _varint(data, at, stop)
            records[0, row] = batches[batch, 0] + delta
            for field in (1, 3):
                length, at = _varint(data, at, stop)
                if max(length, 0) > stop - at:
                    return False
                records[field, row] = at
                at += max(length, 0)
                records[field + 1, row] = at
            row, at = row + 1, stop
    return row == records.shape[1]
