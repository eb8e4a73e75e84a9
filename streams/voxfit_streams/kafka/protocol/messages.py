"""Source messages that wait in memory until there are enough of them to count or score at once."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.protocol.log import Chunk, as_bytes
from voxfit_streams.kafka.protocol.settings import RECORD_TIME, Settings
from voxfit_streams.logs.batch import Batch

BLOCK_MESSAGES = 250_000
BLOCK_BYTES = 32 << 20


class Messages:
    """The messages of some chunks, in order."""

    def __init__(self, chunks: Iterable[Chunk] = ()) -> None:
        self.chunks: list[Chunk] = []
        self.count = self.size = 0
        for chunk in chunks:
            self.add(chunk)

    def add(self, chunk: Chunk) -> Self:
        self.chunks.append(chunk)
        self.count, self.size = self.count + len(chunk.offsets), self.size + len(chunk.values.data)
        return self

    @property
    def fullness(self) -> float:
        """1 for a full block."""
        return max(self.count / BLOCK_MESSAGES, self.size / BLOCK_BYTES)

    def offsets(self) -> np.ndarray:
        return np.concatenate([chunk.offsets for chunk in self.chunks])

    def millis(self) -> np.ndarray:
        return np.concatenate([chunk.millis for chunk in self.chunks])

    def values(self) -> Texts:
        """A copy, in one buffer."""
        return Texts.concatenate([chunk.values for chunk in self.chunks])

    def parse(self, settings: Settings) -> Batch:
        millis = self.millis() if settings.log.time_field == RECORD_TIME else None
        if settings.log.encoding == "utf-8":
            return settings.parser.parse_spans(self.values(), millis)
        return settings.parser.parse(as_bytes(self.values()), millis)

    def sample(self, places: np.ndarray, settings: Settings) -> list[bytes]:
        """As `picked`, but where the record's own time is used, it is a field like any other."""
        values = self.picked(places)
        if settings.log.time_field != RECORD_TIME:
            return values
        fields = (b'{"%s":%d,' % (RECORD_TIME.encode(), millis) for millis in self.millis()[places].tolist())
        return [value.replace(b"{", field, 1) for value, field in zip(values, fields, strict=True)]

    def picked(self, places: np.ndarray) -> list[bytes]:
        """The values at these places, which must ascend."""
        firsts = np.cumsum([0] + [len(chunk.offsets) for chunk in self.chunks])
        chunks, picked = firsts.searchsorted(places, side="right") - 1, []
        for number in np.unique(chunks).tolist():
            picked += as_bytes(self.chunks[number].values.take(places[chunks == number] - firsts[number]))
        return picked
