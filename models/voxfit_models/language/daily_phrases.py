"""Day by day, the words and phrases that pass the privacy floor."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.trie import MARKS, Trie
from voxfit_models.vocabulary.history import History


class Floor(NamedTuple):
    """What a word or phrase needs in a window."""

    uses: int
    cookies: int


@dataclass(frozen=True, eq=False)
class DailyPhrases:
    """The words and phrases that pass the floor over all of the days."""

    words: list[str]
    trie: Trie
    floor: Floor
    queries: Mapping[int, int]
    """By day, in order."""
    levels: list[History]
    """For each length. The slots from 1 on are the trie's n-grams, without the two marks."""

    def up_to(self, last: int, half_weight_days: float | None = None) -> PhraseCounts:
        """Those that pass it without the later days. A day that is `half_weight_days` older than `last` weighs half."""
        days = np.array([day for day in self.queries if day <= last])
        sizes = np.array([self.queries[day] for day in days], float)
        weights = 1 / (1 + (last - days) / (half_weight_days or np.inf))
        weights *= (weights @ sizes) / (weights**2 @ sizes)  # so that counts say how much evidence there is
        counts, passes = [], []
        for history in self.levels:
            counts.append(np.zeros(history.slots))
            for day, weight in zip(days.tolist(), weights, strict=True):
                if found := history.days.get(day):
                    np.add.at(counts[-1], found.numbers, weight * found.counts)
            passes.append(history.strengths(days.min(), last)[1:] >= self.floor.uses)
        withheld, counts = counts[0][0], [sums[1:] for sums in counts]
        counts[0] = np.append([weights @ sizes] * len(MARKS), counts[0])
        passes[0] = np.append([True] * len(MARKS), passes[0])
        return PhraseCounts(self.words, self.trie, counts, withheld).where(passes)
