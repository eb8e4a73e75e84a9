"""Finding and opening logs: files, folders, standard input and tables."""

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from xopen import xopen

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import Section
from voxfit_streams.logs.text_file import TextFile

Logs = Any
"""A path, a list of paths, or a Polars or Arrow table. A folder stands for its files, and - for standard input."""

END_BYTES = 1 << 16
_STANDARD_INPUT = Path("-")
_NOT_A_LOG = re.compile(r"[._].*|(readme|licen[sc]e)(\..*)?", re.IGNORECASE)
_OUR_OUTPUT = re.compile(r"report\.html|results\.(json|csv)|missing_words\.csv|vocabulary_.*\.txt")


@dataclass(frozen=True)
class Source:
    """One log: a file, a pipe or a table."""

    name: str
    content: Path | Any
    size: int | None
    """None for a pipe, which can be read only once."""

    def sections(self, options: LogOptions, filtered: Sequence[str], only_ends: bool = False) -> Iterator[Section]:
        """With `only_ends`, a little of the start and, where that is cheap, of the end."""
        if not isinstance(self.content, Path):
            yield from _table_sections(self.content, options, filtered, only_ends)
            return
        with sys.stdin.buffer if self.content == _STANDARD_INPUT else self.content.open("rb") as raw:
            stream: Any = xopen(raw, "rb", threads=0)
            size, can_seek = self.size or 0, self.size is not None and stream is raw
            if stream.peek(4)[:4] == b"PAR1":
                import polars as pl

                table = pl.scan_parquet(self.content.absolute() if can_seek else stream.read(), glob=False)
                yield from _table_sections(table, options, filtered, only_ends)
                return
            text = TextFile(stream, options, filtered)
            yield from islice(text.sections(lambda: raw.tell() / size if size else 0), 1 if only_ends else None)
            if only_ends and can_seek and text.is_plain and size > END_BYTES:
                raw.seek(-END_BYTES, os.SEEK_END)
                yield from text.sections_of(io.BytesIO(raw.read().partition(b"\n")[2]), lambda: 1, END_BYTES)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Put a file's name on errors. Those of libraries are not quoted, since they can hold its text."""
    try:
        yield
    except UsageError:
        raise
    except VoxfitError as error:
        raise VoxfitError(f"{name}: {error}") from None
    except UnicodeError:
        raise VoxfitError(f"{name}: the text is not in the given --encoding. Name the right one.") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise VoxfitError(f"{name}: {error.strerror}. Check the path and its permissions.") from None
        if isinstance(error, EOFError | OSError) or re.search("zlib|gzip|zstd|lzma|polars", repr(type(error))):
            raise VoxfitError(f"{name}: the file is truncated or damaged. Copy or export it again.") from None
        raise


def _table_sections(content: Any, options: LogOptions, filtered: Sequence[str], only_ends: bool) -> Iterator[Section]:
    from voxfit_streams.logs.formats.tables import TableLog

    table = TableLog(content, options, filtered)
    return table.ends() if only_ends else table.sections()


def find_sources(logs: Logs) -> list[Source]:
    """A file that is named twice is read once."""
    found: dict[object, Source] = {}
    for log in logs if isinstance(logs, list | tuple) else [logs]:
        if not isinstance(log, str | os.PathLike):
            from voxfit_streams.logs.formats.tables import as_lazy

            found[id(log)] = Source("table", as_lazy(log), 1)
        elif Path(log) == _STANDARD_INPUT:
            if not sys.stdin or sys.stdin.isatty():
                raise UsageError("Nothing is piped into standard input. Pipe a log into it, or name a file.")
            found[log] = Source("standard input", _STANDARD_INPUT, None)
        else:
            for path in _files(Path(log)):
                found.setdefault(
                    path.resolve(), Source(str(path), path, path.stat().st_size if path.is_file() else None)
                )
    if not found:
        raise UsageError("Name at least one log.")
    return list(found.values())


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise VoxfitError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [path]

    def under(folder: Path) -> Iterator[Path]:
        has_output = (folder / "report.html").exists()
        for entry in sorted(folder.iterdir()):
            if not _NOT_A_LOG.fullmatch(entry.name) and not (has_output and _OUR_OUTPUT.fullmatch(entry.name)):
                yield from under(entry) if entry.is_dir() else [entry]

    if files := list(under(path)):
        return files
    raise VoxfitError(f"{path}: the folder holds no logs.")
