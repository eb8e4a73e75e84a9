"""Source messages that wait in memory until there are enough of them to count or score at once."""

from dataclasses import dataclass, field

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.kafka.protocol.log import Chunk, as_bytes
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.logs.batch import Batch

BLOCK_MESSAGES = 250_000
BLOCK_BYTES = 32 << 20


@dataclass(repr=False)
class Messages:
    """Chunks of one partition, in order."""

    chunks: list[Chunk] = field(default_factory=list)
    count: int = 0
    size: int = 0

    def add(self, chunk: Chunk) -> None:
        self.chunks.append(chunk)
        self.count, self.size = self.count + len(chunk.offsets), self.size + len(chunk.values.data)

    @property
    def fullness(self) -> float:
        """1 for a full block."""
        return max(self.count / BLOCK_MESSAGES, self.size / BLOCK_BYTES)

    def offsets(self) -> np.ndarray:
        return np.concatenate([chunk.offsets for chunk in self.chunks])

    def values(self) -> Texts:
        """A copy, in one buffer."""
        parts = [chunk.values for chunk in self.chunks]
        shifts = np.cumsum([0] + [len(part.data) for part in parts[:-1]])
        starts = np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=True)])
        ends = np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=True)])
        return Texts(np.concatenate([part.data for part in parts]), starts, ends)


def parse(values: Texts, study: LiveStudy) -> Batch:
    """May overwrite the values' escapes."""
    if study.settings.log.encoding == "utf-8":
        return study.parser.parse_spans(values)
    return study.parser.parse(as_bytes(values))
