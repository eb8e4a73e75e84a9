"""Finding and opening logs: files, folders, standard input and tables."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.compression import decompressed
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.records import Section
from voxfit_streams.logs.text_file import TextFile
from voxfit_streams.outputs import recorded_files

Logs = Any
"""A path, a list of paths, or a Polars, pandas or Arrow table. A folder means its files, and - standard input."""

END_BYTES = 1 << 16
_STANDARD_INPUT = Path("-")
_NOT_A_LOG = re.compile(r"[._].*|(readme|licen[sc]e)(\..*)?", re.IGNORECASE)
_UNRECORDED_OUTPUT = re.compile(r"report\.html|results\.(json|csv)|missing_words\.csv|vocabulary_.*\.txt")


@dataclass(frozen=True)
class Source:
    """One log: a file, a pipe or a table."""

    name: str
    content: Path | Any
    size: int | None
    """None for a pipe, which can be read only once."""

    @property
    def is_file(self) -> bool:
        return isinstance(self.content, Path) and self.size is not None

    def sections(self, chooser: FieldChooser, only_ends: bool = False) -> Iterator[Section]:
        """With `only_ends`, a little of the start and, where that is cheap, of the end."""
        if not isinstance(self.content, Path):
            yield from _table_sections(self.content, chooser, only_ends)
            return
        with sys.stdin.buffer if self.content == _STANDARD_INPUT else self.content.open("rb") as raw:
            stream = decompressed(raw)
            size, can_seek = self.size or 0, self.size is not None and stream is raw
            if stream.peek(4)[:4] == b"PAR1":
                from voxfit_streams.logs.formats.table_inputs import scan_parquet

                table = scan_parquet(self.content.absolute() if can_seek else stream.read())
                yield from _table_sections(table, chooser, only_ends)
                return
            text = TextFile(stream, chooser)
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
    except BaseException as error:  # a panic of Polars is no Exception
        if isinstance(error, OSError) and error.strerror:
            raise VoxfitError(f"{name}: {error.strerror}. Check the path and its permissions.") from None
        if isinstance(error, EOFError | OSError) or re.search("zlib|gzip|zstd|lzma|polars|Panic", repr(type(error))):
            raise VoxfitError(f"{name}: the file is truncated or damaged. Copy or export it again.") from None
        raise


def _table_sections(content: Any, chooser: FieldChooser, only_ends: bool) -> Iterator[Section]:
    from voxfit_streams.logs.formats.tables import TableLog

    table = TableLog(content, chooser)
    return table.ends() if only_ends else table.sections()


def find_sources(logs: Logs) -> list[Source]:
    """A file that is named twice is read once."""
    found: dict[object, Source] = {}
    for log in logs if isinstance(logs, list | tuple) else [logs]:
        if not isinstance(log, str | os.PathLike):
            from voxfit_streams.logs.formats.table_inputs import as_lazy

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
        ours = _our_output(folder)
        for entry in sorted(folder.iterdir()):
            if not _NOT_A_LOG.fullmatch(entry.name) and entry not in ours and not (entry / "bundle.json").exists():
                yield from under(entry) if entry.is_dir() else [entry]

    if files := list(under(path)):
        return files
    raise VoxfitError(f"{path}: the folder holds no logs.")


def _our_output(folder: Path) -> set[Path]:
    """Version 0.1.0 kept no record, so its files are known by their names."""
    recorded = recorded_files(folder, "vocabularies")
    if recorded or not ((folder / "report.html").exists() and (folder / "results.json").exists()):
        return recorded
    return {file for file in folder.iterdir() if _UNRECORDED_OUTPUT.fullmatch(file.name)}
