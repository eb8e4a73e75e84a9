"""The field that says how many queries a row stands for."""

import numpy as np
import polars as pl

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.columns import series_of

MAX_COUNT = 10**12
"""Far above any real count, and low enough that millions of them add up within 64 bits."""

_GROUP_MARK = r"[,' \xa0\u202f]"
# 1.000 is refused: it is one in some countries and a thousand in others.
_WHOLE_NUMBER = rf"^([0-9]+|[1-9][0-9]{{0,2}}(?:{_GROUP_MARK}[0-9]{{3}})+)(?:[.,]00?|\.00000*)?$"


def parse_counts(texts: Texts) -> np.ndarray:
    """Whole numbers, such as 1200, 1,200 or 1200.0. Anything else gives -1."""
    written = series_of(texts)
    counts = written.cast(pl.Int64, strict=False)
    if counts.has_nulls():
        counts = written.str.extract(_WHOLE_NUMBER).str.replace_all(_GROUP_MARK, "").cast(pl.Int64, strict=False)
        scientific = written.str.extract(r"^(.+[eE].+)$").cast(pl.Float64, strict=False)  # R writes 100000 as 1e+05
        counts = counts.fill_null(scientific.set(scientific % 1 != 0, None).cast(pl.Int64, strict=False))
    values = counts.fill_null(-1).to_numpy()
    return np.where((values >= 0) & (values <= MAX_COUNT), values, -1)
