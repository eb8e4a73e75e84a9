"""Batches of query events, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, copy_lanes
from voxfit_models.vocabulary.days import day_number


def padded(content: bytes | memoryview) -> np.ndarray:
    """A copy of the bytes that kernels may read past the end of."""
    data = np.empty(len(content) + VECTOR_BYTES, np.uint8)
    data[:-VECTOR_BYTES] = np.frombuffer(content, np.uint8)
    data[-VECTOR_BYTES:] = 0
    return data


class Texts(NamedTuple):
    """Strings as spans of one padded UTF-8 buffer."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> Texts:
        return cls.of_bytes([string.encode() for string in strings])

    @classmethod
    def of_bytes(cls, strings: Sequence[bytes]) -> Texts:
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        ends = lengths.cumsum()
        return cls(padded(b"".join(strings)), ends - lengths, ends)

    @classmethod
    def absent(cls, count: int) -> Texts:
        """Each has the span (0, 0)."""
        return cls(np.zeros(VECTOR_BYTES, np.uint8), nothing := np.zeros(count, np.int64), nothing)

    @classmethod
    def concatenate(cls, parts: Sequence[Texts]) -> Texts:
        """A copy, in one buffer."""
        shifts = np.cumsum([0] + [len(part.data) for part in parts[:-1]])
        starts = np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=True)])
        ends = np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=True)])
        return cls(np.concatenate([part.data for part in parts]), starts, ends)

    def packed(self) -> Texts:
        """A copy whose buffer holds nothing else."""
        bounds = np.cumulative_sum(self.ends - self.starts, dtype=np.int64, include_initial=True)
        data = np.empty(bounds[-1] + VECTOR_BYTES, np.uint8)
        _join(*self, 0, 0, data)
        data[-VECTOR_BYTES:] = 0
        return Texts(data, bounds[:-1], bounds[1:])

    def take(self, rows: np.ndarray | slice) -> Texts:
        return Texts(self.data, self.starts[rows], self.ends[rows])

    def joined(self, terminator: bytes) -> np.ndarray:
        """The bytes of every string, each followed by a one-byte terminator, or by none."""
        size = int((self.ends - self.starts).sum()) + len(self.starts) * len(terminator)
        out = np.empty(size + VECTOR_BYTES, np.uint8)
        _join(*self, ord(terminator or b"\0"), len(terminator), out)
        return out[:size]

    def strings(self) -> list[str]:
        data = self.data.data
        return [str(data[a:b], "utf-8") for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


@kernel
def _join(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, terminator: int, gap: int, out: np.ndarray) -> None:
    size = 0
    for i in range(len(starts)):
        length = ends[i] - starts[i]
        for done in range(0, length, VECTOR_BYTES):
            copy_lanes(out, size + done, data, starts[i] + done)
        out[size + length] = terminator
        size += length + gap


@dataclass(frozen=True, repr=False)
class Events:
    """One row per query. `days` count from 1970, and an empty cookie is no cookie."""

    days: np.ndarray
    cookies: Texts
    queries: Texts
    weights: np.ndarray | None = None
    """How many queries each row stands for, where the log has a column of counts."""

    @classmethod
    def of(cls, rows: Sequence[tuple[date, str | None, str]]) -> Self:
        """From (day, cookie, query) rows."""
        days = np.array([day_number(row[0]) for row in rows], np.int32)
        return cls(days, Texts.of([row[1] or "" for row in rows]), Texts.of([row[2] for row in rows]))

    def __len__(self) -> int:
        return len(self.days)

    def take(self, rows: np.ndarray | slice) -> Events:
        weights = None if self.weights is None else self.weights[rows]
        return Events(self.days[rows], self.cookies.take(rows), self.queries.take(rows), weights)

    def packed(self) -> Events:
        return Events(self.days, self.cookies.packed(), self.queries.packed(), self.weights)

    @classmethod
    def concatenate(cls, parts: Sequence[Events]) -> Events:
        cookies, queries = (
            Texts.concatenate([getattr(part, name) for part in parts]) for name in ("cookies", "queries")
        )
        weights = [part.weights for part in parts if part.weights is not None]
        return cls(
            np.concatenate([part.days for part in parts]),
            cookies,
            queries,
            np.concatenate(weights) if weights else None,
        )
