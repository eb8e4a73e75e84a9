"""The order in which a vocabulary is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, repr=False)
class RankedWords:
    """Most frequent first, ties in code point order. `at` gives the vocabulary of a threshold."""

    words: list[str]
    counts: np.ndarray
    base: Sequence[str] = ()
    """Public words, in code point order. Those under a threshold follow the others with a count of 0."""

    @classmethod
    def of(cls, words: list[str], counts: np.ndarray, base: Sequence[str] = ()) -> Self:
        alphabetical = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = alphabetical[(-counts[alphabetical]).argsort(kind="stable")]
        return cls([words[i] for i in order.tolist()], counts[order], base)

    def at(self, threshold: int) -> Self:
        size = int((self.counts >= threshold).sum())
        words, counts = self.words[:size], self.counts[:size]
        if self.base:
            counted = set(words)
            words += [word for word in self.base if word not in counted]
        return type(self)(words, np.pad(counts, (0, len(words) - size)), self.base)
