"""Parquet files, and Polars, pandas or Arrow tables."""

from collections.abc import Iterator, Set
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from voxfit_models.vocabulary.days import DAY, runs_of
from voxfit_streams.logs.columns import texts_of
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.fields.offer import SAMPLE_ROWS, Offer, is_measure
from voxfit_streams.logs.fields.selectors import selecting_paths, selector_in
from voxfit_streams.logs.records import GOOD, MAX_ROW_BYTES, OVERSIZED, QUERY, TIME, Records, Section
from voxfit_streams.logs.scanning import reject_undecodable
from voxfit_streams.logs.time_formats import times_of

SECTION_ROWS = 1 << 16
SECTION_BYTES = 16 << 20
"""A table can store a long text once and use it in every row. A section holds a copy for each."""
ROWS_READ_AT_ONCE = 1 << 20
END_ROWS = 1000

Column = tuple[pl.Expr, pl.DataType]


class TableLog:
    """A log that has typed columns, of which only the wanted ones are read."""

    def __init__(self, table: pl.LazyFrame, chooser: FieldChooser, pieces: int, section_scale: int) -> None:
        self._scale = section_scale
        self._table, self._rows, self.pieces = table, table.select(pl.len()).collect().item(), pieces
        columns = dict(_leaves(table.collect_schema(), "", None))
        self._columns = {name: column for name, column in columns.items() if not column[1].is_nested()}
        for path in selecting_paths(chooser.options, chooser.filtered):
            if column := _column_at(path, columns):
                self._columns[path] = column
        self._wanted = self._select(chooser.choose(Offer(list(self._columns), self._holds_text, self._sample)))

    def piece(self, number: int) -> Iterator[Section]:
        first, end = (self._rows * cut // self.pieces for cut in (number, number + 1))
        for start in range(first, end, ROWS_READ_AT_ONCE):
            rows = self._wanted.slice(start, min(ROWS_READ_AT_ONCE, end - start))
            for part, status in _parts(rows.collect(), self._scale):
                start += len(part)
                yield Section(partial(_records, part, status), start / self._rows)

    def ends(self) -> Iterator[Section]:
        for rows in (self._wanted.head(END_ROWS), self._wanted.tail(END_ROWS)):
            yield from (Section(partial(_records, *part), 0) for part in _parts(rows.collect()))

    def is_outside(self, days: Set[date]) -> bool:
        """Whether no row can fall on these days, in any zone. For Parquet, Polars tells that from the footer."""
        kind = self._wanted.collect_schema()[str(TIME)]
        if not isinstance(kind, pl.Datetime | pl.Date):
            return False
        time = pl.col(str(TIME))
        near = pl.any_horizontal(
            time.is_between(pl.lit(run[0] - DAY).cast(kind), pl.lit(run[-1] + 2 * DAY).cast(kind), closed="left")
            for run in runs_of(days)
        )
        return self._wanted.select(time).filter(near).head(1).collect().is_empty()

    def _holds_text(self, name: str) -> bool:
        """By the values, since a table that was made from CSV may keep its numbers as text."""
        column, kind = self._columns[name]
        if kind != pl.String:
            return not kind.is_numeric() and kind != pl.Boolean
        values = self._table.select(column.fill_null("")).head(SAMPLE_ROWS).collect().to_series()
        return 2 * sum(map(is_measure, values)) < len(values)

    def _sample(self, names: list[str | None]) -> Records:
        names = [None if name and self._columns[name][1] in (pl.Duration, pl.Object) else name for name in names]
        rows = self._select(names).head(SECTION_ROWS).collect()
        return _records(*next(_parts(rows), (rows, np.empty(0, np.uint8))))

    def _select(self, names: list[str | None]) -> pl.LazyFrame:
        wanted = []
        for place, name in enumerate(names):
            column, kind = self._columns[name] if name else (pl.lit(None), pl.Null())
            is_identifier = kind == pl.Binary and place not in (TIME, QUERY)
            wanted.append((_readable(column) if is_identifier else column).alias(str(place)))
        return self._table.select(wanted)


def _records(part: pl.DataFrame, status: np.ndarray) -> Records:
    columns, times = part.get_columns(), None
    if isinstance(kind := columns[TIME].dtype, pl.Datetime | pl.Date):
        times = times_of(columns[TIME], zoned=bool(getattr(kind, "time_zone", None)))
        columns[TIME] = pl.Series(dtype=pl.Null).clear(len(part))
    records = Records([texts_of(column) for column in columns], status.copy(), np.arange(len(part)), len(part), times)
    if pl.Binary in part.dtypes:
        reject_undecodable(records)
    return records


def _parts(rows: pl.DataFrame, scale: int = 1) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
    """Slices of bounded size, each with its rows' status. The values of oversized rows are left out."""
    lengths = [length for column in rows.iter_columns() if (length := _lengths(column)) is not None]
    if sum(length.max() or 0 for length in lengths) * SECTION_ROWS <= SECTION_BYTES:  # type: ignore[misc]
        yield from ((part, np.full(len(part), GOOD, np.uint8)) for part in rows.iter_slices(scale * SECTION_ROWS))
        return
    sizes = np.array([length.fill_null(0).to_numpy() for length in lengths], np.int64).sum(axis=0)
    if (oversized := sizes > MAX_ROW_BYTES).any():
        rows = rows.select(pl.when(pl.Series(~oversized)).then(pl.all()).name.keep())
        sizes[oversized] = 0
    status, start = np.where(oversized, OVERSIZED, GOOD).astype(np.uint8), 0
    while start < len(rows):
        count = scale * SECTION_ROWS
        while sizes[start : start + count].sum() > scale * SECTION_BYTES:
            count //= 2
        yield rows.slice(start, count), status[start : start + count]
        start += count


def _lengths(column: pl.Series) -> pl.Series | None:
    """In bytes, for the kinds whose values can be long."""
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cat.len_bytes()
    if column.dtype == pl.Binary:
        return column.bin.size()
    return column.str.len_bytes() if column.dtype == pl.String else None


def _leaves(schema: dict[str, pl.DataType], prefix: str, parent: pl.Expr | None) -> Iterator[tuple[str, Column]]:
    """Every column that is no struct, by its dotted name. A map is a list of structs with a key and a value."""
    for place, (name, kind) in enumerate(schema.items()):
        column = pl.nth(place) if parent is None else parent.struct[place]
        if isinstance(kind, pl.BaseExtension):
            column, kind = column.ext.storage(), kind.ext_storage()  # type: ignore[assignment]
        if isinstance(kind, pl.Map):
            column, kind = column.map.entries(), pl.List(pl.Struct({"key": kind.key, "value": kind.value}))
        if isinstance(kind, pl.Struct):
            yield from _leaves(dict(kind.to_schema()), f"{prefix}{name}.", column)  # type: ignore[arg-type]
        else:
            yield prefix + name, (column, kind)


def _column_at(path: str, columns: dict[str, Column]) -> Column | None:
    """The plain column at a path, which may have selectors; or None, if the schema has none there."""
    if not (selector := selector_in(path)):
        return columns[path] if path in columns and not columns[path][1].is_nested() else None
    items, kind = columns.get(selector.items, (pl.lit(None), pl.Null()))
    if not isinstance(kind, pl.List) or not isinstance(kind.inner, pl.Struct):
        return None
    inner = dict(_leaves(dict(kind.inner.to_schema()), "", pl.element()))  # type: ignore[arg-type]
    if not (key := _column_at(selector.key, inner)) or not (value := _column_at(selector.rest, inner)):
        return None
    return items.list.eval(value[0].filter(key[0].cast(pl.String) == selector.value)).list.first(), value[1]


def _readable(identifiers: pl.Expr) -> pl.Expr:
    """Bytes that are no ASCII text are written as a text log would have them: as a UUID, or else in hexadecimal."""
    digits = identifiers.bin.encode("hex")
    parts = [digits.str.slice(start, length) for start, length in ((0, 8), (8, 4), (12, 4), (16, 4), (20, 12))]
    written = pl.when(identifiers.bin.size() == 16).then(pl.concat_str(parts, separator="-")).otherwise(digits)
    return pl.when(digits.str.contains("^([2-7].)*$")).then(identifiers).otherwise(written.cast(pl.Binary))
