"""Between Polars columns and the engine's spans of text."""

from typing import NamedTuple

import nanoarrow
import numpy as np
import polars as pl

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, byte_at, copy_from
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.scanning import SPACE, trimmed

# An Arrow string view is four 32-bit numbers: a length, then the text itself if it fits in the other three, or else
# its first bytes, the number of a buffer, and an offset into that buffer.
_VIEW_BYTES, _LENGTH_BYTES, _INLINE_BYTES = 16, 4, 12
_USUAL_BYTES = 48
"""Few fields are longer on average."""
_SHORT_BYTES = 32
_NO_VIEW = ~U(0)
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
    stream = nanoarrow.c_array_stream(column if column.n_chunks() <= FEW_CHUNKS else column.rechunk())
    data = np.empty(1 + _USUAL_BYTES * len(column) + VECTOR_BYTES, np.uint8)
    (starts, ends), first, size = np.empty((2, len(column)), np.int64), 0, 1  # a first empty string must not look null
    for chunk in map(_Chunk.of, filter(len, stream)):
        while (end := _gather(chunk.views, chunk.present, chunk.places, data, size, starts[first:], ends[first:])) < 0:
            needed = int(chunk.views[:, 0].astype(np.uint32).sum(where=chunk.present > 0))
            data = np.concatenate([data[:size], np.empty(needed + VECTOR_BYTES, np.uint8)])
        first, size = first + len(chunk.views), end
    return Texts(data[: size + VECTOR_BYTES], starts, ends)


class _Chunk(NamedTuple):
    """An Arrow array of string views."""

    views: np.ndarray
    present: np.ndarray
    places: np.ndarray
    """The address and size of the views themselves, and then of each buffer of text."""
    owner: object
    """Keeps those alive."""

    @classmethod
    def of(cls, array: nanoarrow._array.CArray) -> _Chunk:
        # Arrow's buffers are the nulls, the views, those that hold text, and last the sizes of these.
        view, rows = array.view(), slice(array.offset, array.offset + len(array))
        nulls, views = view.buffer(0), np.frombuffer(view.buffer(1), np.uint64).reshape(-1, 2)[rows]
        present = np.unpackbits(nulls, bitorder="little")[rows] if array.null_count else np.ones(len(array), np.uint8)
        sizes = np.frombuffer(view.buffer(view.n_buffers - 1), np.int64).tolist()
        places = np.array([(views.ctypes.data, views.nbytes), *zip(array.buffers[2:-1], sizes, strict=True)])
        return cls(views, present, places, array)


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
    """Copy the text to `data[size:]`, and return where it ends, or -1 if it does not fit. Arrow's cast is slower."""
    before, start, end = (_NO_VIEW, _NO_VIEW), 0, 0
    for row in range(U(len(views))):
        view = views[row, 0], views[row, 1]
        if not present[row]:
            before, start, end = (_NO_VIEW, _NO_VIEW), 0, 0
        elif (view[0] ^ before[0]) | (view[1] ^ before[1]):  # a dictionary's repeated values have equal views
            before, length = view, np.int64(np.uint32(view[0]))
            if size + length + VECTOR_BYTES > len(data):
                return -1
            # Without branches, since short and long texts come in no order.
            is_apart = length > _INLINE_BYTES
            buffer = U((np.int64(np.uint32(view[1])) + 1) * is_apart)
            inline = _VIEW_BYTES * np.int64(row) + _LENGTH_BYTES
            offset = inline + (np.int64(view[1] >> U(32)) - inline) * is_apart
            source = places[buffer, 0] + offset
            if (length <= _SHORT_BYTES) & (offset + _SHORT_BYTES <= places[buffer, 1]):
                copy_from(data, size, source, _SHORT_BYTES)  # a fixed size needs no call and no loop
            else:
                copy_from(data, size, source, length)
            start, end, size = size, size + length, size + length  # type: ignore[assignment]
            if not length or (byte_at(source) <= SPACE) | (byte_at(source + length - 1) <= SPACE):
                start, end = trimmed(data, start, end)
        starts[row], ends[row] = start, end
    return size
