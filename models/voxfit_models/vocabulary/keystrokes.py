"""Telling finished queries from the keystrokes that led to them, in logs of a box that searches as you type."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import NO_COOKIE

PAUSE_MICROS = 10_000_000
"""A query that is typed on within this time was not finished."""
CORRECTION_MICROS = 3_000_000
"""Nor was one whose last character is deleted or changed within this time."""
TELLING_SHARE, TELLING_COUNT = 0.25, 20
"""In an ordinary log, a few queries in a hundred are typed on that quickly."""

_FINISHED, _TYPED_ON, _CORRECTED = range(3)


def are_finished(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> np.ndarray:
    """For events in any order. One without a cookie has no known successor, and counts as finished."""
    return _fates(cookies, micros, queries) == _FINISHED


def are_mostly_keystrokes(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> bool:
    typed_on = np.count_nonzero(_fates(cookies, micros, queries) == _TYPED_ON)
    return bool(typed_on >= max(TELLING_COUNT, TELLING_SHARE * len(micros)))


def _fates(cookies: np.ndarray, micros: np.ndarray, queries: Texts) -> np.ndarray:
    # Where the clock is coarser than the keystrokes, the longer query is taken to be the later one.
    return _compare_neighbours(np.lexsort((queries.ends - queries.starts, micros, cookies)), cookies, micros, *queries)


@inlined
def _lower(byte: int) -> int:
    return byte | 0x20 if ord("A") <= byte <= ord("Z") else byte


@kernel
def _compare_neighbours(
    order: np.ndarray, cookies: np.ndarray, micros: np.ndarray, data: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    fates = np.full(len(order), _FINISHED, np.uint8)
    for place in range(len(order) - 1):
        this, following = order[place], order[place + 1]
        pause = micros[following] - micros[this]
        if cookies[this] == NO_COOKIE or cookies[this] != cookies[following] or pause > PAUSE_MICROS:
            continue
        at, other = starts[this], starts[following]
        while at < ends[this] and other < ends[following] and _lower(data[at]) == _lower(data[other]):
            at, other = at + 1, other + 1
        last_character = ends[this] - 1
        while last_character > starts[this] and data[last_character] & 0xC0 == 0x80:
            last_character -= 1
        if at == ends[this] and other < ends[following]:
            fates[this] = _TYPED_ON
        elif at >= last_character and pause <= CORRECTION_MICROS:  # or the same query, sent again by Enter
            fates[this] = _CORRECTED
    return fates
