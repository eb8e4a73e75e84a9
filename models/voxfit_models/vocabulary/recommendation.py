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

import numpy as np

from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.scoring import Score

WINDOW_ALLOWANCE, REFRESH_ALLOWANCE = 0.01, 0.025
"""By what share of itself the rate may rise, for the sake of a shorter window and of rarer refreshes."""
HARDLY_LARGER = 1.25
SHORTEST_WINDOW = 7
"""A shorter one would lack the words of some weekday."""
REFRESH_INTERVALS = (1, 2, 3, 7, 14, 28, 56, 84)
SMALLEST_AGEING, LARGEST_CHANCE_AGEING, DEVIATIONS = 0.02, 0.06, 3
"""A list does not age if its rate rises by at most the first share of itself, or by chance up to the second."""
FEWEST_ON_ARRIVAL, GROWTH_ON_ARRIVAL = 8, 5
"""A word has arrived if the test days have it this often, and this many times as often as the oldest window."""
SHORTEST_TEST_OF_AGE = 7
WEEKLY = 7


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
    arrivals: float
    """The share of the test days' words that have only lately come into use. On a small site that shows drift long
    before those words reach a threshold."""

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
    def is_shown(self) -> bool:
        """Whether the oldest list does worse than chance explains."""
        return self.rates[-1] - self.rates[0] > max(SMALLEST_AGEING * self.rates[0], DEVIATIONS * self.chance)

    @property
    def is_ruled_out(self) -> bool:
        """That takes evidence: a log that is long enough, a small rise, and next to no new words."""
        rate, rise = self.rates[0], self.rates[-1] - self.rates[0]
        is_small = not self.is_shown and max(rise, self.chance) <= LARGEST_CHANCE_AGEING * rate
        return len(self.rates) >= SHORTEST_TEST_OF_AGE and is_small and self.arrivals <= SMALLEST_AGEING * rate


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
    shorter = (row for row in history if row.window_days >= SHORTEST_WINDOW and row.new_words and row.rate <= good)
    return next(shorter, history[-1])


def choose_refresh(ageing: Ageing, rate: float) -> int | None:
    """The longest interval that costs next to nothing. Where the log leaves that in doubt, a week at most."""
    if ageing.is_ruled_out:
        return None
    cheap = takewhile(lambda days: ageing.cost(days) <= REFRESH_ALLOWANCE * rate, ageing.intervals)
    return max(days for days in cheap if ageing.is_shown or days <= WEEKLY)


def have_arrived(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return counts >= np.maximum(FEWEST_ON_ARRIVAL, GROWTH_ON_ARRIVAL * expected)


def chance_of_ageing(differing_words: int, expected_count: float, test_words: int) -> float:
    """Words that are in one vocabulary and not the other lie near the threshold, and each has a Poisson count."""
    return math.sqrt(differing_words * (expected_count + expected_count**2)) / test_words
