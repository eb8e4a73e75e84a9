"""Opening one log: a file, standard input or a table."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.compression import decompressed
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.records import Records, Section
from voxfit_streams.logs.stores.address import Location
from voxfit_streams.logs.stores.bucket import StoreDenied
from voxfit_streams.logs.text_file import TextFile

Logs = Any
"""A path, pattern or address, a list of them, or a Polars, pandas or Arrow table. - means standard input."""
Days = Set[date] | None
"""The days that a job needs. None means all."""

END_BYTES = 1 << 16
STANDARD_INPUT = Path("-")


class NotNeeded(Exception):
    """The log is certain to have no event on the days that are needed."""


@dataclass(frozen=True)
class Source:
    """One log: a file, a pipe or a table."""

    name: str
    content: Location | Any
    size: int | None
    """None for a pipe, which can be read only once."""
    partition: Partition = field(default_factory=Partition)
    table: str | None = None
    """The Delta Lake table that lists it."""

    @property
    def is_file(self) -> bool:
        return isinstance(self.content, Location) and self.size is not None

    def sections(self, chooser: FieldChooser, only_ends: bool = False, days: Days = None) -> Iterator[Section]:
        """With `only_ends`, a little of the start and, where that is cheap, of the end.

        In place of the first section, it may raise `NotNeeded`.
        """
        chooser = chooser.within(self.partition)
        if days is not None and not chooser.may_be_outside(days):
            days = None
        if days is not None and chooser.has_chosen and chooser.is_outside(days):
            raise NotNeeded
        for section in self._own_sections(chooser, only_ends, days):
            yield section._replace(scan=partial(_scan_with, chooser, section.scan))

    def _own_sections(self, chooser: FieldChooser, only_ends: bool, days: Days) -> Iterator[Section]:
        if not isinstance(self.content, Location):
            yield from _table_sections(self.content, chooser, only_ends, days)
            return
        with sys.stdin.buffer if self.content == STANDARD_INPUT else self.content.open("rb") as raw:
            stream = decompressed(raw)
            size, can_seek = self.size or 0, self.size is not None and stream is raw
            if stream.peek(4)[:4] == b"PAR1":
                from voxfit_streams.logs.formats.table_inputs import scan_parquet

                table = scan_parquet(self.content if can_seek else stream.read())
                yield from _table_sections(table, chooser, only_ends, days)
                return
            text = TextFile(stream, chooser)
            if days is not None and chooser.is_outside(days):
                raise NotNeeded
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
        if isinstance(error, FileNotFoundError):
            raise VoxfitError(f"{name}: no such file or folder.") from None
        if isinstance(error, StoreDenied):
            raise VoxfitError(f"{name}: {error.strerror}") from None
        if isinstance(error, OSError) and "object-store error" in str(error):  # from Polars
            raise VoxfitError(f"{name}: the store did not deliver the file. Check that it is there.") from None
        if isinstance(error, OSError) and error.strerror:
            raise VoxfitError(f"{name}: {error.strerror}. Check the path and its permissions.") from None
        if isinstance(error, EOFError | OSError) or re.search("zlib|gzip|zstd|lzma|polars|Panic", repr(type(error))):
            raise VoxfitError(f"{name}: the file is truncated or damaged. Copy or export it again.") from None
        raise


def _table_sections(content: Any, chooser: FieldChooser, only_ends: bool, days: Days) -> Iterator[Section]:
    from voxfit_streams.logs.formats.tables import TableLog

    table = TableLog(content, chooser)
    if days is not None and (chooser.is_outside(days) or table.is_outside(days)):
        raise NotNeeded
    return table.ends() if only_ends else table.sections()


def _scan_with(chooser: FieldChooser, scan: Callable[[], Records]) -> Records:
    return chooser.complete(scan())
