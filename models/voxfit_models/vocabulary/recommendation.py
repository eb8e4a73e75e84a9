"""Choosing what to ship from OoV rates on held-out days.

At one threshold, more history and a fresher vocabulary only add words that are in use. So the best rate is that of the
whole log, rebuilt daily, and the question is how much less will do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from statistics import fmean

from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.scoring import Score

WINDOW_ALLOWANCE, REFRESH_ALLOWANCE = 0.01, 0.025
"""By what share of itself the rate may rise, for the sake of a shorter window and of rarer refreshes."""
HARDLY_LARGER = 1.25
SHORTEST_WINDOW = 7
"""A shorter one would lack the words of some weekday."""
REFRESH_INTERVALS = (1, 2, 3, 7, 14, 28, 56, 84)
SMALLEST_AGEING, DEVIATIONS = 0.02, 3
"""Age matters if it raises the rate by this share of itself, and by this many standard deviations of chance."""
SHORTEST_TEST_OF_AGE = 7


@dataclass(frozen=True)
class Pooled:
    """A window's length and a threshold over all test days, each day with the vocabulary of the days before it."""

    window_days: int
    threshold: int
    vocabulary_size: int
    """On the last test day, as is `new_words`."""
    new_words: int
    score: Score
    dropped_tokens: int

    @property
    def rate(self) -> float:
        return self.score.oov_rate or 0


@dataclass(frozen=True)
class Ageing:
    """Vocabularies from windows of one length, but of different ages, on the same test days."""

    window_days: int
    rates: Sequence[float]
    """From an age of one day, which is a window that ends the day before its test day."""
    chance: float
    """The standard deviation of the difference between the first and last rates, if the language stood still."""

    @property
    def intervals(self) -> list[int]:
        """The intervals between refreshes whose cost is known."""
        return [days for days in REFRESH_INTERVALS if days <= len(self.rates)]

    def cost(self, refresh_days: int) -> float:
        """What a vocabulary that is rebuilt this often adds to the rate, on average.

        A list ages fastest at first. So a test week in which it aged more slowly than its oldest rate implies was a
        lucky one, and counts as the straight line to that rate.
        """
        rises = [rate - self.rates[0] for rate in self.rates]
        daily_rise = rises[-1] / max(len(rises) - 1, 1)
        return fmean(max(rise, daily_rise * age, 0) for age, rise in enumerate(rises[:refresh_days]))

    @property
    def matters(self) -> bool:
        return self.rates[-1] - self.rates[0] > max(SMALLEST_AGEING * self.rates[0], DEVIATIONS * self.chance)


@dataclass(frozen=True)
class RisingWord:
    """A word that passes the privacy floor in the recent days alone."""

    word: str
    count: int
    growth: float | None
    """Its share of recent words over its earlier share. None if it was under the floor before."""


@dataclass(frozen=True)
class Recommendation:
    """What to ship, and the evidence."""

    window: Window
    """Up to the log's last day."""
    threshold: int
    refresh_days: int | None
    """None if age does not matter."""
    vocabulary_size: int
    new_words: int
    oov_rate: float
    """The forecast: the rate on the test days, with the cost of rebuilding only every `refresh_days`."""
    test_days: Sequence[date]
    chosen: Pooled
    pooled: Sequence[Pooled]
    """For each window's length, the thresholds that give distinct vocabularies with new words in them."""
    history: Sequence[Pooled]
    """Each window's length at the chosen threshold, the shortest first."""
    ageing: Ageing
    recent: Window
    rising: Sequence[RisingWord]


def choose_threshold(whole_log: Sequence[Pooled], target: float) -> int:
    """The highest that meets the target with room for both allowances, or else the lowest. Rows come highest first.

    A lower one is taken where its vocabulary is hardly larger, since its errors are fewer.
    """
    room = (1 + WINDOW_ALLOWANCE) * (1 + REFRESH_ALLOWANCE)
    enough = next((row for row in whole_log if row.rate * room <= target), whole_log[-1])
    return min(row.threshold for row in whole_log if row.vocabulary_size <= HARDLY_LARGER * enough.vocabulary_size)


def choose_window(history: Sequence[Pooled]) -> Pooled:
    """The shortest that does as well as the whole log, which comes last."""
    good = history[-1].rate * (1 + WINDOW_ALLOWANCE)
    return next((row for row in history if row.window_days >= SHORTEST_WINDOW and row.rate <= good), history[-1])


def choose_refresh(ageing: Ageing, rate: float) -> int | None:
    """The longest interval that costs next to nothing. A log too short to show that age does not matter gets one."""
    if not ageing.matters and len(ageing.rates) >= SHORTEST_TEST_OF_AGE:
        return None
    return max(takewhile(lambda days: ageing.cost(days) <= REFRESH_ALLOWANCE * rate, ageing.intervals))


def chance_of_ageing(differing_words: int, expected_count: float, test_words: int) -> float:
    """Words that are in one vocabulary and not the other lie near the threshold, and each has a Poisson count."""
    return math.sqrt(differing_words * (expected_count + expected_count**2)) / test_words
