"""Between Polars columns and the engine's spans of text."""

import numpy as np
import polars as pl
import pyarrow as pa

from voxfit_models.vocabulary.events import Texts, padded


def series_of(texts: Texts) -> pl.Series:
    """The span (0, 0) becomes null. The text must be valid UTF-8."""
    offsets = np.concatenate([[0], (texts.ends - texts.starts).cumsum()])
    present = np.packbits(texts.ends > 0, bitorder="little")
    buffers = [pa.py_buffer(part) for part in (present, offsets, texts.joined(b""))]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(texts.ends), buffers))


def texts_of(series: pl.Series) -> Texts:
    """Null becomes the span (0, 0)."""
    column = series if series.dtype == pl.Binary else series.cast(pl.String)
    array = column.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, letters = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    # One spare byte in front keeps an empty first string from looking null.
    data, bounds = padded(memoryview(letters or b"")[bounds[0] : bounds[-1]], lead=1), bounds + (1 - bounds[0])
    if not series.has_nulls():
        return Texts(data, bounds[:-1], bounds[1:])
    present = series.is_not_null().to_numpy()
    return Texts(data, bounds[:-1] * present, bounds[1:] * present)
