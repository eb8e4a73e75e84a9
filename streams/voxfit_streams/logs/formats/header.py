"""Finding a delimited file's separator and header, under any title.

A line that may be data is never quoted in a message: in a file without a header it holds a cookie and a query.
"""

import re
from collections import Counter
from collections.abc import Sequence

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import padded
from voxfit_streams.header_line import SEPARATORS, Header, cells_of, find_header, possible_headers
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.fields.names import ROLES, candidates
from voxfit_streams.logs.fields.offer import SAMPLE_ROWS, Offer, is_measure
from voxfit_streams.logs.formats.delimited import Delimited
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import Records

_TIME = re.compile(r"\d{4}.\d\d.\d\d|\d:\d\d|\d{9}")


def delimited_scanner(lines: Sequence[str], head: bytes, chooser: FieldChooser) -> tuple[Delimited, int]:
    """The scanner, and how many of the file's first lines come before its rows. `head` starts with those lines."""
    if columns := chooser.options.columns:
        names = [name.strip() for name in columns.split(",")]
        separator, skipped = _separator(lines, len(names)), 0
    else:
        header = _header(lines, chooser.options, chooser.needed_roles)
        names, separator, skipped = header.names, header.separator, header.line + 1
    while not names[-1] and len(names) > 1:
        names.pop()

    def holds_text(name: str) -> bool:
        rows = (cells_of(line, separator) for line in lines[skipped : skipped + SAMPLE_ROWS])
        cells = [cell for row in rows if any(row) for cell in row[names.index(name) :][:1]]
        return 2 * sum(map(is_measure, cells)) < len(cells)

    def sample(wanted: list[str | None]) -> Records:
        body = b"".join(head.split(b"\n", skipped)[skipped:]) + b"\n"
        return Delimited(separator, names, wanted).scan(padded(body), len(body))

    wanted = chooser.choose(Offer(names, holds_text, sample))
    return Delimited(separator, names, wanted), skipped


def _separator(lines: Sequence[str], columns: int) -> str:
    def fitting(separator: str) -> tuple[int, int]:
        widths = Counter(
            line.count("\t") + 1 if separator == "\t" else len(cells_of(line, separator)) for line in lines
        )
        return widths[columns], len(lines) - widths[0] - widths[1]

    return max(SEPARATORS, key=fitting)


def _header(lines: Sequence[str], options: LogOptions, needed: list[str]) -> Header:
    """The first line that names the most of the three fields, or else the first that stands above rows like it."""

    def roles(names: list[str]) -> int:
        return sum(bool(candidates(role, names, options)) for role in ROLES)

    # A line with a time is a row, whatever its query says.
    for some in (lines[:1], lines):  # nearly always the first, and a folder may have thousands of files
        timeless = ["" if _TIME.search(line) else line for line in some]
        if header := find_header(timeless, lambda names: roles(names) == len(ROLES)):
            return header
    # Where a partition gives the time, rows cannot be told from a header by theirs.
    first = [] if "time" in needed else list(possible_headers(timeless[:1]))
    if with_query := [header for header in first if candidates("query", header.names, options)]:
        return max(with_query, key=lambda header: roles(header.names))
    likely = [
        header
        for header in possible_headers(timeless)
        if roles(header.names) >= 2 or (_are_names(header.names) and _heads_rows(lines, header.line, header.separator))
    ]
    if not likely and "time" not in needed:
        one_column = Header(0, "\t", cells_of(timeless[0], "\t"))
        likely = [header for header in (*first, one_column) if roles(header.names)]
    if likely:
        return max(likely, key=lambda header: (roles(header.names), len(header.names)))
    if any("\0" in line or re.search("[\udc80-\udcff]", line) for line in lines[:1]):
        raise VoxfitError(f"this is not {options.encoding} text. Name its encoding, as in --encoding utf-16 or cp1252.")
    raise VoxfitError(
        "no header was found. If the file has none, name its columns, as in --columns cookie,timestamp,query. "
        "Columns must be separated by tabs, commas, semicolons or bars. JSON must have nothing before its first { or [."
    )


def _are_names(cells: Sequence[str]) -> bool:
    return (
        all(cells[1:-1])
        and len(list(filter(None, cells))) > 1
        and not any(_may_be_time(c) or re.search('[":{}]', c) for c in cells)
    )


def _may_be_time(cell: str) -> bool:
    return bool(re.search(r"\d{5}|\d\W\d|\d.*\d{4}|\d{4}\W\w|\0", cell))


def _heads_rows(lines: Sequence[str], number: int, separator: str) -> bool:
    """Whether rows of its width, with times, start below the line and not above it."""
    width = len(cells_of(lines[number], separator))

    def is_row(line: str) -> bool:
        cells = cells_of(line, separator)
        return len(cells) == width and any(map(_may_be_time, cells))

    below = next((line for line in lines[number + 1 :] if line.strip()), "")
    return "\0" not in below and is_row(below) and not any(map(is_row, lines[:number]))
