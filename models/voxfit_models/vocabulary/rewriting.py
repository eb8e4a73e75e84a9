"""Replacing runs of words within a query, as a user's list of rewrites asks."""

from collections.abc import Mapping, Sequence

import numpy as np

from voxfit_models.native.compiled import inlined, kernel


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
        return _rewrite(numbers, rows, self._first_rule, self._bounds, self._words)


@inlined
def _matching_rule(
    numbers: np.ndarray, rows: np.ndarray, at: int, first_rule: np.ndarray, bounds: np.ndarray, words: np.ndarray
) -> int:
    """Or -1."""
    for rule in range(first_rule[numbers[at]], first_rule[numbers[at] + 1]):
        start, length = bounds[2 * rule], bounds[2 * rule + 1] - bounds[2 * rule]
        matches = at + length <= len(numbers) and rows[at + length - 1] == rows[at]
        for place in range(1, length):
            matches = matches and numbers[at + place] == words[start + place]
        if matches:
            return rule
    return -1


@kernel
def _rewrite(
    numbers: np.ndarray, rows: np.ndarray, first_rule: np.ndarray, bounds: np.ndarray, words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rules = np.full(len(numbers), -1, np.int32)  # by where their matches start
    at = size = 0
    while at < len(numbers):
        if numbers[at] + 1 < len(first_rule):
            rules[at] = _matching_rule(numbers, rows, at, first_rule, bounds, words)
        run = 2 * rules[at]
        at += 1 if run < 0 else bounds[run + 1] - bounds[run]
        size += 1 if run < 0 else bounds[run + 2] - bounds[run + 1]
    said, said_rows = np.empty(size, np.int32), np.empty(size, np.int32)
    at = found = 0
    while at < len(numbers):
        run = 2 * rules[at]
        if run < 0:
            said[found], said_rows[found] = numbers[at], rows[at]
            at, found = at + 1, found + 1
            continue
        for place in range(bounds[run + 1], bounds[run + 2]):
            said[found], said_rows[found] = words[place], rows[at]
            found += 1
        at += bounds[run + 1] - bounds[run]
    return said, said_rows
