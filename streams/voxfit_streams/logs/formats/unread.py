"""Formats that we do not read, known by their first bytes so that the error can name them."""

import re

from voxfit_models.errors import VoxfitError

_EXPORT = "Export the log as Parquet, CSV or JSON Lines."
_UNPACK = "Unpack it, or compress it with gzip or zstd."
_FORMATS = [
    (rb"ORC.{0,64}[\x00-\x08]", "an ORC file", _EXPORT),
    (rb"ARROW1\0|FEA1\0|\xff\xff\xff\xff", "an Arrow or Feather file", _EXPORT),
    (rb"PARE.{0,64}[\x00-\x08\x80-\xbf]", "an encrypted Parquet file", "Decrypt it."),
    (rb"SEQ[\x01-\x06]", "a Hadoop sequence file", _EXPORT),
    (rb"SQLite format 3\0", "a SQLite database", _EXPORT),
    (rb".{8}DUCK.\0", "a DuckDB database", _EXPORT),
    (rb"PGDMP[\x00-\x08]", "a PostgreSQL dump", _EXPORT),
    (rb"\x89HDF", "an HDF5 file", _EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle", _EXPORT),
    (rb"%PDF-", "a PDF file", _EXPORT),
    (rb"(?i:\s*<(\?xml|!doctype|html))", "XML or HTML", _EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the file with git lfs pull."),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the log as CSV."),
    (rb"PK\x03\x04", "an Excel workbook or a zip archive", "Save the log as CSV, or unpack it."),
    (rb".{257}ustar[\0 ]", "a tar archive", "Unpack it."),
    (rb"7z\xbc\xaf", "a 7z archive", "Unpack it."),
    (rb"Rar!\x1a", "a RAR archive", "Unpack it."),
    (rb"\x04\x22\x4d\x18", "compressed with LZ4", _UNPACK),
    (rb"\x89LZO", "compressed with LZO", _UNPACK),
    (rb"\xff\x06\0\0sNaPpY|\x82SNAPPY", "compressed with Snappy", _UNPACK),
    (rb"\x1f\x8b|\x28\xb5\x2f\xfd|\xfd7zXZ", "compressed twice", "Unpack it once."),
]
_PATTERNS = [(re.compile(pattern, re.DOTALL), what, advice) for pattern, what, advice in _FORMATS]


def refuse_unread_format(start: bytes) -> None:
    for pattern, what, advice in _PATTERNS:
        if pattern.match(start):
            raise VoxfitError(f"this is {what}, which voxfit does not read. {advice}")
