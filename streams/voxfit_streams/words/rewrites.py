"""The file of --rewrite: a typed form, a tab, and the words that people say for it."""

import csv
from itertools import islice
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.logs.sources import explained

HEADER_LINES = 10
_HEADINGS = [("typed", "spoken"), ("typed form", "spoken words"), ("typed", "said"), ("from", "to")]


def read_rewrites(path: str | Path) -> dict[str, tuple[str, ...]]:
    """In canonical form. Nothing after the tab means that nothing is said."""
    with explained(str(path)):
        try:
            lines = canonical(Path(path).read_text("utf-8-sig")).split("\n")
        except UnicodeError:
            raise VoxfitError("this is not UTF-8 text. Save it as UTF-8.") from None
        rewrites: dict[str, tuple[str, ...]] = {}
        for number, (typed, *others) in _rows(lines).items():
            if not typed or not others or len(list(filter(None, others))) > 1:
                raise VoxfitError(f"line {number} must be a typed form, a tab, and the spoken words.")
            said = tuple(" ".join(others).split())
            if rewrites.setdefault(typed, said) != said:
                raise VoxfitError(f"line {number} rewrites {typed!r} again, in another way. Keep one of the two.")
        return rewrites


def _rows(lines: list[str]) -> dict[int, list[str]]:
    """By line number. A header says which two columns count. Above it there may be a title, but no rewrite."""
    rows = {
        number: [" ".join(_unquoted(cell).split()) for cell in line.split("\t")]
        for number, line in enumerate(lines, 1)
        if line.strip() and not (line.startswith("#") and "\t" not in line)
    }
    for header, cells in islice(rows.items(), HEADER_LINES):
        for names in _HEADINGS:
            if set(names) <= set(cells):
                columns = [cells.index(name) for name in names]
                below = ((number, row) for number, row in rows.items() if number > header)
                return {
                    number: [row[column] for column in columns] if max(columns) < len(row) else [""]
                    for number, row in below
                }
        if len(list(filter(None, cells))) > 1:
            break
    return rows


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotes around a cell such as 55"."""
    return next(csv.reader([cell], delimiter="\t"))[0] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
