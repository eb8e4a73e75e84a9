"""The stored form of `partials`: a header, and then each column in the narrowest type that holds it."""

import struct

import numpy as np

from voxfit_models.errors import VoxfitError

FORMAT_VERSION = 1
DAMAGED = "Stored counts are damaged, or were not written by voxfit."
_HEADER = struct.Struct("<4sHHQ")  # kind, version, a width that depends on the kind, rows
_COLUMN = struct.Struct("<BQ")  # bytes a cell, cells


def pack(kind: bytes, width: int, keys: np.ndarray, *columns: np.ndarray) -> bytes:
    parts: list[bytes | memoryview] = [_HEADER.pack(kind, FORMAT_VERSION, width, len(keys))]
    for column in (keys, *columns):
        narrow = np.ascontiguousarray(column, np.min_scalar_type(column.max(initial=0)))
        parts += [_COLUMN.pack(narrow.itemsize, narrow.size), narrow.ravel().data]
    return b"".join(parts)


def unpack(kind: bytes, stored: bytes, *types: type) -> tuple[int, list[np.ndarray]]:
    """The width, and the keys followed by a column of each type."""
    try:
        found, version, width, _ = _HEADER.unpack_from(stored)
        if found == kind and version > FORMAT_VERSION:
            raise VoxfitError(f"Stored counts have format {version}, from a newer voxfit. Upgrade voxfit.")
        at, columns = _HEADER.size, list[np.ndarray]()
        for wanted in (np.uint64, *types):
            itemsize, size = _COLUMN.unpack_from(stored, at)
            columns.append(np.frombuffer(stored, f"<u{itemsize}", size, at + _COLUMN.size).astype(wanted))
            at += _COLUMN.size + itemsize * size
        if found == kind and at == len(stored):
            return width, columns
    except struct.error, ValueError, TypeError, OverflowError:
        pass
    raise VoxfitError(DAMAGED)
