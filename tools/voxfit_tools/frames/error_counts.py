"""The table of each senone's recognition errors, for mBIC."""

import csv
import re
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_streams.header_line import Header, find_header, plain_name

COLUMNS = ("senone", "false_negatives", "false_positives")
_WANTED = set(map(plain_name, COLUMNS))
_COUNT = re.compile(r"(\d{1,15})(\.0)?")


def read_error_counts(path: Path) -> dict[int, int]:
    """By senone, false negatives plus false positives. Whatever stands above the header is a title."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
        if header := find_header(lines, lambda names: set(map(plain_name, names)) >= _WANTED):
            return _read_rows(path, lines, header)
    except (UnicodeDecodeError, csv.Error) as error:
        raise VoxfitError(f"{path} is not CSV in UTF-8. Save it as 'CSV UTF-8'.") from error
    raise VoxfitError(f"{path} needs the header line {','.join(COLUMNS)}.")


def _read_rows(path: Path, lines: list[str], header: Header) -> dict[int, int]:
    errors: dict[int, int] = {}
    start, names = header.line + 1, list(map(plain_name, header.names))
    rows = csv.reader(lines[start:], delimiter=header.separator, skipinitialspace=True)
    for row in rows:
        if not "".join(row).strip():
            continue
        where = f"{path}, line {start + rows.line_num}"
        if "".join(row[len(names) :]).strip():
            raise VoxfitError(f"{where}: it has more cells than the header. Write numbers with digits only.")
        cells, counts = dict(zip(names, row, strict=False)), []
        for name in COLUMNS:
            cell = cells.get(plain_name(name), "").strip()
            if not (count := _COUNT.fullmatch(cell)):
                raise VoxfitError(f"{where}: {name} is {cell[:40]!r}. Write a whole number, with digits only.")
            counts.append(int(count[1]))
        if counts[0] in errors:
            raise VoxfitError(f"{where}: senone {counts[0]} is listed twice. Add its rows up.")
        errors[counts[0]] = counts[1] + counts[2]
    return errors
