"""Telling finished queries from the keystrokes that led to them, in logs of a box that searches as you type."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import NO_COOKIE, ODD_NUMBER
from voxfit_models.vocabulary.index import KeyIndex

PAUSE_MICROS = 10_000_000
"""A query that is typed on within this time was not finished."""
CORRECTION_MICROS = 3_000_000
"""Nor was one whose last characters are changed within this time."""
LONGEST_CORRECTION = 3
"""Whoever deletes more characters is clearing the box for another search."""
TELLING_SHARE, TELLING_COUNT = 0.25, 20
"""In an ordinary log, a few queries in a hundred are typed on that quickly."""

_MINUTE_MICROS = 60_000_000
_UNRELATED = np.iinfo(np.int64).max


class _Edits(NamedTuple):
    """Events typist by typist, in the order of typing, with what turns each query into the next."""

    order: np.ndarray
    pauses: np.ndarray
    """`_UNRELATED` before another typist's query."""
    kept: np.ndarray
    deleted: np.ndarray
    added: np.ndarray
    """These three count characters, and are 0 before a longer pause than `PAUSE_MICROS`."""

    @property
    def typed_on(self) -> np.ndarray:
        """Changing the last character counts too: a Korean syllable is built that way, and a slip is mended so."""
        in_time = self.pauses <= np.where(self.deleted == 0, PAUSE_MICROS, CORRECTION_MICROS)
        return in_time & (self.added > 0) & (self.deleted <= 1)


def are_finished(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> np.ndarray:
    """For events in any order."""
    edits = _edits(cookies, micros, queries)
    sent_again = (edits.pauses <= CORRECTION_MICROS) & (edits.added + edits.deleted == 0)
    finished = ~(edits.typed_on | sent_again)
    _judge_deletions(edits.pauses, edits.kept, edits.deleted, edits.added, finished)
    in_place = np.empty_like(finished)
    in_place[edits.order] = finished
    return in_place


def are_mostly_keystrokes(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> bool:
    """Queries without a cookie may be several people's, so among those only a single keystroke counts."""
    edits = _edits(cookies, micros, queries)
    is_keystroke = (edits.added == 1) & (edits.deleted == 0)
    typed_on = np.count_nonzero(edits.typed_on & (is_keystroke | (cookies[edits.order] != NO_COOKIE)))
    has_seconds = (micros % _MINUTE_MICROS).any()
    return bool(typed_on >= max(TELLING_COUNT, TELLING_SHARE * len(micros)) and has_seconds)


def typists_of(cookies: np.ndarray, queries: Texts) -> np.ndarray:
    """A hash for each event. Without a cookie, queries that begin alike are taken to be one typist's."""
    if cookies.all():
        return cookies
    return np.where(cookies == NO_COOKIE, (queries.data[queries.starts] | 0x20) * ODD_NUMBER, cookies)


def _edits(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> _Edits:
    order, is_same_typist = _in_order_of_typing(typists_of(cookies, queries), micros, queries)
    pauses = np.append(np.where(is_same_typist, np.diff(micros[order]), _UNRELATED), _UNRELATED)
    return _Edits(order, pauses, *_compare_neighbours(order, pauses, *queries))


def _in_order_of_typing(typists: np.ndarray, micros: np.ndarray, queries: Texts) -> tuple[np.ndarray, np.ndarray]:
    """The events, and whether each has the same typist as the next.

    Where the clock is coarser than the keystrokes, the log's order counts if it has one. Else the longer query is last.
    """
    numbers, rows = KeyIndex().add(typists)[0].astype(np.int64), np.arange(len(typists))
    numbers_in_order, by_typist = np.divmod(np.sort(numbers * len(rows) + rows), len(rows))
    is_same_typist = np.diff(numbers_in_order) == 0
    steps = np.diff(micros[by_typist])[is_same_typist]
    forwards, backwards = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if forwards and not backwards:
        return by_typist, is_same_typist
    has_order = 10 * min(forwards, backwards) < max(forwards, backwards)
    ties = rows * (1 if forwards > backwards else -1) if has_order else queries.ends - queries.starts
    return np.lexsort((ties, micros, numbers)), is_same_typist


@inlined
def _lower(byte: int) -> int:
    return byte | 0x20 if ord("A") <= byte <= ord("Z") else byte


@inlined
def _continues_character(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@inlined
def _characters(data: np.ndarray, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        count += not _continues_character(data[at])
    return count


@kernel
def _compare_neighbours(
    order: np.ndarray, pauses: np.ndarray, data: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The characters kept, deleted and added."""
    edits = np.zeros((3, len(order)), np.int32)
    for place in range(len(order) - 1):
        if pauses[place] > PAUSE_MICROS:
            continue
        this, following = order[place], order[place + 1]
        at, other = starts[this], starts[following]
        while at < ends[this] and other < ends[following] and _lower(data[at]) == _lower(data[other]):
            at, other = at + 1, other + 1
        while starts[this] < at < ends[this] and _continues_character(data[at]):
            at, other = at - 1, other - 1
        edits[0, place], edits[1, place] = _characters(data, starts[this], at), _characters(data, at, ends[this])
        edits[2, place] = _characters(data, other, ends[following])
    return edits


@kernel
def _judge_deletions(
    pauses: np.ndarray, kept: np.ndarray, deleted: np.ndarray, added: np.ndarray, finished: np.ndarray
) -> None:
    """A run of deletions either mends the query before it, or clears that query away once it was finished."""
    first = 0
    while first < len(pauses):
        last = first
        while deleted[last] and not added[last] and pauses[last] <= PAUSE_MICROS:
            last += 1
        if last > first:
            is_short = kept[first] + deleted[first] - kept[last - 1] <= LONGEST_CORRECTION and kept[last - 1] > 1
            finished[first] = not (is_short and pauses[first] <= CORRECTION_MICROS)
            finished[first + 1 : last] = False
            finished[last] &= is_short or last == first + 1  # one cut, as of a whole word, makes a new query
        first = last + 1
