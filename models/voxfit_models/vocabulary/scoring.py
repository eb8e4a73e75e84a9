"""Each cookie's words and misses, and the figures that follow from them.

Vocabularies are nested, so one number per word scores them all: its rank, the number of thresholds that it misses.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.hashing import NO_COOKIE
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_models.vocabulary.queries import BREAK, Queries
from voxfit_models.vocabulary.rules import Rules

SPREAD_PERCENTS = (0, 1, 2, 5, 10, 20, 50, 100)
"""Upper ends, included, of the bands that per-cookie rates are counted in."""

_BAND_OF_PERCENT = np.searchsorted(SPREAD_PERCENTS, np.arange(101))
_QUERIES_AHEAD = np.uint64(16)
_Z_95 = 1.959963984540054


def ranks_of(strengths: np.ndarray, thresholds: Sequence[int]) -> np.ndarray:
    ranks = np.zeros(len(strengths), np.uint8)
    for threshold in thresholds:
        ranks += strengths < threshold
    return ranks


class HeldOutDay:
    """Queries of one test day, each with the number of its cookie. Cookie 0 stands for none."""

    def __init__(self, parts: Sequence[Queries]) -> None:
        index = KeyIndex.of(np.array([NO_COOKIE]))
        self.parts = [(text, index.add(cookies)[0], weights) for text, cookies, weights in parts]
        """(words, each query's cookie, each query's weight)."""
        self.cookies = index.keys.copy()

    def tally(self, ranks: np.ndarray, thresholds: int) -> np.ndarray:
        """How many words of each rank (columns) each cookie (rows) typed."""
        tallies = np.zeros((len(self.cookies), thresholds + 1), np.int64)
        for part in self.parts:
            _tally(*part, ranks, tallies)
        return tallies

    def scores(self, ranks: np.ndarray, thresholds: int, rules: Rules) -> list[Score]:
        return summarise(self.tally(ranks, thresholds), self.cookies != NO_COOKIE, rules)


@kernel
def _tally(
    text: np.ndarray, owners: np.ndarray, weights: np.ndarray | None, ranks: np.ndarray, tallies: np.ndarray
) -> None:
    query, last = np.uint64(0), np.uint64(len(owners) - 1)
    for i in range(len(text)):
        prefetch(tallies, owners[min(query + _QUERIES_AHEAD, last)] * tallies.shape[1])
        is_word, times = text[i] != BREAK, 1 if weights is None else weights[query]
        tallies[np.uint32(owners[query]), ranks[np.uint32(max(text[i], 0))]] += times * is_word
        query += np.uint64(not is_word)


@dataclass(frozen=True)
class Score:
    """One vocabulary on one day. Scores of separate sets of cookies add up."""

    words: int
    oov_words: int
    cookies: int
    cookies_within_target: int
    spread: tuple[int, ...]
    """Cookies in each band of `SPREAD_PERCENTS`."""
    moments: tuple[int, ...]
    """Sums over cookies of misses², misses·words and words². Words without a cookie act as one more cookie."""

    def __add__(self, other: Score) -> Score:
        return Score(
            self.words + other.words,
            self.oov_words + other.oov_words,
            self.cookies + other.cookies,
            self.cookies_within_target + other.cookies_within_target,
            tuple(map(sum, zip(self.spread, other.spread, strict=True))),
            tuple(map(sum, zip(self.moments, other.moments, strict=True))),
        )

    @property
    def oov_rate(self) -> float | None:
        return self.oov_words / self.words if self.words else None

    @property
    def share_within_target(self) -> float | None:
        return self.cookies_within_target / self.cookies if self.cookies else None

    @property
    def oov_interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval at the sample size that the variance between cookies implies."""
        if self.cookies < 2:
            return None
        misses, words = self.oov_words, self.words
        mm, mw, ww = self.moments
        scatter = (mm * words**2 - 2 * mw * misses * words + ww * misses**2) / words**2
        if not scatter:
            return _wilson(misses / words, self.cookies)
        variance = scatter / words**2 * self.cookies / (self.cookies - 1)
        return _wilson(misses / words, min(words, misses * (words - misses) / words**2 / variance))

    @property
    def share_interval(self) -> tuple[float, float] | None:
        return _wilson(self.cookies_within_target / self.cookies, self.cookies) if self.cookies else None


def _wilson(rate: float, size: float) -> tuple[float, float]:
    pull = _Z_95**2 / size
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    low, high = ((rate + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return max(0.0, min(low, rate)), min(1.0, max(high, rate))


def summarise(tallies: np.ndarray, is_cookie: np.ndarray, rules: Rules) -> list[Score]:
    """One score for each threshold of the tallies."""
    words = tallies @ np.ones(tallies.shape[1], np.int64)
    sums = np.zeros((tallies.shape[1] - 1, 4 + len(SPREAD_PERCENTS)), np.int64)
    counted = is_cookie & (words > 0)
    _sum_cookies(tallies, words, rules.allowed_misses(words), counted, sums)
    # The row without a cookie can be large enough for its squares to overflow.
    loose = tallies[~is_cookie].sum(axis=0).tolist()
    total, squares, cookies = int(words.sum()), int(words @ (words * counted)), int(counted.sum())
    scores = []
    for place, (misses, within, mm, mw, *spread) in enumerate(sums.tolist()):
        m, w = sum(loose[place + 1 :]), sum(loose)
        scores.append(
            Score(total, misses + m, cookies, within, tuple(spread), (mm + m * m, mw + m * w, squares + w * w))
        )
    return scores


@kernel
def _sum_cookies(
    tallies: np.ndarray, words: np.ndarray, allowed: np.ndarray, counted: np.ndarray, sums: np.ndarray
) -> None:
    for cookie in range(len(tallies)):
        if not counted[cookie]:
            continue
        total = misses = words[cookie]
        for place in range(len(sums)):
            misses -= tallies[cookie, place]
            sums[place, 0] += misses
            sums[place, 1] += misses <= allowed[cookie]
            sums[place, 2] += misses * misses
            sums[place, 3] += misses * total
            sums[place, 4 + _BAND_OF_PERCENT[np.uint64(100 * misses + total - 1) // np.uint64(total)]] += 1
