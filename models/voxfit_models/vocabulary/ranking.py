"""The order in which a vocabulary is written."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, repr=False)
class RankedWords:
    """Most frequent first, ties in code point order. Each thresholded vocabulary is a prefix."""

    words: list[str]
    counts: np.ndarray

    @classmethod
    def of(cls, words: list[str], counts: np.ndarray) -> Self:
        alphabetical = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = alphabetical[(-counts[alphabetical]).argsort(kind="stable")]
        return cls([words[i] for i in order.tolist()], counts[order])

    def at(self, threshold: int) -> Self:
        size = int((self.counts >= threshold).sum())
        return type(self)(self.words[:size], self.counts[:size])
