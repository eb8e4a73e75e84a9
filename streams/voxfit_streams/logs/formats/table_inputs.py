"""Parquet files and the tables of other libraries, as Polars' lazy frames."""

import io
import os
import re
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from typing import IO, Any
from uuid import UUID

import polars as pl

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.stores.address import Location, for_polars

# Polars panics at a zone that it does not know, such as +05:30. We read only the instant, and never the zone.
os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")

# A column in a Parquet footer, in Thrift's compact form: type 3, perhaps a length, a repetition, and then its name.
_INT96_COLUMN = re.compile(rb"\x15\x06(?:\x15.\x15|\x25)[\x00\x02]\x18([\x01-\x7f])", re.DOTALL)


def scan_parquet(content: Location | bytes) -> pl.LazyFrame:
    """Spark, Hive and Impala store instants as INT96, which Polars would take for times on a wall clock."""
    source, options = (content, {}) if isinstance(content, bytes) else for_polars(content)
    scan = partial(pl.scan_parquet, source, glob=False, **options)
    schema = (table := scan()).collect_schema()
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        instants = _int96_columns(file)
    in_utc = {name: _in_utc(name, kind, instants) for name, kind in schema.items()}
    return table if in_utc == dict(schema) else scan(schema=in_utc)


def _int96_columns(file: IO[bytes]) -> set[str]:
    """Polars does not tell how a column is stored."""
    file.seek(-8, os.SEEK_END)
    size = int.from_bytes(file.read(4), "little")
    file.seek(-8 - size, os.SEEK_END)
    footer = file.read(size)
    names = (footer[found.end() : found.end() + ord(found[1])] for found in _INT96_COLUMN.finditer(footer))
    return {name.decode(errors="replace") for name in names}


def _in_utc(name: str, kind: Any, instants: set[str]) -> Any:
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _in_utc(field.name, field.dtype, instants) for field in kind.fields})
    return pl.Datetime("us", "UTC") if name in instants and kind == pl.Datetime else kind


def as_lazy(table: Any) -> pl.LazyFrame:
    if isinstance(table, pl.LazyFrame):
        return table
    if not hasattr(table, "__arrow_c_stream__"):
        raise VoxfitError(f"A log is a path, or a Polars, pandas or Arrow table, and not {type(table).__name__}.")
    if isinstance(table, pl.DataFrame):
        objects = (column for column in table.iter_columns() if column.dtype == pl.Object)
        return table.with_columns(_from_values(column.name, column.to_list()) for column in objects).lazy()
    if not type(table).__module__.startswith("pandas"):
        return pl.DataFrame(table).lazy()
    if find_spec("pyarrow"):
        with suppress(TypeError, ValueError):
            return pl.DataFrame(table).lazy()
    return pl.LazyFrame([_from_pandas(str(name), column) for name, column in table.items()])


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Polars leaves this to pyarrow, which we do not install, and which refuses a column of both text and numbers."""
    if getattr(column.dtype, "tz", None):
        return pl.Series(name, column.dt.tz_convert(None).to_numpy("M8[us]")).dt.replace_time_zone("UTC")
    if column.dtype.kind == "M":
        return pl.Series(name, column.to_numpy("M8[us]"))
    return _from_values(name, column.astype(object).where(column.notna(), None).tolist())


def _from_values(name: str, values: list[Any]) -> pl.Series:
    return pl.Series(name, [str(value) if isinstance(value, UUID) else value for value in values], strict=False)
