"""Every threshold at once, to find the smallest vocabulary that is good enough."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.index import LOOKAHEAD
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay


@dataclass(frozen=True)
class Curve:
    """One point for each distinct vocabulary of a window, the smallest first."""

    thresholds: np.ndarray
    sizes: np.ndarray
    oov_words: np.ndarray
    cookies_within_target: np.ndarray
    words: int
    cookies: int

    def threshold_for_words(self, rules: Rules) -> int | None:
        """The highest threshold whose overall rate is within target."""
        return self._first(self.oov_words <= rules.allowed_misses(np.array([self.words]))[0])

    def threshold_for_cookies(self, percent: int) -> int | None:
        """The highest threshold at which this many cookies in a hundred are within target."""
        return self._first(100 * self.cookies_within_target >= percent * self.cookies)

    def _first(self, good: np.ndarray) -> int | None:
        return int(self.thresholds[good.argmax()]) if good.any() else None


def trace(day: HeldOutDay, strengths: np.ndarray, rules: Rules, slots: np.ndarray) -> Curve:
    """A cookie that may miss k words stays within target up to the strength of its (k + 1)-th weakest word.

    Strengths are by slot, and `slots` gives each word's.
    """
    cookie_words = np.zeros(len(day.cookies), np.int64)
    for _, owners, weights in day.parts:
        _count_owners(owners, weights, cookie_words)
    members = np.flatnonzero(strengths > 0)
    negated, words_at = np.unique(-strengths[members], return_counts=True)
    # Steps number the distinct vocabularies from the smallest. A word in none of them is one step past the last.
    steps = np.full(len(strengths), len(negated), np.int32)
    steps[members] = negated.searchsorted(-strengths[members])
    bounds = np.concatenate([[0], (rules.allowed_misses(cookie_words[1:]) + 1).cumsum()])
    heaps, hits = np.zeros(bounds[-1], np.int32), np.zeros(len(negated) + 1, np.int64)
    steps = steps.take(slots)
    for part in day.parts:
        _keep_weakest(*part, steps, bounds, heaps, hits)
    within = np.bincount(heaps[bounds[:-1]], minlength=len(hits))
    words, cookies = int(cookie_words.sum()), len(cookie_words) - 1
    return Curve(-negated, words_at.cumsum(), words - hits[:-1].cumsum(), within[:-1].cumsum(), words, cookies)


@kernel
def _count_owners(owners: np.ndarray, weights: np.ndarray | None, counts: np.ndarray) -> None:
    for i in range(len(owners)):
        counts[np.uint32(owners[i])] += 1 if weights is None else weights[i]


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
    words: np.ndarray,
    owners: np.ndarray,
    weights: np.ndarray | None,
    steps: np.ndarray,
    bounds: np.ndarray,
    heaps: np.ndarray,
    hits: np.ndarray,
) -> None:
    """Count words by step, and keep each cookie's highest steps in a min-heap: `heaps[bounds[c - 1]:bounds[c]]`."""
    for i in range(len(words)):
        ahead = min(i + LOOKAHEAD, len(words) - 1)
        prefetch(steps, words[ahead])
        prefetch(heaps, bounds[max(owners[ahead] - 1, 0)])
        step, cookie, times = steps[words[i]], owners[i], 1 if weights is None else weights[i]
        hits[step] += times
        while cookie and times and step > heaps[bounds[cookie - 1]]:
            _replace_root(heaps, bounds[cookie - 1], bounds[cookie], step)
            times -= 1
