"""Delta Lake tables. Their folders also hold removed files and rows, and only the table's log tells which count."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import unquote

import polars as pl

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.extras import from_extra
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.sources import Source
from voxfit_streams.logs.stores.address import Address, Location, for_polars

_KNOWN_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}
_EXPORT = "Export the table as Parquet."
# An older file may lack a field, or store it in another way than the table's schema says.
_AS_THE_SCHEMA_SAYS = pl.ScanCastOptions(
    integer_cast="upcast",
    float_cast="upcast",
    datetime_cast=["nanosecond-downcast", "millisecond-upcast", "convert-timezone"],
    missing_struct_fields="insert",
    extra_struct_fields="ignore",
    categorical_to_string="allow",
)


def live_files(root: Location) -> dict[Location, Source]:
    """The files of the table's newest version, each without its deleted rows."""
    deltalake = from_extra("delta", "deltalake", "a Delta Lake table")
    with _log_explained():
        table = deltalake.DeltaTable(
            str(root), storage_options=root.bucket.options if isinstance(root, Address) else None
        )
        _refuse_unread_features(table)
        keys = table.metadata().partition_columns
        schema = {name: kind for name, kind in pl.Schema(table.schema()).items() if name not in keys}
        files, deleted = pl.DataFrame(table.get_add_actions()), _deleted_rows(table)
    scan = partial(
        pl.scan_parquet,
        schema=schema,
        glob=False,
        missing_columns="insert",
        extra_columns="ignore",
        cast_options=_AS_THE_SCHEMA_SAYS,
    )
    as_text = pl.col("partition").cast(pl.Struct(dict.fromkeys(keys, pl.String))) if keys else None
    sources = {}
    for written, size, values in files.sort("path").select("path", "size_bytes", partition=as_text).iter_rows():
        if "://" in written or written.startswith(("/", "file:")):
            raise VoxfitError(f"this Delta Lake table is a shallow clone, which voxfit does not read. {_EXPORT}")
        path = root / unquote(written)
        name, options = for_polars(path)
        rows = scan(name, **options)
        if (gone := deleted.pop(unquote(written), None)) is not None:
            rows = rows.filter(~pl.int_range(pl.len()).is_in(gone.implode()))
        sources[path] = Source(str(path), rows, size, Partition(values or {}), table=str(root))
    if deleted:
        raise VoxfitError(f"the deletion vectors of this Delta Lake table do not match its files. {_EXPORT}")
    return sources


def _refuse_unread_features(table: Any) -> None:
    unread = sorted(set(table.protocol().reader_features or ()) - _KNOWN_FEATURES)
    if table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
        unread.append("column mapping")
    if unread:
        raise VoxfitError(f"this Delta Lake table uses {' and '.join(unread)}, which voxfit does not read. {_EXPORT}")


def _deleted_rows(table: Any) -> dict[str, pl.Series]:
    """By each file's path within the table."""
    if "deletionVectors" not in (table.protocol().reader_features or ()):
        return {}
    root = unquote(table.table_uri).removeprefix("file://").rstrip("/") + "/"
    return {
        unquote(address).removeprefix("file://").removeprefix(root): (~kept).arg_true().cast(pl.Int64)
        for vectors in map(pl.DataFrame, table.deletion_vectors())
        for address, kept in zip(vectors["filepath"], vectors["selection_vector"], strict=True)
    }


@contextmanager
def _log_explained() -> Iterator[None]:
    """The library's messages can quote the log, whose statistics hold queries."""
    try:
        yield
    except VoxfitError:
        raise
    except Exception:
        raise VoxfitError(
            "the log of this Delta Lake table cannot be read: it is out of reach, damaged or of a newer kind. "
            "Copy the whole table again, or export it as Parquet."
        ) from None
