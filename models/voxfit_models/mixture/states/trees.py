"""State tying: a decision tree for each state of each phone says which contexts share a senone.

Statistics are rows of [Σx, Σx², count]. A set of frames is judged by the likelihood of its one Gaussian.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel

VARIANCE_FLOOR = 0.01
"""Frames have about unit variance within a senone."""
LEFT, RIGHT = 0, 1


class Contexts(NamedTuple):
    """The states of triphones. Each array has a row for each."""

    roots: np.ndarray
    """The number of the phone's state without context."""
    neighbours: np.ndarray
    """The phones to the left and right."""


class Split(NamedTuple):
    """The contexts of `leaf` whose neighbour on `side` is among `phones` become a new leaf."""

    leaf: int
    side: int
    phones: np.ndarray


@dataclass(frozen=True)
class Forest:
    """The trees of all states. Leaves are numbered: first the roots, then one more for each split, best first."""

    roots: int
    splits: Sequence[Split]

    def pruned(self, splits: int) -> Forest:
        return Forest(self.roots, self.splits[:splits])

    def leaves(self, phones: int) -> np.ndarray:
        """Root x left x right: the leaf of every context, heard or not."""
        table = np.tile(np.arange(self.roots)[:, None, None], (1, phones, phones))
        root_of = list(range(self.roots))
        for new_leaf, split in enumerate(self.splits, self.roots):
            root_of.append(root_of[split.leaf])
            tree = table[root_of[-1]]
            tree[(tree == split.leaf) & (split.phones[:, None] if split.side == LEFT else split.phones)] = new_leaf
        return table


@kernel
def add_statistics(statistics: np.ndarray, rows: np.ndarray, frames: np.ndarray) -> None:
    """Add each frame to its own one of the `rows`."""
    dimensions = frames.shape[1]
    for at, row in enumerate(rows):
        for d in range(dimensions):
            statistics[row, d] += frames[at, d]
            statistics[row, dimensions + d] += frames[at, d] ** 2
        statistics[row, -1] += 1


def log_likelihood(statistics: np.ndarray) -> np.ndarray:
    """Up to a constant for each frame. The last axis holds the statistics."""
    dimensions, counts = statistics.shape[-1] // 2, statistics[..., -1]
    moments = statistics[..., :-1] / np.maximum(counts, 1e-10)[..., None]
    variances = moments[..., dimensions:] - moments[..., :dimensions] ** 2
    return -0.5 * counts * np.log(variances.clip(VARIANCE_FLOOR)).sum(axis=-1)


def phone_questions(by_state: np.ndarray) -> np.ndarray:
    """Questions x phones, from statistics of phones x states: every cluster met in merging the most alike phones.

    The phones are clustered by each of their states, and by all together.
    """
    phones, states, _ = by_state.shape
    questions = list(np.eye(phones, dtype=bool))
    for view in (*(by_state[:, [state]] for state in range(states)), by_state):
        # Equal counts, or rare phones would be merged first for being rare.
        clusters, members = view / np.maximum(view[..., -1:], 1), np.eye(phones, dtype=bool)
        while len(clusters) > 2:
            alone = log_likelihood(clusters).sum(axis=-1)
            losses = alone[:, None] + alone - log_likelihood(clusters[:, None] + clusters).sum(axis=-1)
            np.fill_diagonal(losses, np.inf)
            kept, merged = np.unravel_index(losses.argmin(), losses.shape)
            clusters[kept] += clusters[merged]
            members[kept] |= members[merged]
            questions.append(members[kept].copy())
            clusters, members = np.delete(clusters, merged, axis=0), np.delete(members, merged, axis=0)
    return np.unique(questions, axis=0)


def grow_forest(
    contexts: Contexts,
    statistics: np.ndarray,
    questions: np.ndarray,
    roots: int,
    most_splits: int,
    fewest_frames: float,
) -> Forest:
    """Always split the leaf that gains most, in whichever tree, while both halves keep `fewest_frames`."""
    candidates: list[tuple[float, int, Split, np.ndarray]] = []
    turns = count()

    def consider(leaf: int, rows: np.ndarray) -> None:
        total = statistics[rows].sum(axis=0)
        by_neighbour = np.zeros((2, questions.shape[1], len(total)))
        for side in (LEFT, RIGHT):
            np.add.at(by_neighbour[side], contexts.neighbours[rows, side], statistics[rows])
        yes = questions @ by_neighbour
        gains = log_likelihood(yes) + log_likelihood(total - yes) - log_likelihood(total)
        gains[np.minimum(yes[..., -1], total[-1] - yes[..., -1]) < fewest_frames] = 0
        side, question = divmod(int(gains.argmax()), len(questions))
        if (gain := float(gains[side, question])) > 0:
            heapq.heappush(candidates, (-gain, next(turns), Split(leaf, side, questions[question]), rows))

    for root in range(roots):
        consider(root, np.flatnonzero((contexts.roots == root) & (statistics[:, -1] > 0)))
    splits: list[Split] = []
    while candidates and len(splits) < most_splits:
        _, _, split, rows = heapq.heappop(candidates)
        moved = split.phones[contexts.neighbours[rows, split.side]]
        consider(split.leaf, rows[~moved])
        consider(roots + len(splits), rows[moved])
        splits.append(split)
    return Forest(roots, splits)
