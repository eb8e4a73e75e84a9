"""The best sizes within a total number of Gaussians."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.native.compiled import kernel


def allocate(scores: Sequence[np.ndarray], budget: int) -> list[int]:
    """Sizes that minimise the sum of scores[senone][size - 1], and add up to at most `budget`.

    Scores need not be convex in the size, so a greedy choice can miss; this is the exact knapsack recurrence.
    """
    if sum(map(len, scores)) <= budget:
        return [len(row) for row in scores]
    spare = budget - len(scores)
    least, extras = np.zeros(spare + 1), []
    for row in scores:
        least, extra = _add_senone(least, row - row[0] if len(row) > 1 else np.zeros(1))
        extras.append(extra)
    sizes = []
    for extra in reversed(extras):
        sizes.append(int(extra[spare]) + 1)
        spare -= sizes[-1] - 1
    return sizes[::-1]


@kernel
def _add_senone(least: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """least[g] is the lowest total with g Gaussians to spare; return the same with one more senone, and its share."""
    updated, extra = least.copy(), np.zeros(len(least), np.uint16)
    for taken in range(1, len(scores)):
        for left in range(len(least) - taken):
            total, spare = least[left] + scores[taken], np.uintp(left + taken)
            if total < updated[spare]:
                updated[spare], extra[spare] = total, taken
    return updated, extra
