"""From what the user names to the logs that it stands for."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.sources import STANDARD_INPUT, Logs, Source, explained
from voxfit_streams.logs.stores.address import Location, path_or_address
from voxfit_streams.outputs import recorded_files

_NOT_A_LOG = re.compile(r"\..*|_[^=]*|(readme|licen[sc]e)(\..*)?", re.IGNORECASE)
_UNRECORDED_OUTPUT = re.compile(r"report\.html|results\.(json|csv)|missing_words\.csv|vocabulary_.*\.txt")
_PART_OF_A_TABLE = re.compile(
    r".+=.*|\w\w|(meta)?data|_delta_log|_change_data|deletion_vector_.*|.*\.(parquet|orc|avro)"
)
_ICEBERG_VERSION = re.compile(r"(v\d+|\d+-[\da-f-]{36})(\.gz)?\.metadata\.json(\.gz)?")
_WILDCARD = re.compile(r"[*?\[]")

_Found = tuple[Location, Source]


def find_sources(logs: Logs) -> list[Source]:
    """A file that is named twice is read once."""
    found: dict[object, Source] = {}
    finder, given = _Finder(), logs if isinstance(logs, list | tuple) else [logs]
    for log in given:
        if not isinstance(log, str | os.PathLike):
            from voxfit_streams.logs.formats.table_inputs import as_lazy

            found[id(log)] = Source("table", as_lazy(log), 1)
        elif Path(log) == STANDARD_INPUT:
            if not sys.stdin or sys.stdin.isatty():
                raise UsageError("Nothing is piped into standard input. Pipe a log into it, or name a file.")
            found[log] = Source("standard input", STANDARD_INPUT, None)
        else:
            for path, source in finder.named(path_or_address(log)):
                found.setdefault(path.resolve(), source)
    if not given:
        raise UsageError("Name at least one log.")
    if not found:
        raise VoxfitError(f"{given[0]}: the Delta Lake table's newest version has no file there.")
    if finder.outside_tables:
        sentence = "Not read, as no part of their Delta Lake table's newest version: %s of the paths."
        logging.getLogger(__name__).info(sentence, f"{finder.outside_tables:,}")
    return list(found.values())


class _Finder:
    """Walks folders, and leaves those of a table to the table's log, even if only a part of it is named."""

    def __init__(self) -> None:
        self._tables: dict[Location, dict[Location, list[_Found]] | None] = {}
        """By folder: if it is a table's, the live files at or under each path within it."""
        self.outside_tables = 0

    def named(self, path: Location) -> list[_Found]:
        with explained(str(path)):
            matches = [path] if path.exists() else list(_matching(path))
            if not matches:
                raise VoxfitError("no such file or folder.")
            outside_before = self.outside_tables
            found = [one for match in matches for one in self._at(match)]
            if not found and self.outside_tables == outside_before:
                raise VoxfitError("the folder holds no logs.")
            return found

    def _at(self, path: Location) -> Iterator[_Found]:
        folder = whole = path.resolve()
        while _PART_OF_A_TABLE.fullmatch(folder.name):
            folder = folder.parent
            if (table := self._table(folder)) is not None:
                self.outside_tables += whole not in table
                return iter(table.get(whole, ()))
        return self._under(path)

    def _under(self, path: Location) -> Iterator[_Found]:
        if not path.is_dir():
            size = path.stat().st_size if path.is_file() else None
            yield path, Source(str(path), path, size, Partition.of_folders(path.parts[:-1]))
        elif (table := self._table(path)) is not None:
            yield from table.get(path, ())
        else:
            ours = _our_output(path)
            for entry in _entries(path):
                is_bundle = entry.is_dir() and (entry / "bundle.json").exists()
                if entry not in ours and not is_bundle:
                    yield from self._under(entry)

    def _table(self, folder: Location) -> dict[Location, list[_Found]] | None:
        if folder not in self._tables:
            self._tables[folder] = None
            if _is_delta_table(folder):
                from voxfit_streams.logs.delta import live_files

                table = self._tables[folder] = {}
                for path, source in live_files(folder).items():
                    for place in (path, *path.parents):
                        table.setdefault(place, []).append((path, source))
        return self._tables[folder]


def _is_delta_table(folder: Location) -> bool:
    """Other kinds of table keep removed rows too, so they are refused."""

    def listing(name: str) -> list[str]:
        try:
            return [entry.name for entry in (folder / name).iterdir()]
        except FileNotFoundError, NotADirectoryError, PermissionError:
            return []

    if listing("_delta_log"):
        return True
    is_iceberg = any(map(_ICEBERG_VERSION.fullmatch, listing("metadata")))
    if is_iceberg or "hoodie.properties" in listing(".hoodie"):
        raise VoxfitError(
            f"{folder} is an Apache {'Iceberg' if is_iceberg else 'Hudi'} table, which voxfit does not read: its files "
            "can hold removed rows. Export it as Parquet."
        )
    return False


def _matching(pattern: Location) -> Iterator[Location]:
    """As in a shell, ** stands for any folders. A wildcard passes over what a folder's reading does."""
    if not _WILDCARD.search(str(pattern)):
        yield from [pattern] if pattern.exists() else []
        return
    for folder in _matching(pattern.parent):
        if folder.is_dir():
            yield from _folders_from(folder) if pattern.name == "**" else _entries(folder, pattern.name)


def _entries(folder: Location, pattern: str = "*") -> list[Location]:
    """In order, and without what is no log by its name."""
    names = sorted(entry.name for entry in folder.iterdir())
    return [folder / name for name in names if fnmatchcase(name, pattern) and not _NOT_A_LOG.fullmatch(name)]


def _folders_from(folder: Location) -> Iterator[Location]:
    yield folder
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _folders_from(entry)


def _our_output(folder: Location) -> set[Location]:
    """Version 0.1.0 kept no record, so its files are known by their names, as are those that were put in a store."""
    recorded: set[Location] = {*recorded_files(folder, "vocabularies")} if isinstance(folder, Path) else set()
    if recorded or not ((folder / "report.html").exists() and (folder / "results.json").exists()):
        return recorded
    return {file for file in folder.iterdir() if _UNRECORDED_OUTPUT.fullmatch(file.name)}
