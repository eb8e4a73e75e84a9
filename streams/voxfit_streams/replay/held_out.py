"""The test days' queries, in shards of whole cookies. The scores of the shards add up."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial, reduce
from operator import add

import numpy as np

from voxfit_models.vocabulary.curve import Curve, steps_of, trace
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.queries import ByCookie, Queries
from voxfit_models.vocabulary.scoring import HeldOutDay, Score, ranks_of
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.frequent import FrequentWords

WORDS_A_COOKIE = 8
"""About. A shard's memory goes by its cookies."""


class HeldOutDays:
    """Strengths are by the slots of the frequent words, and thresholds come highest first."""

    def __init__(self, census: Census, frequent: FrequentWords) -> None:
        self._crew, self._rules = census.crew, census.rules
        shards = {
            day: self._crew.shards(census.held_words[day] // WORDS_A_COOKIE)
            for day in map(day_number, census.test_days)
        }
        parts = self._crew.split(
            sum(shards.values()), partial(_by_shard, shards), census.held, frequent.slots_by_portion
        )
        held = iter(self._crew.run(_joined, parts))
        self._shards = {day: [next(held) for _ in range(count)] for day, count in shards.items()}

    def scores(self, day: date, strengths: np.ndarray, thresholds: Sequence[int]) -> list[Score]:
        ranks = ranks_of(strengths, thresholds)
        score = partial(HeldOutDay.scores, ranks=ranks, thresholds=len(thresholds), rules=self._rules)
        return [
            reduce(add, some) for some in zip(*self._crew.gather(score, self._shards[day_number(day)]), strict=True)
        ]

    def curve(self, day: date, strengths: np.ndarray) -> Curve:
        thresholds, steps = steps_of(strengths)
        traced = partial(trace, steps=steps, vocabularies=len(thresholds), rules=self._rules)
        return Curve.of(thresholds, reduce(add, self._crew.gather(traced, self._shards[day_number(day)])))


def _by_shard(
    shards: Mapping[int, int], held: Mapping[int, Sequence[ByCookie]], slots: np.ndarray
) -> list[Queries | None]:
    return [
        Queries.renumbered([some.shard(shard, count) for some in held[day]], slots) if day in held else None
        for day, count in shards.items()
        for shard in range(count)
    ]


def _joined(parts: Sequence[Queries | None]) -> HeldOutDay:
    return HeldOutDay([part for part in parts if part and len(part.text)])
