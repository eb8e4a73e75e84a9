"""Replacing runs of words within a query, as a user's list of rewrites asks."""

from collections.abc import Mapping, Sequence

import numpy as np

from voxfit_models.native.compiled import kernel


class Rewriter:
    """Works on word numbers, from left to right. The longest match wins, and what it gives is not rewritten again."""

    def __init__(self, rewrites: Mapping[tuple[int, ...], Sequence[int]]) -> None:
        typed = sorted(rewrites, key=lambda run: (run[0], -len(run)))
        runs = [run for some in typed for run in (some, rewrites[some])]
        # Rule r has its typed words at bounds[2r] and its spoken ones at bounds[2r + 1].
        self._words = np.array([word for run in runs for word in run], np.int32)
        self._bounds = np.cumsum([0, *map(len, runs)])
        self._first_rule = np.searchsorted([run[0] for run in typed], np.arange(typed[-1][0] + 2))

    def __call__(self, numbers: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words and their rows, afterwards."""
        room = len(numbers)
        while True:
            out = np.empty((2, room), np.int32)
            found = _rewrite(numbers, rows, self._first_rule, self._bounds, self._words, out)
            if found <= room:
                return out[0, :found], out[1, :found]
            room = found


@kernel
def _rewrite(
    numbers: np.ndarray,
    rows: np.ndarray,
    first_rule: np.ndarray,
    bounds: np.ndarray,
    words: np.ndarray,
    out: np.ndarray,
) -> int:
    """Returns how many words there are, even if `out` was too short for them."""
    at = found = 0
    while at < len(numbers):
        word, said, used = numbers[at], numbers[at : at + 1], 1
        if word + 1 < len(first_rule):
            for rule in range(first_rule[word], first_rule[word + 1]):
                typed = words[bounds[2 * rule] : bounds[2 * rule + 1]]
                end = at + len(typed)
                if end <= len(numbers) and rows[end - 1] == rows[at] and np.array_equal(numbers[at:end], typed):
                    said, used = words[bounds[2 * rule + 1] : bounds[2 * rule + 2]], len(typed)
                    break
        for number in said:
            if found < out.shape[1]:
                out[0, found], out[1, found] = number, rows[at]
            found += 1
        at += used
    return found
