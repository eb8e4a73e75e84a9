"""The tables as the protocol sees them: rows of bytes, each named by its table, its day and its writer's token."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple, Protocol

from voxfit_models.vocabulary.days import day_date


class Table(StrEnum):
    """The kinds of row. Each is kept by day, and deleted once no later day needs it."""

    BLOCK_COUNTS = "block-counts"
    DAY_COUNTS = "day-counts"
    BLOCK_PHRASE_COUNTS = "block-phrase-counts"
    DAY_PHRASE_COUNTS = "day-phrase-counts"
    TALLIES = "tallies"
    CHECK_TALLIES = "check-tallies"
    # These are in the shared partition, which every worker copies.
    VOCABULARY = "vocabulary"
    CHECK_LIST = "check-list"  # only format 1 wrote these
    NEW_SPELLINGS = "new-spellings"
    SPELLINGS = "spellings"
    PHRASES = "phrases"
    NEW_PHRASE_SPELLINGS = "new-phrase-spellings"
    PHRASE_SPELLINGS = "phrase-spellings"
    LISTS = "lists"


class Units(NamedTuple):
    """The tables that words go through, or those that phrases go through in the same way."""

    block_counts: Table
    day_counts: Table
    passing: Table
    new_spellings: Table
    spellings: Table


WORDS = Units(Table.BLOCK_COUNTS, Table.DAY_COUNTS, Table.VOCABULARY, Table.NEW_SPELLINGS, Table.SPELLINGS)
PHRASES = Units(
    Table.BLOCK_PHRASE_COUNTS,
    Table.DAY_PHRASE_COUNTS,
    Table.PHRASES,
    Table.NEW_PHRASE_SPELLINGS,
    Table.PHRASE_SPELLINGS,
)


class MissingRows(Exception):
    """Rows that the ledger names are absent: other workers have finished the day, or the changelog is damaged."""


def row_name(table: Table, day: int, token: str, number: int = 0) -> str:
    return f"{table}/{day_date(day)}/{token}/{number:019}"


class Tables(Protocol):
    """Partition i holds the i-th shard of every table, and the last partition holds the shared tables."""

    async def write(self, rows: Iterable[tuple[int, str, bytes]]) -> None:
        """Make rows durable, each given by its partition, name and bytes."""

    async def catch_up(self, partitions: Iterable[int]) -> None:
        """Make every row that is durable by now readable."""

    def read(
        self, partition: int, table: Table, day: int, token: str, numbers: range = range(1), expected: int | None = None
    ) -> Iterator[bytes]:
        """The rows with these numbers. There must be `expected` of them, or else all, or it raises `MissingRows`."""

    async def delete_before(self, partitions: Iterable[int], first_kept: dict[Table, int]) -> None:
        """Delete each table's days before the one given, for all workers."""

    def forget(self, partition: int) -> None:
        """Drop this worker's copy of a shard that another worker now has."""

    def reclaim(self) -> None:
        """Erase deleted rows from this worker's disk."""
