"""What each thread or task does with its portion's queries, before their phrases are counted."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from voxfit_models.language.counting import Passage
from voxfit_models.language.sentences import Sentences
from voxfit_models.vocabulary.days import Window, day_date
from voxfit_models.vocabulary.hashing import ODD_NUMBER
from voxfit_models.vocabulary.portions import Portion
from voxfit_models.vocabulary.queries import Queries
from voxfit_streams.replay.counting import KeptQueries

PASSAGE_WORDS = 1 << 19
"""Batches are joined up to this size, so that each shard's share of one is worth handling."""


def count_queries(window: Window, kept: Sequence[KeptQueries]) -> tuple[Counter[int], Counter[int], int]:
    """By day, the rows and the queries that they stand for; and all their words."""
    rows, queries, words = Counter[int](), Counter[int](), 0
    for day, _, some in kept:
        if window.holds(day_date(day)):
            rows[day] += len(some.cookies)
            queries[day] += int(some.times.sum())
            words += len(some.text)
    return rows, queries, words


def sample(days: Window, step: int, kept: Sequence[KeptQueries], portion: Portion) -> dict[tuple[int, int], Sentences]:
    """Every `step`th query of these days, by day and place. Which are taken does not depend on who read them."""
    sampled = {}
    for day, place, queries in kept:
        first = ((place * int(ODD_NUMBER) >> 32) + day) % step
        if days.holds(day_date(day)) and first < len(queries.cookies):
            sampled[day, place] = Sentences.of(queries, portion.spellings, slice(first, None, step))
    return sampled


def passages(window: Window, places: np.ndarray, kept: Sequence[KeptQueries], slots: np.ndarray) -> list[Passage]:
    """`places` has each slot's place in the trie."""
    groups, sizes, renumbering = defaultdict(list), Counter[int](), places[slots]
    for day, _, queries in kept:
        if window.holds(day_date(day)):
            groups[day, sizes[day] // PASSAGE_WORDS].append(queries)
            sizes[day] += len(queries.text)
    joined = ((day, Queries.renumbered(some, renumbering)) for (day, _), some in groups.items())
    return [Passage(day, words, cookies.astype(np.uint32), weights) for day, (words, cookies, weights) in joined]
