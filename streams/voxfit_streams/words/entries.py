"""Finding the words among the lines of a list, which may be a table, a lexicon, or words and phrases with counts."""

import csv
import re
from collections.abc import Sequence

from voxfit_models.errors import VoxfitError
from voxfit_streams.header_line import SEPARATORS, cells_of, find_header, plain_name

SAMPLE_LINES = 2000
HEADER_LINES = 10
NEARLY_ALL = 0.8
"""The share of sampled lines that must show a form for the list to have it."""
SHARE_OF_SHORT_PHONES = 0.6
"""Most phones have one or two letters, and most words have more."""
FORMS = "Give one word or phrase a line, a lexicon or a language model."

_HEADINGS = re.compile(r"(head|key)?words?|terms?|tokens?|phrases?|query|name|title|wort|mot|palabra")
_OTHER_HEADINGS = re.compile(r"count|freq|pron|phone|rank")
_NUMBER = re.compile(r"[:/(]?[-+]?\d[\d.,]*(e[-+]?\d+)?[%):/]?")
_SHORT_PHONE = re.compile(r"[\W\d_]*([^\W\d_][\W\d_]*){0,2}(_[beis])?|sil|spn|nsn")
_HAS_LETTER = re.compile(r"[^\W\d_]")


def entries(lines: list[str]) -> list[str]:
    """The lines are in canonical form, and none is empty. Entries may still have punctuation around them."""
    if lines and (lines[0].lstrip().startswith(("{", '["', "['", "[{", "grammar ")) or lines[0].strip() == "["):
        raise VoxfitError(f"this is JSON or a grammar. {FORMS}")
    cells = _word_cells(lines)
    sample = [cell.split() for cell in _sample(cells)]
    if not sample:
        return []
    # `uniq -c` and ranked lists put numbers first. Counts, weights and a word's vector come last.
    skipped = 0
    while _nearly_all([len(tokens) > skipped + 1 and _is_number(tokens[skipped]) for tokens in sample]):
        skipped += 1
    rest = [token for tokens in sample for token in tokens[skipped + 1 :] if not _is_number(token)]
    if sum(bool(_SHORT_PHONE.fullmatch(token)) for token in rest) >= SHARE_OF_SHORT_PHONES * len(rest):
        return [token for cell in cells for token in cell.split(None, skipped + 1)[skipped : skipped + 1]]
    return [token for cell in cells for token in re.split(r"[\s,;|]+", cell.strip())[skipped:] if not _is_number(token)]


def _word_cells(lines: list[str]) -> list[str]:
    """In a table, the column that holds the words. Otherwise the lines, less any header."""
    header = find_header(lines[:HEADER_LINES], lambda names: _is_header(names, lines))
    if header:
        return _column(lines[header.line + 1 :], header.separator, _headed_column(header.names))
    first = [plain_name(name) for name in lines[0].split()] if lines else []
    if first in (["word"], ["words"]) or (
        first and _HEADINGS.fullmatch(first[0]) and _OTHER_HEADINGS.search(first[-1])
    ):
        lines = lines[1:]
    sample = _sample(lines)
    separator = next((one for one in SEPARATORS if sample and _nearly_all([one in line for line in sample])), None)
    if not separator:
        return lines
    rows = [cells_of(line, separator) for line in sample]
    if _nearly_all([sum(cell.isalpha() and len(cell) > 2 for cell in row) > 2 for row in rows]):
        raise VoxfitError(f"a line has many words, and no header says which to take. {FORMS}")
    scores = [_distinct_words(rows, column) for column in range(max(map(len, rows)))] or [0]
    return _column(lines, separator, next(column for column, score in enumerate(scores) if 2 * score >= max(scores)))


def _is_header(names: list[str], lines: Sequence[str]) -> bool:
    """A row such as `word,30` is none. A file's only line is one if it reads like `word,count`."""
    could_be = len(lines) > 1 or _OTHER_HEADINGS.search(names[-1])
    return bool(could_be) and _headed_column(names) >= 0 and not any(map(_is_number, names))


def _headed_column(names: Sequence[str]) -> int:
    return next((place for place, name in enumerate(names) if _HEADINGS.fullmatch(plain_name(name))), -1)


def _column(lines: Sequence[str], separator: str, column: int) -> list[str]:
    if separator == "\t":  # in a lexicon, a quote may begin a word
        return [cell for line in lines for cell in line.split("\t")[column : column + 1]]
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return [cell for row in rows for cell in row[column : column + 1]]


def _distinct_words(rows: Sequence[Sequence[str]], column: int) -> int:
    """Low for a column of numbers, dates, codes or languages."""
    cells = {cell for row in rows for cell in row[column : column + 1]}
    return sum(bool(_HAS_LETTER.search(cell)) and not re.fullmatch(r"\S*\d", cell) for cell in cells)


def _sample(lines: list[str]) -> list[str]:
    return lines[:: len(lines) // SAMPLE_LINES + 1]


def _nearly_all(flags: Sequence[bool]) -> bool:
    return sum(flags) >= NEARLY_ALL * len(flags)


def _is_number(token: str) -> bool:
    return bool(_NUMBER.fullmatch(token))
