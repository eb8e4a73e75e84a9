"""All that the protocol needs from Kafka."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.protocol.entries import NO_EPOCH


class Record(NamedTuple):
    """What is appended to a topic. A value of None deletes its key."""

    partition: int
    key: bytes | None
    value: bytes | None


class Place(NamedTuple):
    """Where to read."""

    partition: int
    offset: int
    until: int | None = None
    """The first offset that is not wanted."""
    epoch: int = NO_EPOCH
    """The leader epoch that the record before `offset` had when it was read."""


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
    millis: np.ndarray
    """Each record's own timestamp, or a negative number."""
    epoch: int = NO_EPOCH
    """For the `Place` of the next fetch."""
    truncated: bool = False
    """Records before `requested` that were already read are gone. `start` may then lie before it."""

    @property
    def follows_gap(self) -> bool:
        return self.truncated or self.start > self.requested

    @property
    def has_news(self) -> bool:
        return self.truncated or self.end > self.requested


class Log(Protocol):
    """A cluster's topics."""

    max_value_bytes: int

    async def fetch(self, topic: str, places: Sequence[Place]) -> list[Chunk]:
        """A chunk for each place, without waiting for new records. Some may be empty although not caught up."""

    async def append(self, topic: str, records: Iterable[Record]) -> int:
        """Return the first record's offset once all are durable. Any of them may be written more than once."""

    async def ends(self, topic: str) -> dict[int, int]:
        """The offset after the last record of each partition, open transactions included."""

    async def trim(self, topic: str, before: int) -> None:
        """Delete the oldest records of a topic that has one partition."""


async def read(log: Log, topic: str, place: Place) -> AsyncIterator[Chunk]:
    """What is left of a partition's records from `place.offset` up to `place.until`, or to its end."""
    while place.until is None or place.offset < place.until:
        [chunk] = await log.fetch(topic, [place])
        yield chunk
        if chunk.caught_up:
            return
        place = place._replace(offset=chunk.end)


def as_bytes(texts: Texts) -> list[bytes]:
    data = texts.data.tobytes()
    return [data[start:end] for start, end in zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)]


def pieces(data: bytes, size: int) -> list[bytes]:
    """Cut data into one or more record values."""
    return [data[start : start + size] for start in range(0, len(data) or 1, size)]
