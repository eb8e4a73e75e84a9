"""Merging what was counted apart. Each portion numbers its words in its own way, and most of them are rare.

So the portions first agree, shard by shard, on a slot for each word that is frequent over them all. Only those words'
counts are then merged.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary.daily_counts import DailyCounter, DayCounts, add_counts
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_models.vocabulary.lexicon import Spellings
from voxfit_models.vocabulary.queries import BREAK
from voxfit_models.vocabulary.shards import deal

_ALWAYS_FREQUENT = 1 << 48


class Portion(NamedTuple):
    """What one thread or task counted."""

    spellings: Spellings
    counts: dict[int, DayCounts]


class Totals(NamedTuple):
    """A portion's words in one shard."""

    keys: np.ndarray
    counts: np.ndarray


class Agreed(NamedTuple):
    """A shard's answer to `Totals`."""

    rows: np.ndarray
    """The frequent ones."""
    slots: np.ndarray
    """Theirs, counted from 0 within the shard."""
    is_first: np.ndarray
    """Whether no earlier portion has the word."""


def total_by_shard(
    portion: Portion, days: Collection[int], listed: np.ndarray, secret: Secret, shards: int
) -> list[list[np.ndarray] | Totals]:
    """The numbers of the words in each shard, and then each shard's totals. `listed` keys count as frequent."""
    keys = secret.quick_hashes(portion.spellings.all)
    counts = np.zeros(len(keys), np.int64)
    for day in portion.counts.keys() & days:
        add_counts(portion.counts[day].numbers, portion.counts[day].counts, 1, counts)
    if len(listed):
        counts[KeyIndex.of(listed).find(keys) >= 0] = _ALWAYS_FREQUENT
    numbers = deal(keys, shards)
    return [[some.astype(np.int32) for some in numbers], *(Totals(keys[some], counts[some]) for some in numbers)]


def agree(portions: Sequence[Totals], lowest: int) -> list[int | Agreed]:
    """How many slots the shard has, and then its answer to each portion."""
    index = KeyIndex(max(len(totals.keys) for totals in portions))
    known, numbers = [], []
    for totals in portions:
        known.append(len(index))
        numbers.append(index.add(totals.keys)[0])
    counts = np.zeros(len(index), np.int64)
    for some, totals in zip(numbers, portions, strict=True):
        add_counts(some, totals.counts, 1, counts)
    frequent = np.flatnonzero(counts >= lowest)
    slots = np.full(len(index), -1, np.int32)
    slots[frequent] = np.arange(len(frequent))
    rows = [np.flatnonzero(slots.take(some) >= 0) for some in numbers]
    answers = (
        Agreed(kept, slots[some[kept]], some[kept] >= new) for some, kept, new in zip(numbers, rows, known, strict=True)
    )
    return [len(frequent), *answers]


def renumber(
    portion: Portion,
    numbers: Sequence[np.ndarray],
    answers: Sequence[Agreed],
    first_slots: Sequence[int],
    day_groups: Sequence[Collection[int]],
    min_cookies: int,
) -> list[np.ndarray | tuple[np.ndarray, Texts] | dict[int, DayCounts]]:
    """Each word's slot, with `BREAK` after the last; the slots that it spells; and each group's days by slot."""
    slots, spelt = np.zeros(len(portion.spellings) + 1, np.int32), []
    slots[-1] = BREAK
    for some, agreed, first in zip(numbers, answers, first_slots, strict=True):
        slots[some[agreed.rows]] = first + agreed.slots
        spelt.append(some[agreed.rows[agreed.is_first]])
    own = np.concatenate(spelt)
    groups = (
        {day: portion.counts[day].in_slots(slots, min_cookies) for day in portion.counts.keys() & days}
        for days in day_groups
    )
    return [slots, (slots[own], portion.spellings.of(own).packed()), *groups]


def merge_days(portions: Sequence[dict[int, DayCounts]], min_cookies: int) -> dict[int, DayCounts]:
    merged = {}
    for day in {day for counts in portions for day in counts}:
        parts = [counts[day] for counts in portions if day in counts]
        merged[day] = parts[0] if len(parts) == 1 else DailyCounter.merged(parts, min_cookies)
    return merged


def spellings_by_slot(portions: Sequence[tuple[np.ndarray, Texts]]) -> Texts:
    """Slot 0 stands for all the rare words, and is empty."""
    slots, texts = zip((np.zeros(1, np.int32), Texts.of([""])), *portions, strict=True)
    order = np.empty(sum(map(len, slots)), np.int64)
    order[np.concatenate(slots)] = np.arange(len(order))
    return Texts.concatenate(texts).take(order)
