"""Queries as word numbers, which are kept to be scored or to have their phrases counted."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.shards import rows_by_shard

BREAK = -1
COOKIE_GROUPS = 256


class Queries(NamedTuple):
    """Each has at least one word."""

    text: np.ndarray
    """Each query's words, and then `BREAK`."""
    cookies: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, words: Words) -> Queries:
        return _in_order(words, np.arange(len(words.cookies)))[0]

    @classmethod
    def renumbered(cls, parts: Sequence[Self], numbers: np.ndarray) -> Self:
        """All in one, with each word's number from `numbers`. The last of those takes the place of `BREAK`."""
        texts, cookies, weights = zip(*parts, strict=True)
        text = np.concatenate(texts)
        _renumber(text, numbers)
        return cls(text, np.concatenate(cookies), None if weights[0] is None else np.concatenate(weights))

    @property
    def times(self) -> np.ndarray:
        """How many queries each stands for."""
        return np.ones(len(self.cookies), np.int64) if self.weights is None else self.weights


class ByCookie(NamedTuple):
    """Queries in `COOKIE_GROUPS` groups, so that they can be cut into shards once it is known how many there are."""

    queries: Queries
    bounds: np.ndarray
    """Between the groups: a row for the queries, and one for their text."""

    @classmethod
    def of(cls, words: Words) -> Self:
        rows, bounds = rows_by_shard(words.cookies, COOKIE_GROUPS)
        queries, before = _in_order(words, rows)
        return cls(queries, before[:, bounds])

    def shard(self, number: int, shards: int) -> Queries:
        groups = [COOKIE_GROUPS * cut // shards for cut in (number, number + 1)]
        (text, cookies, weights), (rows, words) = self.queries, (slice(*ends) for ends in self.bounds[:, groups])
        return Queries(text[words], cookies[rows], None if weights is None else weights[rows])


def _in_order(words: Words, events: np.ndarray) -> tuple[Queries, np.ndarray]:
    """And for each place in `events`, how many queries and how much text come before it."""
    text, kept, before = _write(words.numbers, words.rows, events)
    return Queries(text, words.cookies[kept], None if words.weights is None else words.weights[kept]), before


@kernel
def _write(numbers: np.ndarray, rows: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    places = np.zeros(len(events), np.uint32)  # first each event's length, and then where its next word goes
    for i in range(len(rows)):
        places[np.uint32(rows[i])] += 1
    kept, before, queries, size = np.empty(len(events), np.int64), np.zeros((2, len(events) + 1), np.int64), 0, 0
    for i in range(len(events)):
        length, places[events[i]], kept[queries] = int(places[events[i]]), size, events[i]
        queries, size = queries + (length > 0), size + length + (length > 0)
        before[0, i + 1], before[1, i + 1] = queries, size
    text = np.full(size, BREAK, np.int32)
    for i in range(len(rows)):
        text[places[np.uint32(rows[i])]] = numbers[i]
        places[np.uint32(rows[i])] += 1
    return text, kept[:queries], before


@kernel
def _renumber(text: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(text)):
        text[i] = numbers[text[i]]
