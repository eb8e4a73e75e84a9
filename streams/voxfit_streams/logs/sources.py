"""Opening one log: a file, standard input or a table."""

import re
import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.compression import decompressed
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.records import Section
from voxfit_streams.logs.stores.address import Location
from voxfit_streams.logs.stores.bucket import StoreDenied
from voxfit_streams.logs.text_file import TextFile
from voxfit_streams.logs.text_pieces import TextPieces

if TYPE_CHECKING:
    from voxfit_streams.logs.formats.tables import TableLog

Logs = Any
"""A path, pattern or address, a list of them, or a Polars, pandas or Arrow table. - means standard input."""
Days = Set[date] | None
"""The days that a job needs. None means all."""

PIECE_BYTES = 32 << 20
USUAL_COMPRESSION = 4
_PLAIN_TEXT = re.compile(r"\.([ct]sv|txt|log|(nd)?jsonl?)$", re.IGNORECASE)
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
    must_not_change: bool = False
    """A cluster that loses a worker reads some pieces again, and must find the same rows."""
    section_scale: int = 1
    """How many times the usual size its sections have."""

    @property
    def is_file(self) -> bool:
        return isinstance(self.content, Location) and self.size is not None

    @property
    def pieces(self) -> int:
        """Into how many it is cut, if its format allows that. Only its size decides, so every machine cuts alike."""
        return 1 + (self.size or 0) // PIECE_BYTES

    @property
    def text_bytes(self) -> int:
        """A guess at its size as plain text. 0 for a pipe or a table in memory."""
        if not (self.is_file or self.table):
            return 0
        return (self.size or 0) * (1 if _PLAIN_TEXT.search(self.name) else USUAL_COMPRESSION)

    def for_workers(self) -> Source:
        """As another machine finds it."""
        if not (self.is_file or self.table):
            raise UsageError(
                "With `scheduler`, a log must be a file or an address, and not a pipe or a table in memory."
            )
        content = self.content.absolute() if isinstance(self.content, Path) else self.content
        return replace(self, content=content, must_not_change=True)

    @contextmanager
    def opened(self, chooser: FieldChooser, days: Days = None) -> Iterator[OpenLog]:
        """It may raise `NotNeeded`."""
        chooser = chooser.within(self.partition)
        if days is not None and not chooser.may_be_outside(days):
            days = None
        if days is not None and chooser.has_chosen and chooser.is_outside(days):
            raise NotNeeded
        if not isinstance(self.content, Location):
            yield OpenLog(self._as_table(self.content, chooser, self.pieces, days), chooser)
            return
        if self.must_not_change and self.content.stat().st_size != self.size:
            raise VoxfitError(
                "the file is growing, or a worker sees another by its name. Give the cluster a finished log."
            )
        with sys.stdin.buffer if self.content == STANDARD_INPUT else self.content.open("rb") as raw:
            stream = decompressed(raw)
            can_seek = self.size is not None and stream is raw
            if stream.peek(4)[:4] == b"PAR1":
                from voxfit_streams.logs.formats.table_inputs import scan_parquet

                table = scan_parquet(self.content if can_seek else stream.read())
                yield OpenLog(self._as_table(table, chooser, self.pieces if can_seek else 1, days), chooser)
                return
            text = TextFile(stream, chooser, self.section_scale)
            if days is not None and chooser.is_outside(days):
                raise NotNeeded
            yield OpenLog(TextPieces(text, raw, self.size or 0, can_seek, self.pieces), chooser)

    def _as_table(self, content: Any, chooser: FieldChooser, pieces: int, days: Days) -> TableLog:
        from voxfit_streams.logs.formats.tables import TableLog

        table = TableLog(content, chooser, pieces, self.section_scale)
        if days is not None and (chooser.is_outside(days) or table.is_outside(days)):
            raise NotNeeded
        return table


class OpenLog:
    """A log whose format and fields are known."""

    def __init__(self, log: TextPieces | TableLog, chooser: FieldChooser) -> None:
        self._log, self._chooser, self.pieces = log, chooser, log.pieces

    def piece(self, number: int) -> Iterator[Section]:
        return map(self._completed, self._log.piece(number))

    def ends(self) -> Iterator[Section]:
        """A little of the start and, where that is cheap, of the end. A log of one piece cannot be read after it."""
        return map(self._completed, self._log.ends())

    def _completed(self, section: Section) -> Section:
        return section._replace(scan=lambda: self._chooser.complete(section.scan()))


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
        if re.search("polars|Panic", repr(type(error))):
            raise VoxfitError(
                f"{name}: the file is truncated or damaged, or has a column that Polars cannot read, such as a 256-bit "
                "decimal or a repeated name. Copy it again, or export only the columns that voxfit needs."
            ) from None
        if isinstance(error, EOFError | OSError) or re.search("zlib|gzip|zstd|lzma", repr(type(error))):
            raise VoxfitError(f"{name}: the file is truncated or damaged. Copy or export it again.") from None
        raise
