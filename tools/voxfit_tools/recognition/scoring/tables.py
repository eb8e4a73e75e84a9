"""Transcripts in a table, with a header or as `id|text` rows."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxfit_models.errors import VoxfitError

SEPARATORS = "\t|,;"
ID_NAMES = (
    "id",
    "utterance id",
    "utt id",
    "uttid",
    "utt",
    "key",
    "name",
    "file name",
    "filename",
    "file",
    "path",
    "audio filepath",
    "audio",
    "wav",
    "utterance",
)
TEXT_NAMES = ("text", "transcription", "transcript", "sentence", "words")
REFERENCE_NAMES = ("reference", "ref", "truth", "ground truth", "label", *TEXT_NAMES)
HYPOTHESIS_NAMES = (
    "hypothesis",
    "hyp",
    "prediction",
    "pred text",
    "predicted",
    "asr",
    "asr output",
    "output",
    *TEXT_NAMES,
)
"""Where a header has several, the first of these wins."""
MOST_TITLE_LINES = 10

_ID_THEN_TEXT = {
    "\t": re.compile(r"[^\t]+\t"),
    "|": re.compile(r"[^|\s]+ *\|"),
    # A sentence has a space after its comma or semicolon, and 1,000 is a number.
    ",": re.compile(r'"?[\w./-]+"?,(?![\s\d])|"?[A-Za-z_./-]+\d[\w./-]*"?,', re.ASCII),
    ";": re.compile(r'"?[\w./-]+"?;(?!\s)|"?[A-Za-z_./-]+\d[\w./-]*"?;', re.ASCII),
}


@dataclass(frozen=True)
class TableLayout:
    """Where a table's ids and texts are."""

    separator: str
    first_row: int = 0
    id_column: int | None = 0
    """Without one, rows are paired in order."""
    text_column: int = 1
    width: int = 2


def column_names(cells: Iterable[str]) -> list[str]:
    """In lower case, with spaces between their words."""
    return [re.sub(r"[_ -]+", " ", cell.strip(' "').lower()) for cell in cells]


def header_layout(lines: Sequence[str], text_names: Sequence[str]) -> TableLayout | None:
    """The layout that a header gives. Whatever stands above it is a title."""
    for place, line in enumerate(lines[:MOST_TITLE_LINES]):
        for separator in SEPARATORS:
            names = column_names(line.split(separator))
            ids, texts = ([names.index(name) for name in known if name in names] for known in (ID_NAMES, text_names))
            could_be_speech = f"{separator} " in line and not set(names) <= {
                *ID_NAMES,
                *REFERENCE_NAMES,
                *HYPOTHESIS_NAMES,
            }
            could_be_a_row = not ids and (place > 0 or re.search(r"\d", line))
            if texts and len(names) > 1 and not (could_be_speech or could_be_a_row):
                return TableLayout(separator, place + 1, ids[0] if ids else None, texts[0], len(names))
    return None


def headless_layout(lines: Sequence[str]) -> TableLayout | None:
    """The layout of a file in which most lines are an id, a separator and a text."""
    filled = [line for line in map(str.strip, lines) if line]
    for separator, pattern in _ID_THEN_TEXT.items():
        if 2 * sum(separator in line and pattern.match(line) is not None for line in filled) > len(filled):
            has_header = _is_unknown_header(filled, separator)
            return TableLayout(separator, has_header * (1 + [line.strip() for line in lines].index(filled[0])))
    return None


def _is_unknown_header(rows: Sequence[str], separator: str) -> bool:
    """Whether the first row, though its names are not ours, is a word or two above ids that all hold digits."""
    (first_id, _, first_text), *others = (row.partition(separator) for row in rows)
    numbered = [any(map(str.isdigit, row_id)) for row_id, _, _ in others]
    differs = bool(others) and all(numbered) and not any(map(str.isdigit, first_id + first_text))
    return 1 <= len(first_text.split()) <= 2 and (differs or column_names([first_id])[0] in ID_NAMES)


def table_rows(path: Path, lines: Sequence[str], layout: TableLayout) -> Iterator[tuple[int, str, str]]:
    """Each row's line number, id and text."""
    for rows, (number, cells) in enumerate(table_cells(path, lines, layout), 1):
        cells += [""] * layout.width
        yield number, f"line {rows}" if layout.id_column is None else cells[layout.id_column], cells[layout.text_column]


def table_cells(path: Path, lines: Sequence[str], layout: TableLayout) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that holds anything."""
    for number, cells in _cells(path, lines, layout):
        if not any(map(str.isalnum, "".join(cells))):
            continue
        if len(cells) == 1 and len(cells[0].split()) > 1:
            raise VoxfitError(f"{path}, line {number}: it lacks the table's {layout.separator!r}. Mend or remove it.")
        if any(cells[layout.width :]):
            raise VoxfitError(
                f"{path}, line {number}: it has more than {layout.width} cells. Put quotes around a text that holds "
                f"{layout.separator!r}, or add a header that names the columns id and text."
            )
        yield number, cells


def _cells(path: Path, lines: Sequence[str], layout: TableLayout) -> Iterator[tuple[int, list[str]]]:
    if layout.separator in "\t|":
        # These are seldom quoted, so a quote is text unless it encloses a whole cell.
        for number, line in enumerate(lines[layout.first_row :], layout.first_row + 1):
            yield number, [_unquoted(cell.strip()) for cell in line.split(layout.separator)]
        return
    ended = (f"{line}\n" for line in lines[layout.first_row :])
    rows = csv.reader(ended, delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            yield layout.first_row + rows.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise VoxfitError(f"{path}, line {layout.first_row + rows.line_num}: {error}. Check its quotes.") from error


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell
