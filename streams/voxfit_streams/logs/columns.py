"""Between Polars columns and the engine's spans of text."""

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


def series_of(texts: Texts) -> pl.Series:
    """The span (0, 0) becomes null. The text must be valid UTF-8."""
    offsets = np.concatenate([[0], (texts.ends - texts.starts).cumsum()])
    present = np.packbits(texts.ends > 0, bitorder="little")
    buffers = [present, offsets, texts.joined(b"")]
    return pl.Series(nanoarrow.c_array_from_buffers(nanoarrow.large_string(), len(texts.ends), buffers))


def texts_of(series: pl.Series) -> Texts:
    """Trimmed, as the fields of a text log are. Null becomes the span (0, 0)."""
    if series.null_count() == len(series):
        return Texts(np.zeros(VECTOR_BYTES, np.uint8), *np.zeros((2, len(series)), np.int64))
    column = series if series.dtype == pl.Binary else series.cast(pl.String)
    exported = nanoarrow.c_array(nanoarrow.Array(column.rechunk()))
    # Arrow's buffers are the nulls, the views, those that hold text, and last the sizes of these.
    buffers = [np.frombuffer(buffer, np.uint8) for buffer in list(exported.view().buffers)[1:-1]]
    buffers[0] = buffers[0][_VIEW_BYTES * exported.offset :][: _VIEW_BYTES * len(column)]
    views = buffers[0].view(np.int32).reshape(-1, 4)
    present = series.is_not_null().to_numpy(writable=True) if series.has_nulls() else np.ones(len(series), np.bool_)
    places = np.array([(buffer.ctypes.data, len(buffer)) for buffer in buffers], np.int64)
    data = np.empty(1 + _total_length(views, present) + VECTOR_BYTES, np.uint8)
    return Texts(data, *_gather(views, present, places, data))


@kernel
def _total_length(views: np.ndarray, present: np.ndarray) -> int:
    total = 0
    for row in range(len(views)):
        total += views[row, _LENGTH] * present[row]
    return total


@kernel
def _gather(views: np.ndarray, present: np.ndarray, places: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Copy the text of string views into `data`, and return its spans. Arrow's own cast takes three times as long.

    `places` has the address and size of the views themselves, and then of each buffer of text.
    """
    spans, size = np.zeros((2, len(views)), np.int64), 1  # a first empty string must not look null
    for row in range(len(views)):
        if not present[row]:
            continue
        length = views[row, _LENGTH]
        if length <= _INLINE_BYTES:
            buffer, offset = 0, _VIEW_BYTES * row + _LENGTH_BYTES
        else:
            buffer, offset = views[row, _BUFFER] + 1, views[row, _OFFSET]
        address, buffer_size = places[np.uint64(buffer), 0], places[np.uint64(buffer), 1]
        if length <= VECTOR_BYTES and offset + VECTOR_BYTES <= buffer_size:
            copy_from(data, size, address + offset, VECTOR_BYTES)  # a fixed size needs no call and no loop
        else:
            copy_from(data, size, address + offset, length)
        spans[0, row], spans[1, row] = trimmed(data, size, size + length)
        size += length
    return spans
