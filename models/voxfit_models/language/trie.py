"""A set of n-grams in sorted arrays. Their counts or probabilities stand in arrays of the same order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

MARKS = ("<s>", "</s>")
"""Every list of words starts with these."""
START, END = 0, 1
ABSENT = -1


@dataclass(frozen=True, eq=False)
class Trie:
    """Level k holds the n-grams of k + 1 words. Level 0 holds every word, and each n-gram's shorter parts are there."""

    keys: list[np.ndarray]
    """For each level, in rising order: the place of an n-gram's history, times `size`, plus its last word."""

    @classmethod
    def of(cls, size: int, ngrams: Sequence[np.ndarray]) -> Self:
        """From arrays that each have a row of word numbers for each n-gram. The widest gives the order."""
        tails = [rows[:, start:] for rows in ngrams for start in range(rows.shape[1] - 1)]
        places, keys = [rows[:, 0].astype(np.int64) for rows in tails], [np.arange(size)]
        for level in range(1, max((rows.shape[1] for rows in ngrams), default=1)):
            longer = [(rows, at) for rows, at in zip(tails, places, strict=True) if rows.shape[1] > level]
            tails, wanted = [rows for rows, _ in longer], [at * size + rows[:, level] for rows, at in longer]
            distinct, inverse = np.unique(np.concatenate(wanted), return_inverse=True)
            keys.append(distinct)
            places = np.split(inverse, np.cumsum([len(rows) for rows in tails])[:-1])
        return cls(keys)

    @property
    def size(self) -> int:
        return len(self.keys[0])

    @property
    def order(self) -> int:
        return len(self.keys)

    def histories(self, level: int) -> np.ndarray:
        """The place of each n-gram without its last word."""
        return self.keys[level] // self.size

    def last_words(self, level: int) -> np.ndarray:
        return self.keys[level] % self.size

    @cached_property
    def suffixes(self) -> list[np.ndarray]:
        """By level, the place of each n-gram without its first word."""
        found = [np.zeros(self.size, np.int64)]
        for level in range(1, self.order):
            found.append(self.extend(level - 1, found[-1][self.histories(level)], self.last_words(level)))
        return found

    def rows(self, level: int) -> np.ndarray:
        """The words of each n-gram."""
        if not level:
            return self.keys[0][:, None]
        return np.column_stack([self.rows(level - 1)[self.histories(level)], self.last_words(level)])

    def extend(self, level: int, histories: np.ndarray, words: np.ndarray) -> np.ndarray:
        """The places in `level` of these histories followed by these words. Any of the three may be `ABSENT`."""
        if not level:
            return words.astype(np.int64)
        keys, places = self.keys[level], np.full(len(words), ABSENT)
        if len(keys):
            known = np.flatnonzero((histories != ABSENT) & (words != ABSENT))
            wanted = histories[known] * self.size + words[known]
            nearest = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            places[known] = np.where(keys[nearest] == wanted, nearest, ABSENT)
        return places

    def find(self, rows: np.ndarray) -> np.ndarray:
        places = np.zeros(len(rows), np.int64)
        for level in range(rows.shape[1]):
            places = self.extend(level, places, rows[:, level])
        return places

    def sum_by_history(self, level: int, values: np.ndarray) -> np.ndarray:
        """A sum for each n-gram of the level below."""
        return np.bincount(self.histories(level), values, len(self.keys[level - 1])).astype(float)


def renumbering(old: Sequence[str], new: Sequence[str]) -> np.ndarray:
    """Each old word's place among the new. One more entry at the end makes `ABSENT` stay `ABSENT`."""
    places = {word: place for place, word in enumerate(new)}
    return np.array([*(places.get(word, ABSENT) for word in old), ABSENT])


def values_at(values: np.ndarray, places: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    return np.where(places == ABSENT, otherwise, values[places] if len(values) else 0)
