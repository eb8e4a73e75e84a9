"""The table of each senone's recognition errors, for mBIC."""

import csv
import re
from pathlib import Path

from voxfit_models.errors import VoxfitError

COLUMNS = ("senone", "false_negatives", "false_positives")
SEPARATORS = ",;\t|"
_COUNT = re.compile(r"(\d{1,15})(\.0)?")


def read_error_counts(path: Path) -> dict[int, int]:
    """By senone, false negatives plus false positives. Whatever stands above the header is a title."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
        for place, line in enumerate(lines):
            for separator in SEPARATORS:
                header = [
                    re.sub(r"[ -]+", "_", cell.strip().lower())
                    for cell in next(csv.reader([line], delimiter=separator))
                ]
                if set(COLUMNS) <= set(header):
                    return _read_rows(path, lines, place + 1, separator, header)
    except (UnicodeDecodeError, csv.Error) as error:
        raise VoxfitError(f"{path} is not CSV in UTF-8. Save it as 'CSV UTF-8'.") from error
    raise VoxfitError(f"{path} needs the header line {','.join(COLUMNS)}.")


def _read_rows(path: Path, lines: list[str], start: int, separator: str, header: list[str]) -> dict[int, int]:
    errors: dict[int, int] = {}
    rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for row in rows:
        if not "".join(row).strip():
            continue
        where = f"{path}, line {start + rows.line_num}"
        if "".join(row[len(header) :]).strip():
            raise VoxfitError(f"{where}: it has more cells than the header. Write numbers with digits only.")
        cells, counts = dict(zip(header, row, strict=False)), []
        for name in COLUMNS:
            cell = cells.get(name, "").strip()
            if not (count := _COUNT.fullmatch(cell)):
                raise VoxfitError(f"{where}: {name} is {cell[:40]!r}. Write a whole number, with digits only.")
            counts.append(int(count[1]))
        if counts[0] in errors:
            raise VoxfitError(f"{where}: senone {counts[0]} is listed twice. Add its rows up.")
        errors[counts[0]] = counts[1] + counts[2]
    return errors
