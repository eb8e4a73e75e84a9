"""Every threshold at once, to find the smallest vocabulary that is good enough."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.queries import BREAK
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay


@dataclass(frozen=True)
class Curve:
    """One point for each distinct vocabulary of a window, the smallest first."""

    thresholds: np.ndarray
    oov_words: np.ndarray
    cookies_within_target: np.ndarray
    words: int
    cookies: int

    @classmethod
    def of(cls, thresholds: np.ndarray, traced: np.ndarray) -> Curve:
        hits, within = traced.cumsum(axis=1)
        return cls(thresholds, hits[-1] - hits[:-1], within[:-1], int(hits[-1]), int(within[-1]))

    def threshold_for_words(self, rules: Rules) -> int | None:
        """The highest threshold whose overall rate is within target."""
        return self._first(self.oov_words <= rules.allowed_misses(np.array([self.words]))[0])

    def threshold_for_cookies(self, percent: int) -> int | None:
        """The highest threshold at which this many cookies in a hundred are within target."""
        return self._first(100 * self.cookies_within_target >= percent * self.cookies)

    def _first(self, good: np.ndarray) -> int | None:
        return int(self.thresholds[good.argmax()]) if good.any() else None


def steps_of(strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct vocabularies' thresholds, from the smallest vocabulary on, and the first that holds each word.

    A word in none of them is one step past the last.
    """
    distinct, places = np.unique(np.append(strengths, 0), return_inverse=True)
    return distinct[:0:-1], (len(distinct) - 1 - places[:-1]).astype(np.int32)


def trace(day: HeldOutDay, steps: np.ndarray, vocabularies: int, rules: Rules) -> np.ndarray:
    """By step, the words that become known and the cookies that come within target. Those of separate cookies add up.

    A cookie that may miss k words comes within target at the step of its (k + 1)-th weakest word.
    """
    cookie_words = day.tally(np.zeros(len(steps), np.uint8), 0)[:, 0]
    cookie_words[0] = 0  # those without a cookie
    bounds = np.cumulative_sum(rules.allowed_misses(cookie_words) + 1, include_initial=True)
    heaps, hits = np.zeros(bounds[-1], np.int32), np.zeros(vocabularies + 1, np.int64)
    for part in day.parts:
        _keep_weakest(*part, steps, bounds, heaps, hits)
    return np.stack([hits, np.bincount(heaps[bounds[1:-1]], minlength=len(hits))])


@inlined
def _replace_root(heaps: np.ndarray, root: int, end: int, step: int) -> None:
    hole, child = root, root + 1
    while child < end:
        child += child + 1 < end and heaps[child + 1] < heaps[child]
        if heaps[child] >= step:
            break
        heaps[hole] = heaps[child]
        hole, child = child, 2 * child - root + 1
    heaps[hole] = step


@kernel
def _keep_weakest(
    text: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray | None,
    steps: np.ndarray,
    bounds: np.ndarray,
    heaps: np.ndarray,
    hits: np.ndarray,
) -> None:
    """Count words by step, and keep each cookie's highest steps in a min-heap: `heaps[bounds[c]:bounds[c + 1]]`."""
    query = np.uint64(0)
    for i in range(len(text)):
        is_word, cookie = text[i] != BREAK, owners[query]
        step, times = steps[np.uint32(max(text[i], 0))] * is_word, is_word * (1 if weights is None else weights[query])
        hits[np.uint32(step)] += times
        query += np.uint64(not is_word)
        root, end = bounds[np.uint32(cookie)], bounds[np.uint32(cookie + 1)]
        if end - root == 1:  # nearly all cookies
            heaps[np.uint64(root)] = max(heaps[np.uint64(root)], step)
        while step > heaps[np.uint64(root)] and times:
            _replace_root(heaps, root, end, step)
            times -= 1
