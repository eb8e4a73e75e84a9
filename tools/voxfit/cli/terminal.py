"""Results to standard output; progress and warnings to standard error."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter

from voxfit_models.progress import Progress

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON object in place of the table.")]

SECONDS_BETWEEN_PROGRESS_LINES = 5


class StandardErrorLog(logging.Handler):
    """Looks standard error up for each line, because a progress bar redirects it."""

    previous = ""

    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        line = level + record.getMessage()
        if line != self.previous:  # a thousand files can have one flaw
            print(line, file=sys.stderr)
        self.previous = line


def with_flags(message: str) -> str:
    """`min_cookies` becomes --min-cookies."""
    return re.sub(r"`([a-z]+(?:_[a-z]+)*)`", lambda keyword: "--" + keyword[1].replace("_", "-"), message)


def print_json(result: Mapping[str, object]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Print cells as plain text, the first column flush left and the others flush right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        table.add_column(Text(name), justify="right" if place else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    if title:
        print(title)
    Console(width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def _progress_lines() -> Progress:
    last = time.monotonic()

    def show(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_PROGRESS_LINES:
            last = time.monotonic()
            print(f"{stage}: {done / total:.0%}" if total else f"{stage}...", file=sys.stderr)

    return show
