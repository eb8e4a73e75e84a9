"""Finding the header line and the separator of a table in a text file, under any title."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

SEPARATORS = "\t,;|"
MAX_COLUMNS = 10_000


class Header(NamedTuple):
    """A line of a file, read as the names of its columns."""

    line: int
    """Counted from 0. Whatever stands above it is a title."""
    separator: str
    names: list[str]


def find_header(lines: Sequence[str], are_wanted: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose cells, under one of the usual separators, are the names that the caller looks for."""
    return next((header for header in possible_headers(lines) if are_wanted(header.names)), None)


def possible_headers(lines: Sequence[str]) -> Iterator[Header]:
    """Each line, cut at each of the usual separators that it holds."""
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            if separator in line:
                yield Header(number, separator, cells_of(line, separator))


def cells_of(line: str, separator: str) -> list[str]:
    """Unquoted and trimmed. A line that is not CSV has none."""
    try:
        cells = next(csv.reader([line.strip("\r\n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells[:MAX_COLUMNS]]


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """The form in which names are compared: `Search Term`, `search_term` and `searchTerm` are all `searchterm`."""
    return re.sub(r"[\W_]", "", name.lower())
