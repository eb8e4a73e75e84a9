"""Parquet files, and Polars or Arrow tables."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs import fields
from voxfit_streams.logs.columns import texts_of
from voxfit_streams.logs.formats.scanning import are_utf8
from voxfit_streams.logs.local_times import times_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import GOOD, MAX_ROW_BYTES, OVERSIZED, TIME, UNDECODABLE, Records, Section

SECTION_ROWS = 1 << 15
ROWS_READ_AT_ONCE = 1 << 19


class TableLog:
    def __init__(self, table: pl.LazyFrame, options: LogOptions, filtered: Sequence[str]) -> None:
        columns = dict(_leaves(table.collect_schema(), "", None))
        names = [*fields.choose_all(list(columns), options), *fields.choose_filtered(list(columns), filtered)]
        wanted = [columns[name] if name else pl.lit(None, pl.String) for name in names]
        self._table = table.select(column.alias(str(place)) for place, column in enumerate(wanted))
        self._rows = table.select(pl.len()).collect().item()
        self._time_format = options.time_format

    def sections(self) -> Iterator[Section]:
        for start in range(0, self._rows, ROWS_READ_AT_ONCE):
            for part in self._table.slice(start, ROWS_READ_AT_ONCE).collect().iter_slices(SECTION_ROWS):
                start += len(part)
                yield Section(partial(self._records, part), start / self._rows)

    def ends(self) -> Iterator[Section]:
        for part in (self._table.head(1000), self._table.tail(1000)):
            yield Section(partial(self._records, part.collect()), 0)

    def _records(self, part: pl.DataFrame) -> Records:
        columns, times = part.get_columns(), None
        if isinstance(kind := columns[TIME].dtype, pl.Datetime | pl.Date):
            times = times_of(columns[TIME], zoned=bool(getattr(kind, "time_zone", None)))
            columns[TIME] = columns[TIME].clear(len(part)).cast(pl.String)
        texts = [texts_of(column) for column in columns]
        sizes = sum(text.ends - text.starts for text in texts)
        status = np.where(sizes > MAX_ROW_BYTES, OVERSIZED, GOOD).astype(np.uint8)
        for column, text in zip(columns, texts, strict=True):
            if column.dtype == pl.Binary:
                status[~are_utf8(*text)] = UNDECODABLE
        return Records(texts, status, np.arange(len(part)), len(part), times)


def _leaves(schema: dict[str, pl.DataType], prefix: str, parent: pl.Expr | None) -> Iterator[tuple[str, pl.Expr]]:
    for place, (name, kind) in enumerate(schema.items()):
        column = pl.nth(place) if parent is None else parent.struct[place]
        if isinstance(kind, pl.Struct):
            yield from _leaves(dict(kind.to_schema()), f"{prefix}{name}.", column)  # type: ignore[arg-type]
        elif not kind.is_nested():
            yield prefix + name, column


def as_lazy(table: object) -> pl.LazyFrame:
    if isinstance(table, pl.LazyFrame):
        return table
    if not hasattr(table, "__arrow_c_stream__"):
        raise VoxfitError(f"A log is a path, or a Polars or Arrow table, and not {type(table).__name__}.")
    return pl.DataFrame(table).lazy()
