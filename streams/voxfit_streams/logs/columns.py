"""Between Polars columns and the engine's spans of text."""

import numpy as np
import polars as pl
import pyarrow as pa

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, copy_from
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.formats.scanning import trimmed


def series_of(texts: Texts) -> pl.Series:
    """The span (0, 0) becomes null. The text must be valid UTF-8."""
    offsets = np.concatenate([[0], (texts.ends - texts.starts).cumsum()])
    present = np.packbits(texts.ends > 0, bitorder="little")
    buffers = [pa.py_buffer(part) for part in (present, offsets, texts.joined(b""))]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(texts.ends), buffers))


def texts_of(series: pl.Series) -> Texts:
    """Trimmed, as the fields of a text log are. Null becomes the span (0, 0)."""
    column = series if series.dtype == pl.Binary else series.cast(pl.String)
    array = column.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    _, views, *buffers = array.buffers()
    views = np.frombuffer(views or b"", np.int32, 4 * len(array), 16 * array.offset).reshape(-1, 4)
    present = series.is_not_null().to_numpy() if series.has_nulls() else np.ones(len(series), np.bool_)
    places = np.array([(views.ctypes.data, views.nbytes), *((buffer.address, buffer.size) for buffer in buffers)])
    data = np.empty(1 + int(views[:, 0].sum(where=present)) + VECTOR_BYTES, np.uint8)
    return Texts(data, *_gather(views, present.copy(), places, data))


@kernel
def _gather(views: np.ndarray, present: np.ndarray, places: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Copy Arrow's string views into `data`. Arrow's own cast takes three times as long.

    A view is a length, and then up to 12 bytes of text or else a prefix, a buffer and an offset. `places` has the
    address and size of the views themselves, and then of each buffer.
    """
    spans, size = np.zeros((2, len(views)), np.int64), 1  # a first empty string must not look null
    for row in range(len(views)):
        if not present[row]:
            continue
        length = views[row, 0]
        buffer, offset = (views[row, 2] + 1, views[row, 3]) if length > 12 else (0, 16 * row + 4)
        source = places[np.uint64(buffer), 0] + offset
        can_overrun = length <= VECTOR_BYTES and offset + VECTOR_BYTES <= places[np.uint64(buffer), 1]
        if can_overrun:  # a fixed size needs no call and no loop
            copy_from(data, size, source, VECTOR_BYTES)
        else:
            copy_from(data, size, source, length)
        spans[0, row], spans[1, row] = trimmed(data, size, size + length)
        size += length
    return spans
