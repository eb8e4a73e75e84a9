"""The file of --rewrite: a typed form, a tab, and the words that people say for it."""

import csv
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.logs.sources import explained

_HEADINGS = {("typed", "spoken"), ("typed form", "spoken words"), ("typed", "said"), ("from", "to")}


def read_rewrites(path: str | Path) -> dict[str, tuple[str, ...]]:
    """In canonical form. Nothing after the tab means that nothing is said."""
    with explained(str(path)):
        try:
            lines = canonical(Path(path).read_text("utf-8-sig")).split("\n")
        except UnicodeError:
            raise VoxfitError("this is not UTF-8 text. Save it as UTF-8.") from None
        rewrites: dict[str, tuple[str, ...]] = {}
        for number, line in enumerate(lines, 1):
            if not line.strip() or (line.startswith("#") and "\t" not in line):
                continue
            typed, *others = (" ".join(_unquoted(cell).split()) for cell in line.split("\t"))
            if not typed or not others or len(list(filter(None, others))) > 1:
                raise VoxfitError(f"line {number} must be a typed form, a tab, and the spoken words.")
            said = tuple(" ".join(others).split())
            if rewrites.get(typed, said) != said:
                raise VoxfitError(f"line {number} rewrites {typed!r} again, in another way. Keep one of the two.")
            if rewrites or (typed, " ".join(said)) not in _HEADINGS:
                rewrites[typed] = said
        return rewrites


def _unquoted(cell: str) -> str:
    """A spreadsheet puts quotes around a cell such as 55"."""
    return next(csv.reader([cell], delimiter="\t"))[0] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
