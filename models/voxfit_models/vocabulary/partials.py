"""Partial results that may leave memory. They hold keyed hashes and numbers, never text.

Each is a set of rows in key order, so equal contents give equal bytes, however they were batched and merged.
"""

import struct
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import Score, summarise

FORMAT_VERSION = 1
_HEADER = struct.Struct("<4sHHQ")  # kind, version, a width that depends on the kind, rows
_DAMAGED = "Stored counts are damaged, or were not written by voxfit."


class _Rows:
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, rows: np.ndarray | slice) -> Self:
        raise NotImplementedError

    def split(self, shards: int) -> list[Self]:
        """Part i holds the keys in the i-th of `shards` equal ranges, so parts of different days line up."""
        shard = (self.keys >> np.uint64(32)) * np.uint64(shards) >> np.uint64(32)
        bounds = shard.searchsorted(np.arange(shards + 1, dtype=np.uint64))
        return [self.take(slice(bounds[i], bounds[i + 1])) for i in range(shards)]

    def in_key_order(self) -> Self:
        return self.take(_key_order(self.keys))

    def _pack(self, kind: bytes, width: int, *columns: np.ndarray) -> bytes:
        # Most counts are tiny, so each column is stored in the narrowest type that holds it.
        narrow = [column.astype(np.min_scalar_type(column.max(initial=0))) for column in (self.keys, *columns)]
        return _HEADER.pack(kind, FORMAT_VERSION, width, len(self)) + b"".join(
            struct.pack("<BQ", column.itemsize, column.size) + column.tobytes() for column in narrow
        )


def _key_order(keys: np.ndarray) -> np.ndarray:
    """As argsort, but faster: each place rides in its key's low bits, and the few ties are then mended."""
    low_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    order = (np.sort(keys & ~low_bits | np.arange(len(keys), dtype=np.uint64)) & low_bits).astype(np.int64)
    nearly = keys[order]
    return order if (nearly[1:] >= nearly[:-1]).all() else order[nearly.argsort(kind="stable")]


def _unpack(kind: bytes, stored: bytes, *types: type) -> tuple[int, list[np.ndarray]]:
    try:
        found, version, width, _ = _HEADER.unpack_from(stored)
        if found == kind and version > FORMAT_VERSION:
            raise VoxfitError(f"Stored counts have format {version}, from a newer voxfit. Upgrade voxfit.")
        at, columns = _HEADER.size, list[np.ndarray]()
        for wanted in (np.uint64, *types):
            itemsize, size = struct.unpack_from("<BQ", stored, at)
            columns.append(np.frombuffer(stored, f"<u{itemsize}", size, at + 9).astype(wanted))
            at += 9 + itemsize * size
        if found == kind and at == len(stored):
            return width, columns
    except (struct.error, ValueError, TypeError, OverflowError):
        pass
    raise VoxfitError(_DAMAGED)


@dataclass(frozen=True, eq=False)
class Vocabulary(_Rows):
    """The words that pass the cookie rule and a lowest threshold, each with its count."""

    keys: np.ndarray
    strengths: np.ndarray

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
        return cls(keys, strengths).in_key_order()

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.keys[rows], self.strengths[rows])

    def at(self, threshold: int) -> Self:
        return self.take(np.flatnonzero(self.strengths >= threshold))

    def without(self, keys: np.ndarray) -> Self:
        return self.take(np.flatnonzero(~np.isin(self.keys, keys)))

    def with_base(self, base: Self) -> Self:
        """The base's words pass every threshold."""
        return self.merge([self.without(base.keys), type(self)(base.keys, np.full(len(base), np.iinfo(np.int64).max))])

    def size(self, threshold: int) -> int:
        return int((self.strengths >= threshold).sum())

    def strengths_of(self, keys: np.ndarray) -> np.ndarray:
        """0 for a word that is not here."""
        strengths = np.zeros(len(keys), np.int64)
        if len(self):
            order = _key_order(keys)  # a search in key order stays in the cache
            rows = self.keys.searchsorted(keys[order]).clip(max=len(self) - 1)
            strengths[order] = self.strengths[rows] * (self.keys[rows] == keys[order])
        return strengths

    def to_bytes(self) -> bytes:
        return self._pack(b"VXVO", 0, self.strengths)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(*_unpack(b"VXVO", stored, np.int64)[1])


@dataclass(frozen=True, eq=False)
class WordCounts(_Rows):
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
        order = _key_order(keys)
        keys, cookies = keys[order], counter.cookies[order]
        lengths = cookies * (cookies < counter.min_cookies)
        marks = secret.pair_keys(keys.repeat(lengths), sorted_rows.first_of_each(counter.marks, order, lengths))
        marks = sorted_rows.sort_each(marks.astype(np.uint32), lengths)
        return cls(keys, counter.counts[order], cookies, marks, counter.min_cookies)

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
            while len(waiting) > 1 and len(waiting[-2]) < 2 * len(waiting[-1]):
                merge_last_two()
        while len(waiting) > 1:
            merge_last_two()
        return waiting[0]

    def take(self, rows: np.ndarray | slice) -> Self:
        starts = self._mark_starts
        if isinstance(rows, slice):
            marks = self.marks[starts[rows.start] : starts[rows.stop]]
        else:
            lengths = starts[rows + 1] - starts[rows]
            marks = self.marks[np.arange(lengths.sum()) + (starts[rows + 1] - lengths.cumsum()).repeat(lengths)]
        return type(self)(self.keys[rows], self.counts[rows], self.cookies[rows], marks, self.min_cookies)

    @staticmethod
    def vocabulary(days: Sequence["WordCounts"], min_cookies: int, threshold: int) -> Vocabulary:
        """Of the window that has these days' counts, one part for each day."""
        # Most words are rare. One that reaches the threshold has at least its share of it on some day.
        keys = np.unique(np.concatenate([day.keys[day.counts * len(days) >= threshold] for day in days]))
        by_day = {}
        for place, day in enumerate(days):
            numbers, rows = sorted_rows.in_both(keys, day.keys)
            by_day[place] = DayCounts(numbers.astype(np.int32), *day.take(rows)._columns[1:])
        history, words = History.of_frequent(by_day, len(keys), min_cookies, threshold)
        strengths = history.strengths(0, len(by_day))
        slots = np.flatnonzero(strengths >= threshold)
        return Vocabulary(keys[words[slots]], strengths[slots])

    def to_bytes(self) -> bytes:
        return self._pack(b"VXWC", self.min_cookies, self.counts, self.cookies, self.marks)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        min_cookies, (keys, counts, cookies, marks) = _unpack(b"VXWC", stored, np.int64, np.uint8, np.uint32)
        read = cls(keys, counts, cookies, marks, min_cookies)
        if not len(keys) == len(counts) == len(cookies) or read._mark_starts[-1] != len(marks):
            raise VoxfitError(_DAMAGED)
        return read

    @property
    def _columns(self) -> sorted_rows.Counts:
        return self.keys, self.counts, self.cookies, self.marks

    @cached_property
    def _mark_starts(self) -> np.ndarray:
        return np.cumulative_sum(self.cookies * (self.cookies < self.min_cookies), dtype=np.int64, include_initial=True)


@dataclass(frozen=True, eq=False)
class CookieTallies(_Rows):
    """Each cookie's words by rank. A key stands for the pair (day, cookie); key 0 holds words without a cookie."""

    keys: np.ndarray
    tallies: np.ndarray

    @classmethod
    def merge(cls, parts: Iterable[Self], thresholds: int) -> Self:
        index, total = KeyIndex(), np.zeros((0, thresholds + 1), np.int64)
        for part in parts:
            rows = index.add(part.keys)[0]
            total = grown(total, len(index))
            total[rows] += part.tallies
        return cls(index.keys, total).in_key_order()

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.keys[rows], self.tallies[rows])

    def scores(self, rules: Rules) -> list[Score]:
        """One for each threshold, highest first."""
        return summarise(self.tallies, self.keys != NO_COOKIE, rules)

    def to_bytes(self) -> bytes:
        return self._pack(b"VXCT", self.tallies.shape[1], self.tallies)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        width, (keys, tallies) = _unpack(b"VXCT", stored, np.int64)
        return cls(keys, tallies.reshape(len(keys), width))
