"""Parquet files, and Polars, pandas or Arrow tables."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs import fields
from voxfit_streams.logs.columns import texts_of
from voxfit_streams.logs.local_times import times_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import GOOD, MAX_ROW_BYTES, OVERSIZED, TIME, UNDECODABLE, Records, Section
from voxfit_streams.logs.scanning import are_utf8

SECTION_ROWS = 1 << 15
SECTION_BYTES = 8 << 20
"""A table can store a long text once and use it in every row. A section holds a copy for each."""
ROWS_READ_AT_ONCE = 1 << 19
END_ROWS = 1000


class TableLog:
    """A log that has typed columns, of which only the wanted ones are read."""

    def __init__(self, table: pl.LazyFrame, options: LogOptions, filtered: Sequence[str]) -> None:
        columns = dict(_leaves(table.collect_schema(), "", None))
        names = [*fields.choose_all(list(columns), options), *fields.choose_filtered(list(columns), filtered)]
        wanted = [columns[name] if name else pl.lit(None, pl.String) for name in names]
        self._table = table.select(column.alias(str(place)) for place, column in enumerate(wanted))
        self._rows = table.select(pl.len()).collect().item()

    def sections(self) -> Iterator[Section]:
        for start in range(0, self._rows, ROWS_READ_AT_ONCE):
            for part in _parts(self._table.slice(start, ROWS_READ_AT_ONCE).collect()):
                start += len(part)
                yield Section(partial(self._records, part), start / self._rows)

    def ends(self) -> Iterator[Section]:
        for rows in (self._table.head(END_ROWS), self._table.tail(END_ROWS)):
            yield from (Section(partial(self._records, part), 0) for part in _parts(rows.collect()))

    def _records(self, part: pl.DataFrame) -> Records:
        (*columns, oversized), times = part.get_columns(), None
        if isinstance(kind := columns[TIME].dtype, pl.Datetime | pl.Date):
            times = times_of(columns[TIME], zoned=bool(getattr(kind, "time_zone", None)))
            columns[TIME] = columns[TIME].clear(len(part)).cast(pl.String)
        texts = [texts_of(column) for column in columns]
        status = np.where(oversized.to_numpy(), OVERSIZED, GOOD).astype(np.uint8)
        for column, text in zip(columns, texts, strict=True):
            if column.dtype == pl.Binary:
                status[~are_utf8(*text)] = UNDECODABLE
        return Records(texts, status, np.arange(len(part)), len(part), times)


def _parts(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Slices of bounded size. A last column marks the oversized rows, whose values are left out."""
    sizes = np.zeros(len(rows), np.int64)
    for column in rows.iter_columns():
        if column.dtype == pl.Binary:
            sizes += column.bin.size().fill_null(0).to_numpy()
        elif column.dtype == pl.String:
            sizes += column.str.len_bytes().fill_null(0).to_numpy()
        elif column.dtype in (pl.Categorical, pl.Enum):
            sizes += column.cat.len_bytes().fill_null(0).to_numpy()
    oversized = pl.Series("oversized", sizes > MAX_ROW_BYTES)
    if oversized.any():
        rows = rows.select(pl.when(~oversized).then(pl.all()).name.keep())
        sizes[oversized.to_numpy()] = 0
    rows = rows.with_columns(oversized)
    start = 0
    while start < len(rows):
        count = SECTION_ROWS
        while sizes[start : start + count].sum() > SECTION_BYTES:
            count //= 2
        yield rows.slice(start, count)
        start += count


def _leaves(schema: dict[str, pl.DataType], prefix: str, parent: pl.Expr | None) -> Iterator[tuple[str, pl.Expr]]:
    for place, (name, kind) in enumerate(schema.items()):
        column = pl.nth(place) if parent is None else parent.struct[place]
        if isinstance(kind, pl.Struct):
            yield from _leaves(dict(kind.to_schema()), f"{prefix}{name}.", column)  # type: ignore[arg-type]
        elif not kind.is_nested():
            yield prefix + name, column


def as_lazy(table: Any) -> pl.LazyFrame:
    if isinstance(table, pl.LazyFrame):
        return table
    if not hasattr(table, "__arrow_c_stream__"):
        raise VoxfitError(f"A log is a path, or a Polars, pandas or Arrow table, and not {type(table).__name__}.")
    if type(table).__module__.startswith("pandas") and not find_spec("pyarrow"):
        return pl.LazyFrame([_from_pandas(str(name), column) for name, column in table.items()])
    return pl.DataFrame(table).lazy()


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Polars and pandas both leave this conversion to pyarrow, which is too large to install for it."""
    if getattr(column.dtype, "tz", None):
        return pl.Series(name, column.dt.tz_convert(None).to_numpy("M8[us]")).dt.replace_time_zone("UTC")
    if column.dtype.kind == "M":
        return pl.Series(name, column.to_numpy("M8[us]"))
    return pl.Series(name, column.astype(object).where(column.notna(), None).tolist(), strict=False)
