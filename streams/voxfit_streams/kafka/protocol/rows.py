"""The tables as the protocol sees them: rows of bytes, each named by its table, its day and its writer's token."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Protocol

from voxfit_models.vocabulary.days import day_date


class Table(StrEnum):
    """The kinds of row. Each is kept by day, and deleted once no later day needs it."""

    BLOCK_COUNTS = "block-counts"
    DAY_COUNTS = "day-counts"
    TALLIES = "tallies"
    CHECK_TALLIES = "check-tallies"
    # These are in the shared partition, which every worker copies.
    VOCABULARY = "vocabulary"
    CHECK_LIST = "check-list"
    NEW_SPELLINGS = "new-spellings"
    SPELLINGS = "spellings"


class MissingRows(Exception):
    """Rows that the ledger names are absent: other workers have finished the day, or the changelog is damaged."""


def row_name(table: Table, day: int, token: str, number: int = 0) -> str:
    return f"{table}/{day_date(day)}/{token}/{number:019}"


class Tables(Protocol):
    """Partition i holds the i-th shard of every table, and the last partition holds the shared tables."""

    async def write(self, rows: Iterable[tuple[int, str, bytes]]) -> None:
        """Make rows durable, each given by its partition, name and bytes."""

    async def catch_up(self, partition: int) -> None:
        """Make every row that is durable by now readable."""

    def read(
        self, partition: int, table: Table, day: int, token: str, numbers: range = range(1), expected: int | None = None
    ) -> Iterator[bytes]:
        """The rows with these numbers. There must be `expected` of them, or else all, or it raises `MissingRows`."""

    async def delete_before(self, partition: int, first_kept: dict[Table, int]) -> None:
        """Delete each table's days before the one given, for all workers."""

    def forget(self, partition: int) -> None:
        """Drop this worker's copy of a shard that another worker now has."""

    def reclaim(self) -> None:
        """Erase deleted rows from this worker's disk."""
