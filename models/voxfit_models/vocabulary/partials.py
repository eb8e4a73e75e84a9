"""Partial results that may leave memory. They hold keyed hashes and numbers, never text.

Each is a set of rows in key order, so equal contents give equal bytes, however they were batched and merged.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Self

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary import sorted_rows
from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.daily_counts import DayCounts
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import NO_COOKIE, Secret
from voxfit_models.vocabulary.history import History
from voxfit_models.vocabulary.index import KeyIndex, grown
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.packed_rows import DAMAGED, pack, unpack
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import Score, summarise


def _shards_of(keys: np.ndarray, shards: int) -> list[slice]:
    """Shard i holds the keys in the i-th of `shards` equal ranges, so the shards of different days line up."""
    firsts = np.array([-(-(shard << 32) // shards) << 32 for shard in range(shards)], np.uint64)
    return list(starmap(slice, pairwise([*keys.searchsorted(firsts), len(keys)])))


def _marks_of(cookies: np.ndarray, min_cookies: int) -> int:
    return int((cookies * (cookies < min_cookies)).sum(dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words that pass the cookie rule and a lowest threshold, each with its count."""

    keys: np.ndarray
    strengths: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    @classmethod
    def of_words(cls, words: Collection[str], secret: Secret) -> Self:
        """A fixed list of normalised words, to be scored at threshold 1."""
        keys = np.unique(secret.word_keys(Texts.of(list(words))))
        return cls(keys, np.ones(len(keys), np.int64))

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        """Join parts that share no word."""
        parts = [cls(np.zeros(0, np.uint64), np.zeros(0, np.int64)), *parts]
        keys, strengths = np.concatenate([p.keys for p in parts]), np.concatenate([p.strengths for p in parts])
        keys, order = sorted_rows.in_order(keys)
        return cls(keys, strengths[order])

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.keys[rows], self.strengths[rows])

    def at(self, threshold: int) -> Self:
        return self.take(np.flatnonzero(self.strengths >= threshold))

    def without(self, keys: np.ndarray) -> Self:
        return self.take(np.delete(np.arange(len(self)), sorted_rows.in_both(self.keys, np.sort(keys))[0]))

    def with_base(self, base: Self) -> Self:
        """The base's words pass every threshold."""
        return self.merge([self.without(base.keys), type(self)(base.keys, np.full(len(base), np.iinfo(np.int64).max))])

    def size(self, threshold: int) -> int:
        return int((self.strengths >= threshold).sum())

    def strengths_of(self, keys: np.ndarray) -> np.ndarray:
        """Of distinct keys: 0 for a word that is not here."""
        strengths = np.zeros(len(keys), np.int64)
        ascending, order = sorted_rows.in_order(keys)
        places, rows = sorted_rows.in_both(ascending, self.keys)
        strengths[order[places]] = self.strengths[rows]
        return strengths

    def to_bytes(self) -> bytes:
        return pack(b"VXVO", 0, self.keys, self.strengths)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(*unpack(b"VXVO", stored, np.int64)[1])


@dataclass(frozen=True, eq=False)
class WordCounts:
    """Counts with evidence of cookies. Here a mark stands for the pair (word, cookie), so it links no two words."""

    keys: np.ndarray
    counts: np.ndarray
    cookies: np.ndarray
    """Capped at `min_cookies`."""
    marks: np.ndarray
    """One after another, the marks of the words that have too few cookies. Each word's ascend."""
    min_cookies: int

    @classmethod
    def of_counter(cls, counter: Counter, keys: np.ndarray, secret: Secret) -> Self:
        """`keys` are those of the counter's words, each of which has occurred."""
        keys, order = sorted_rows.in_order(keys)
        cookies = counter.cookies[order]
        lengths = cookies * (cookies < counter.min_cookies)
        marks = sorted_rows.first_of_each(counter.marks, order, lengths)
        marks = sorted_rows.sort_each(secret.pair_keys(keys.repeat(lengths), marks).astype(np.uint32), lengths)
        return cls(keys, counter.counts[order], cookies, marks, counter.min_cookies)

    @classmethod
    def of_occurrences(
        cls, keys: np.ndarray, events: np.ndarray, words: Words, min_cookies: int, secret: Secret
    ) -> Self:
        """From the key and the event of each occurrence. `words` has the events' cookies and weights."""
        keys, order = sorted_rows.in_order(keys)
        (keys, counts, cookies, marks), owners = sorted_rows.count_runs(
            keys, events.take(order), words.cookies, words.weights, min_cookies
        )
        marks = secret.pair_keys(owners, marks).astype(np.uint32)
        return cls(keys, counts, cookies, sorted_rows.sort_each(marks, cookies * (cookies < min_cookies)), min_cookies)

    @classmethod
    def merge(cls, parts: Iterable[Self], min_cookies: int) -> Self:
        """Of one day. Parts are read one at a time, so a generator keeps memory near the size of the result."""
        keys, counts, cookies, marks = (np.zeros(0, kind) for kind in (np.uint64, np.int64, np.uint8, np.uint32))
        waiting = [cls(keys, counts, cookies, marks, min_cookies)]

        def merge_last_two() -> None:
            left, right = waiting.pop()._columns, waiting.pop()._columns
            waiting.append(cls(*sorted_rows.merge_counts(left, right, min_cookies), min_cookies))

        for part in parts:
            if part.min_cookies != min_cookies:
                raise VoxfitError(f"Stored counts were made with `min_cookies` {part.min_cookies}.")
            waiting.append(part)
            # Merging only parts of like size touches each row a few times, however many parts there are.
            while len(waiting) > 1 and len(waiting[-2].keys) < 2 * len(waiting[-1].keys):
                merge_last_two()
        while len(waiting) > 1:
            merge_last_two()
        return waiting[0]

    def split(self, shards: int) -> list[Self]:
        parts, start = [], 0
        for rows in _shards_of(self.keys, shards):
            end = start + _marks_of(self.cookies[rows], self.min_cookies)
            columns = (self.keys[rows], self.counts[rows], self.cookies[rows], self.marks[start:end])
            parts.append(type(self)(*columns, self.min_cookies))
            start = end
        return parts

    @staticmethod
    def vocabulary(days: Sequence[WordCounts], min_cookies: int, threshold: int) -> Vocabulary:
        """Of the window that has these days' counts, one part for each day."""
        # Most words are rare. One that reaches the threshold has at least its share of it on some day.
        share = -(-threshold // len(days))
        keys = np.sort(np.concatenate([day.keys[np.flatnonzero(day.counts >= share)] for day in days]))
        keys = np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))  # np.unique hashes, which is far slower
        by_day = {
            place: DayCounts(*sorted_rows.rows_with(keys, day._columns, min_cookies)) for place, day in enumerate(days)
        }
        history, words = History.of_frequent(by_day, len(keys), min_cookies, threshold)
        strengths = history.strengths(0, len(by_day))
        slots = np.flatnonzero(strengths >= threshold)
        return Vocabulary(keys[words[slots]], strengths[slots])

    def to_bytes(self) -> bytes:
        return pack(b"VXWC", self.min_cookies, self.keys, self.counts, self.cookies, self.marks)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        min_cookies, (keys, counts, cookies, marks) = unpack(b"VXWC", stored, np.int64, np.uint8, np.uint32)
        if not len(keys) == len(counts) == len(cookies) or _marks_of(cookies, min_cookies) != len(marks):
            raise VoxfitError(DAMAGED)
        return cls(keys, counts, cookies, marks, min_cookies)

    @property
    def _columns(self) -> sorted_rows.Counts:
        return self.keys, self.counts, self.cookies, self.marks


@dataclass(frozen=True, eq=False)
class CookieTallies:
    """Each cookie's words by rank. A key stands for the pair (day, cookie); key 0 holds words without a cookie."""

    keys: np.ndarray
    tallies: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, tallies: np.ndarray) -> Self:
        """From rows in any order."""
        keys, order = sorted_rows.in_order(keys)
        return cls(keys, tallies.take(order, axis=0))

    @classmethod
    def merge(cls, parts: Iterable[Self], thresholds: int) -> Self:
        index, total = KeyIndex(), np.zeros((0, thresholds + 1), np.int64)
        for part in parts:
            rows = index.add(part.keys)[0]
            total = grown(total, len(index))
            sorted_rows.add_rows(total, rows, part.tallies)
        return cls.of(index.keys, total)

    def split(self, shards: int) -> list[Self]:
        return [type(self)(self.keys[rows], self.tallies[rows]) for rows in _shards_of(self.keys, shards)]

    def scores(self, rules: Rules) -> list[Score]:
        """One for each threshold, highest first."""
        return summarise(self.tallies, self.keys != NO_COOKIE, rules)

    def to_bytes(self) -> bytes:
        return pack(b"VXCT", self.tallies.shape[1], self.keys, self.tallies)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        width, (keys, tallies) = unpack(b"VXCT", stored, np.int64)
        return cls(keys, tallies.reshape(len(keys), width))
