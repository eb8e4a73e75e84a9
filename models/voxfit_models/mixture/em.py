"""Expectation-maximisation and merging, on a sample in standard units. Statistics are rows of [Σx, Σx², count]."""

import math

import numpy as np

from voxfit_models.mixture import blocks
from voxfit_models.native.compiled import float_kernel, kernel

VARIANCE_FLOOR = 1e-4
"""Relative to the variance of all the senone's frames."""
MAX_PASSES = 100
"""For one size. The tolerance nearly always stops EM long before."""
TINY_COUNT = 1e-10
"""Keeps a component without frames from dividing by zero."""
FACTORS_PER_LOGARITHM = 40
"""The product of so many variances, each at least the floor, cannot underflow. Logarithms are slow."""
FULL_TOLERANCE_SIZE = 32
"""Smaller mixtures are cheap and often chosen, so their tolerance shrinks with the square of their size."""
FIRST_FIT_TOLERANCE_SHARE = 0.15
"""The largest mixture starts from seeds and not from an earlier fit, so it must converge further."""


@float_kernel
def maximise(statistics: np.ndarray, smoothing: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The M step. Each variance also sees `smoothing` imagined frames with the senone's own variance, which is 1."""
    size, dimensions = statistics.shape[0], statistics.shape[1] // 2
    weights, means, variances = np.zeros(size), np.zeros((size, dimensions)), np.zeros((size, dimensions))
    total = 0.0
    for k in range(size):
        total += statistics[k, -1] + TINY_COUNT
    for k in range(size):
        count = statistics[k, -1] + TINY_COUNT
        weights[k] = count / total
        for d in range(dimensions):
            means[k, d] = statistics[k, d] / count
            scatter = statistics[k, np.uintp(dimensions + d)] - statistics[k, d] * means[k, d]
            variances[k, d] = max((scatter + smoothing) / (count + smoothing), VARIANCE_FLOOR)
    return weights, means, variances


@float_kernel
def _pooled_cost(statistics: np.ndarray, a: int, b: int) -> float:
    """Count × log of the generalised variance, for the one Gaussian fitted to components a and b together."""
    dimensions = statistics.shape[1] // 2
    count = statistics[a, -1] + statistics[b, -1] + TINY_COUNT
    log_volume = 0.0
    for start in range(0, dimensions, FACTORS_PER_LOGARITHM):
        volume = 1.0
        for d in range(np.uintp(start), np.uintp(min(start + FACTORS_PER_LOGARITHM, dimensions))):
            square = d + np.uintp(dimensions)
            mean = (statistics[a, d] + statistics[b, d]) / count
            volume *= max((statistics[a, square] + statistics[b, square]) / count - mean * mean, VARIANCE_FLOOR)
        log_volume += math.log(volume)
    return count * log_volume


@kernel
def cheapest_merge(statistics: np.ndarray) -> tuple[int, int]:
    """The two components whose frames lose least likelihood when one Gaussian takes them all."""
    size = len(statistics)
    alone = np.zeros(size)
    for a in range(size):
        alone[a] = _pooled_cost(statistics, a, a) / 2
    least, pair = math.inf, (0, 1)
    for a in range(size):
        for b in range(a + 1, size):
            loss = _pooled_cost(statistics, a, b) - alone[a] - alone[b]
            if loss < least:
                least, pair = loss, (a, b)
    return pair


@float_kernel
def spread_seeds(candidates: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """k-means++: for each uniform draw, pick a candidate with odds of its squared distance from those picked."""
    picks, nearest = np.zeros(len(draws), np.intp), np.zeros(len(candidates))
    for k in range(1, len(draws)):
        total, last = 0.0, candidates[picks[k - 1]]
        for t in range(len(candidates)):
            distance = 0.0
            for d in range(len(last)):
                distance += (candidates[t, d] - last[d]) ** 2
            nearest[t] = distance if k == 1 else min(nearest[t], distance)
            total += nearest[t]
        left = draws[k] * total
        for t in range(len(candidates)):
            picks[k], left = t, left - nearest[t]
            if left < 0:
                break
    return picks


@kernel
def first_row(size: int) -> int:
    """Where the mixture of this size starts, when those of sizes 1, 2, 3... are stacked."""
    return size * (size - 1) // 2


@kernel
def descend(
    sample: tuple, start: np.ndarray, smoothing: float, tolerance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the statistics `start`, run EM, merge a pair, and so on down to one component.

    Returns every size's rows of [means, variances, weight], stacked from size 1 up, and each size's log-likelihood
    and number of passes.
    """
    largest, width = start.shape
    dimensions, frames = width // 2, len(sample[1])
    path, log_likelihoods = np.zeros((first_row(largest + 1), width), np.float32), np.zeros(largest)
    unweighted, passes = np.zeros(0, np.float32), np.zeros(largest, np.int64)
    for size in range(largest, 0, -1):
        statistics, previous = start[:size], -math.inf
        most_share = FIRST_FIT_TOLERANCE_SHARE if size == largest else 1.0
        least_gain = tolerance * frames * min((size / FULL_TOLERANCE_SIZE) ** 2, most_share)
        for _ in range(MAX_PASSES):
            passes[size - 1] += 1
            weights, means, variances = maximise(statistics, smoothing)
            likelihood = blocks.accumulate(
                sample, unweighted, blocks.coefficients(weights, means, variances), statistics
            )
            if likelihood - previous <= least_gain:
                break
            previous = likelihood
        log_likelihoods[size - 1] = likelihood
        for k in range(size):
            row = first_row(size) + k
            path[row, -1] = weights[k]
            for d in range(dimensions):
                path[row, d], path[row, dimensions + d] = means[k, d], variances[k, d]
        if size > 1:
            a, b = cheapest_merge(statistics)
            for f in range(width):
                statistics[a, f] += statistics[b, f]
                statistics[b, f] = statistics[size - 1, f]
    return path, log_likelihoods, passes
