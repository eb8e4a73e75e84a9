"""All that the protocol needs from Kafka."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from voxfit_models.vocabulary.events import Texts

MAX_VALUE_BYTES = 900_000
"""Fits Kafka's default limit of 1 MiB a record, with room for a key and headers."""


class Record(NamedTuple):
    """What is appended to a topic. A value of None deletes its key."""

    partition: int
    key: bytes | None
    value: bytes | None


@dataclass(repr=False)
class Chunk:
    """The committed records from offset `start` up to `end`. Offsets in between may have no record."""

    partition: int
    requested: int
    start: int
    """After `requested` if retention has removed the records in between."""
    end: int
    caught_up: bool
    offsets: np.ndarray
    keys: Texts
    values: Texts
    """A null key or value is empty."""


class Log(Protocol):
    """A cluster's topics."""

    async def fetch(self, topic: str, partition: int, offset: int, until: int | None = None) -> Chunk:
        """Read some records from `offset` on, none of them at or past `until`, without waiting for new ones."""

    async def append(self, topic: str, records: Iterable[Record]) -> int:
        """Return the first record's offset once all are durable. Any of them may be written more than once."""

    async def ends(self, topic: str) -> dict[int, int]:
        """The offset after the last record of each partition, open transactions included."""

    async def trim(self, topic: str, before: int) -> None:
        """Delete the oldest records of a topic that has one partition."""


def as_bytes(texts: Texts) -> list[bytes]:
    return [texts.data[start:end].tobytes() for start, end in zip(texts.starts, texts.ends, strict=True)]


def pieces(data: bytes) -> list[bytes]:
    """Cut data into one or more record values."""
    return [data[start : start + MAX_VALUE_BYTES] for start in range(0, len(data) or 1, MAX_VALUE_BYTES)]
