"""Kafka's record batches, decoded into arrays. A Python object for each record would cost more than the whole study."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from aiokafka import codec
from crc32c import crc32c

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES
from voxfit_models.vocabulary.events import Texts

_HEADER = struct.Struct(">qiibIhiqqq6xi")
_LENGTH_FROM, _CHECKSUM_FROM = 12, 21
_CODEC_BITS, _APPEND_TIME, _TRANSACTIONAL, _CONTROL = 0x07, 0x08, 0x10, 0x20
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
    millis: np.ndarray
    end: int
    """The offset after the last batch, which may have ended in a gap."""
    epochs: tuple[int, int] | None
    """The leader epochs of the first and the last batch."""
    bytes_an_offset: float
    """As fetched, or 0."""


NOTHING = Unpacked(np.zeros(0, np.int64), Texts.of([]), Texts.of([]), np.zeros(0, np.int64), 0, None, 0)


class _RecordBatch(NamedTuple):
    """The fields of `_HEADER`, and what follows it."""

    base: int
    length: int
    epoch: int
    magic: int
    checksum: int
    attributes: int
    last_delta: int
    first_millis: int
    last_millis: int
    producer: int
    records: int
    body: memoryview


def unpack(fetched: bytes, start: int, until: int | None, aborted: list[tuple[int, int]]) -> Unpacked:
    """The committed records from `start` up to `until`. `aborted` has (producer, first offset) pairs."""
    bodies, batches, epochs = list[bytes | memoryview](), list[int](), list[int]()
    upcoming, aborting = sorted(aborted, key=lambda transaction: -transaction[1]), set()
    end, size, fetched_bytes, fetched_offsets = start, 0, 0, 0
    for batch in _batches(fetched):
        after = batch.base + batch.last_delta + 1
        end = max(end, after)
        epochs.append(batch.epoch)
        fetched_bytes, fetched_offsets = fetched_bytes + batch.length, fetched_offsets + batch.last_delta + 1
        while upcoming and upcoming[-1][1] < after:
            aborting.add(upcoming.pop()[0])
        if batch.attributes & _CONTROL:
            aborting.discard(batch.producer)
        elif batch.records and not (batch.attributes & _TRANSACTIONAL and batch.producer in aborting):
            bodies.append(_decompressed(batch) if batch.attributes & _CODEC_BITS else batch.body)
            # Where the broker sets the time, it is the same for the whole batch.
            millis = (batch.last_millis, 0) if batch.attributes & _APPEND_TIME else (batch.first_millis, 1)
            batches += (batch.base, batch.records, len(bodies[-1]), *millis)
            size += len(bodies[-1])
        if until is not None and end >= until:
            end = until
            break
        if size >= ENOUGH_BYTES and end > start:
            break
    data = np.frombuffer(bytearray().join([*bodies, bytes(VECTOR_BYTES)]), np.uint8)
    table = np.array(batches, np.int64).reshape(-1, 5)
    records = np.empty((6, min(max(sum(batches[1::5]), 0), len(data) // _SMALLEST_RECORD)), np.int64)
    if not _decode(data, table, records):
        raise VoxfitError(f"the records from offset {start} on are damaged")
    offsets, *bounds, times = records[:, slice(*records[0].searchsorted([start, end]))]
    keys, values = Texts(data, *bounds[:2]), Texts(data, *bounds[2:])
    first_and_last = (epochs[0], epochs[-1]) if epochs else None
    return Unpacked(offsets, keys, values, times, end, first_and_last, fetched_bytes / max(fetched_offsets, 1))


def _batches(fetched: bytes) -> Iterator[_RecordBatch]:
    """A fetch may end within a batch, which the next one then starts with."""
    at, view = 0, memoryview(fetched)
    while at + _HEADER.size <= len(fetched):
        header = _HEADER.unpack_from(fetched, at)
        stop = at + _LENGTH_FROM + header[1]
        if stop > len(fetched):
            return
        batch = _RecordBatch._make((*header, view[at + _HEADER.size : stop]))
        if batch.magic != 2:
            raise VoxfitError(f"offset {batch.base} is not in the record format of Kafka 0.11 and later")
        if stop < at + _HEADER.size or crc32c(view[at + _CHECKSUM_FROM : stop]) != batch.checksum:
            raise VoxfitError(f"the records from offset {batch.base} on are damaged")
        yield batch
        at = stop


def _decompressed(batch: _RecordBatch) -> bytes:
    try:
        body = _DECOMPRESS[batch.attributes & _CODEC_BITS](batch.body)
    except Exception:  # each codec has errors of its own
        raise VoxfitError(f"the records from offset {batch.base} on cannot be decompressed") from None
    if len(body) > MAX_BATCH_BYTES:
        raise VoxfitError(f"the batch at offset {batch.base} holds more than {MAX_BATCH_BYTES >> 20} MiB")
    return body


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
    """Fill in each record's offset, the bounds of its key and value, and its time. A null is empty.

    A batch is its base offset, records, bytes, time, and 1 if its records add their own deltas to that time.
    """
    row = batch_end = 0
    for batch in range(len(batches)):
        at, batch_end = batch_end, batch_end + batches[batch, 2]
        for _ in range(batches[batch, 1]):
            length, at = _varint(data, at, batch_end)
            if not 0 < length <= batch_end - at or row == records.shape[1]:
                return False
            stop = at + length
            later, at = _varint(data, at + 1, stop)  # after a byte of attributes
            records[5, row] = batches[batch, 3] + batches[batch, 4] * later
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
