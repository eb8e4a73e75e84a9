"""The spellings of words that pass the privacy floor, by their hashes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from voxfit_models.vocabulary.partials import Vocabulary


@dataclass(frozen=True, repr=False, eq=False)
class Spellings:
    """Words by their keys. A phrase has tabs between its words."""

    keys: np.ndarray
    text: str
    """The words in the order of the keys, each followed by a space. One string is far smaller than millions."""

    @classmethod
    def of(cls, keys: Iterable[int], words: Iterable[str]) -> Self:
        return cls(np.fromiter(keys, "<u8"), " ".join([*words, ""]))

    @classmethod
    def from_rows(cls, rows: Iterable[bytes]) -> Self:
        parts = [(b"", ""), *map(msgspec.msgpack.decode, rows)]
        keys, texts = zip(*parts, strict=True)
        return cls(np.frombuffer(b"".join(keys), "<u8"), "".join(texts))

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode((self.keys.tobytes(), self.text))

    def lacking(self, vocabulary: Vocabulary) -> Vocabulary:
        return vocabulary.without(self.keys)

    def spell(self, vocabulary: Vocabulary) -> tuple[Vocabulary, list[str]]:
        """The part of a vocabulary that has spellings here, and those spellings."""
        _, rows, places = np.intersect1d(vocabulary.keys, self.keys, return_indices=True)
        return vocabulary.take(rows), np.array(self.text.split(" "), object)[places].tolist()
