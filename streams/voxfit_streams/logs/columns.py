"""Between Polars columns and the engine's spans of text."""

from typing import NamedTuple

import nanoarrow
import numpy as np
import polars as pl

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, copy_from
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.scanning import trimmed

# An Arrow string view is four 32-bit numbers: a length, then the text itself if it fits in the other three, or else
# its first bytes, the number of a buffer, and an offset into that buffer.
_LENGTH, _PREFIX, _BUFFER, _OFFSET = range(4)
_VIEW_BYTES, _LENGTH_BYTES, _INLINE_BYTES = 16, 4, 12
FEW_CHUNKS = 8
"""So many are read faster one by one than joined."""


def series_of(texts: Texts) -> pl.Series:
    """The span (0, 0) becomes null. The text must be valid UTF-8."""
    offsets = np.concatenate([[0], (texts.ends - texts.starts).cumsum()])
    present = np.packbits(texts.ends > 0, bitorder="little")
    buffers = [present, offsets, texts.joined(b"")]
    return pl.Series(nanoarrow.c_array_from_buffers(nanoarrow.large_string(), len(texts.ends), buffers))


def texts_of(series: pl.Series) -> Texts:
    """Trimmed, as the fields of a text log are. Null becomes the span (0, 0)."""
    if series.null_count() == len(series):
        return Texts.absent(len(series))
    column = series if series.dtype == pl.Binary else series.cast(pl.String)
    chunks = [
        _Chunk.of(chunk)
        for chunk in (column if column.n_chunks() <= FEW_CHUNKS else column.rechunk()).get_chunks()
        if len(chunk)
    ]
    data = np.empty(1 + sum(_total_length(chunk.views, chunk.present) for chunk in chunks) + VECTOR_BYTES, np.uint8)
    (starts, ends), row, size = np.empty((2, len(column)), np.int64), 0, 1  # a first empty string must not look null
    for views, present, places, _ in chunks:
        size, row = _gather(views, present, places, data, size, starts[row:], ends[row:]), row + len(views)
    return Texts(data, starts, ends)


class _Chunk(NamedTuple):
    """An Arrow array of string views."""

    views: np.ndarray
    present: np.ndarray
    places: np.ndarray
    """The address and size of the views themselves, and then of each buffer of text."""
    owner: object
    """Keeps those alive."""

    @classmethod
    def of(cls, chunk: pl.Series) -> "_Chunk":
        exported = nanoarrow.c_array(nanoarrow.Array(chunk))
        # Arrow's buffers are the nulls, the views, those that hold text, and last the sizes of these.
        buffers = [np.frombuffer(buffer, np.uint8) for buffer in list(exported.view().buffers)[1:-1]]
        buffers[0] = buffers[0][_VIEW_BYTES * exported.offset :][: _VIEW_BYTES * len(chunk)]
        present = chunk.is_not_null().to_numpy(writable=True) if chunk.has_nulls() else np.ones(len(chunk), np.bool_)
        places = np.array([(buffer.ctypes.data, len(buffer)) for buffer in buffers], np.int64)
        return cls(buffers[0].view(np.int32).reshape(-1, 4), present, places, exported)


@kernel
def _total_length(views: np.ndarray, present: np.ndarray) -> int:
    total = 0
    for row in range(len(views)):
        total += views[row, _LENGTH] * present[row]
    return total


@kernel
def _gather(
    views: np.ndarray,
    present: np.ndarray,
    places: np.ndarray,
    data: np.ndarray,
    size: int,
    starts: np.ndarray,
    ends: np.ndarray,
) -> int:
    """Copy the text to `data[size:]`, and return where it ends. Arrow's own cast takes three times as long."""
    for row in range(len(views)):
        # Without branches, since short and long texts come in no order.
        length = views[row, _LENGTH] * present[row]
        is_apart = length > _INLINE_BYTES
        buffer = np.uint64((views[row, _BUFFER] + 1) * is_apart)
        offset = views[row, _OFFSET] * is_apart + (_VIEW_BYTES * row + _LENGTH_BYTES) * (not is_apart)
        if (length <= VECTOR_BYTES) & (offset + VECTOR_BYTES <= places[buffer, 1]):
            copy_from(data, size, places[buffer, 0] + offset, VECTOR_BYTES)  # a fixed size needs no call and no loop
        else:
            copy_from(data, size, places[buffer, 0] + offset, length)
        starts[row], ends[row] = size, size + length
        size += length
    for row in range(len(views)):
        starts[row], ends[row] = trimmed(data, starts[row], ends[row]) if present[row] else (0, 0)
    return size
