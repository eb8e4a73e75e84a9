"""The steps that count the phrases of one length, shard by shard.

A phrase can pass the floor only if its two shorter parts do, so one length is counted after another. Most of those
candidates are still rare. A small table of upper bounds rules them out, and only the rest are counted like words.
"""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from voxfit_models.language.daily_phrases import Floor
from voxfit_models.language.trie import ABSENT, END, START
from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.daily_counts import DailyCounter, DayCounts
from voxfit_models.vocabulary.hashing import ODD_NUMBER
from voxfit_models.vocabulary.history import History
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_models.vocabulary.lexicon import Words
from voxfit_models.vocabulary.shards import deal
from voxfit_models.vocabulary.slots import LOOKAHEAD

CANDIDATES_PER_BOUND = 3
"""So few share a place in the table that their sum seldom reaches the floor."""
HIGHEST_BOUND = 255
_HALF, _INVERSE = np.uint64(32), np.uint64(pow(int(ODD_NUMBER), -1, 1 << 64))


class Passage(NamedTuple):
    """Some queries of one day."""

    day: int
    words: np.ndarray
    """Each word's place in the trie, or `ABSENT`; and `END` after each query."""
    cookies: np.ndarray
    """The 32 bits of each query's that the cookie rule compares."""
    weights: np.ndarray | None


class Candidates(NamedTuple):
    """Occurrences of phrases on one day, each with its query's cookie and weight."""

    day: int
    hashes: np.ndarray
    cookies: np.ndarray
    weights: np.ndarray | None


class Level(NamedTuple):
    """Phrases of one length that pass the floor: their keys in the trie, and their counts in the slots from 1 on."""

    keys: np.ndarray
    history: History


def candidates_by_shard(
    passages: Sequence[Passage], size: int, shorter: Sequence[np.ndarray], shards: int
) -> list[list[Candidates]]:
    """`size` is the number of words, and `shorter` has the keys of each length so far, from two words on."""
    indexes, dealt = [KeyIndex.of(_hashed(keys)) for keys in shorter], [list[Candidates]() for _ in range(shards)]
    for day, words, cookies, weights in passages:
        keys, ends, rows = _candidates(words, words, size, START)
        for index in indexes:
            places = np.full(len(words), ABSENT, np.int32)
            places[ends] = index.find(_hashed(keys))
            keys, ends, rows = _candidates(words, places, size, ABSENT)
        hashes = _hashed(keys)
        for shard, some in zip(dealt, deal(hashes, shards), strict=True):
            queries = rows.take(some)
            shard.append(
                Candidates(day, hashes.take(some), cookies.take(queries), None if weights is None else weights[queries])
            )
    return dealt


def count_candidates(portions: Sequence[Sequence[Candidates]], floor: Floor) -> Level:
    parts = sorted((part for some in portions for part in some), key=attrgetter("day"))
    bounds = np.zeros(1 << (sum(len(part.hashes) for part in parts) // CANDIDATES_PER_BOUND).bit_length(), np.uint8)
    for part in parts:
        _add_to_bounds(part.hashes, part.weights, bounds)
    index, counter = KeyIndex(), DailyCounter(floor.cookies)
    for day, hashes, cookies, weights in parts:
        rows = _likely(hashes, bounds, min(floor.uses, HIGHEST_BOUND))
        numbers = index.add(hashes.take(rows))[0]
        counter.add(day, Words(numbers, rows, cookies.astype(np.uint64), rows[:0], weights, len(index)))
    history, numbers = History.of_frequent(counter.finish(), len(index), floor.cookies, floor.uses)
    passing = history.passing(floor.uses)
    return Level(_unhashed(index.keys[numbers[passing]]), history.only(passing))


def joined(shards: Sequence[Level]) -> Level:
    """In the order of the keys."""
    keys = np.concatenate([shard.keys for shard in shards])
    order, slots = keys.argsort(), np.empty(len(keys), np.int32)
    slots[order] = np.arange(1, len(keys) + 1)
    by_day = defaultdict(list)
    for shard, own in zip(shards, np.split(slots, np.cumsum([len(shard.keys) for shard in shards])), strict=False):
        for day, counts in shard.history.days.items():
            by_day[day].append(counts._replace(numbers=np.append(np.int32(0), own)[counts.numbers]))
    days = {day: DayCounts(*map(np.concatenate, zip(*parts, strict=True))) for day, parts in by_day.items()}
    return Level(keys[order], History(days, len(keys) + 1, shards[0].history.min_cookies))


def _hashed(keys: np.ndarray) -> np.ndarray:
    products = keys.view(np.uint64) * ODD_NUMBER
    return products ^ (products >> _HALF)


def _unhashed(hashes: np.ndarray) -> np.ndarray:
    return ((hashes ^ (hashes >> _HALF)) * _INVERSE).view(np.int64)


@kernel
def _candidates(
    words: np.ndarray, places: np.ndarray, size: int, opening: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each one's key in the trie, where it ends, and its query.

    `places` has the place of the shorter n-gram that ends at each word. `opening` is a first word's history.
    """
    keys = np.empty(len(words) + 1, np.int64)
    ends, rows = np.empty(len(words) + 1, np.int32), np.empty(len(words) + 1, np.int32)
    found, row, history = np.uint64(0), 0, opening
    for i in range(len(words)):
        keys[found], ends[found], rows[found] = history * size + words[i], i, row
        found += np.uint64((history != ABSENT) & (places[i] != ABSENT))
        row += words[i] == END
        history = opening if words[i] == END else places[i]
    return keys[:found], ends[:found], rows[:found]


@kernel
def _add_to_bounds(hashes: np.ndarray, weights: np.ndarray | None, bounds: np.ndarray) -> None:
    mask = np.uint64(len(bounds) - 1)
    for i in range(len(hashes)):
        prefetch(bounds, hashes[min(i + LOOKAHEAD, len(hashes) - 1)] & mask)
        place = hashes[i] & mask
        bounds[place] = min(bounds[place] + (1 if weights is None else weights[i]), HIGHEST_BOUND)


@kernel
def _likely(hashes: np.ndarray, bounds: np.ndarray, least: int) -> np.ndarray:
    """The rows whose bound reaches `least`."""
    rows, kept, mask = np.empty(len(hashes), np.int32), 0, np.uint64(len(bounds) - 1)
    for i in range(len(hashes)):
        prefetch(bounds, hashes[min(i + LOOKAHEAD, len(hashes) - 1)] & mask)
        rows[kept] = i
        kept += bounds[hashes[i] & mask] >= least
    return rows[:kept]
