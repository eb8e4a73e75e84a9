"""Senone scores in PocketSphinx's own arithmetic, with each of its roundings, for many frames at a time."""

import math
from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel

LOG_BASE = 1.0001
SHIFT = 10
"""A score is a logarithm to `LOG_BASE`, less so many of its low bits."""
UNIT = 1 << SHIFT
WORST_WEIGHT, WORST_SCORE = 255, np.iinfo(np.int16).max
LOWEST_DENSITY = np.float32(np.iinfo(np.int32).min)
FRAMES_AT_A_TIME = 128


def _gaps_that_gain() -> tuple[np.int32, ...]:
    """The score of a sum is the better of two scores, plus one for each of these that exceeds their gap."""
    gains = (np.log1p(LOG_BASE ** (-UNIT * np.arange(256.0))) / math.log(LOG_BASE) + UNIT / 2) // UNIT
    return tuple(np.int32(np.count_nonzero(gains > level)) for level in range(int(gains[0])))


GAPS_THAT_GAIN = _gaps_that_gain()


class DecoderTables(NamedTuple):
    """A model whose senones each sum over one whole codebook."""

    means: np.ndarray
    """Codebooks x slots x dimensions."""
    slopes: np.ndarray
    peaks: np.ndarray
    """Each Gaussian's log density at its mean."""
    codebooks: np.ndarray
    """For each senone, its row in those three."""
    weight_costs: np.ndarray
    """Senones x slots."""

    @classmethod
    def of(cls, means: np.ndarray, variances: np.ndarray, codebooks: np.ndarray, weights: np.ndarray) -> DecoderTables:
        """The variances and weights must already have their floors."""
        per_nat, variances = 1 / math.log(LOG_BASE), variances.astype(np.float64)
        peaks = np.trunc(-0.5 * np.log(2 * math.pi * variances) * per_nat).sum(axis=2)
        costs = (np.trunc(-np.log(weights / weights.sum(axis=1, keepdims=True)) * per_nat) + UNIT // 2 - 1) // UNIT
        slopes = np.trunc(0.5 / variances * per_nat)
        return cls(
            means.astype(np.float32),
            slopes.astype(np.float32),
            peaks.astype(np.float32),
            codebooks.astype(np.int32),
            costs.clip(max=WORST_WEIGHT).astype(np.int32),
        )

    def scores(self, frames: np.ndarray) -> np.ndarray:
        """Frames x senones: how far each senone lies behind the frame's best."""
        padded = np.pad(frames.astype(np.float32), ((0, -len(frames) % FRAMES_AT_A_TIME), (0, 0)))
        out = np.empty((len(padded), len(self.codebooks)), np.int16)
        for start in range(0, len(padded), FRAMES_AT_A_TIME):
            rows = slice(start, start + FRAMES_AT_A_TIME)
            found = _mix(self, _densities(self, padded[rows].T.copy())).clip(-WORST_SCORE)
            out[rows] = (found.max(axis=0) - found).clip(max=WORST_SCORE).T
        return out[: len(frames)]


@kernel
def _densities(tables: DecoderTables, columns: np.ndarray) -> np.ndarray:
    """Codebooks x slots x frames. The decoder's order of operations is kept, since float32 rounds at each."""
    count, slots, dimensions = tables.means.shape
    out, sums = np.empty((count, slots, FRAMES_AT_A_TIME), np.int32), np.empty(FRAMES_AT_A_TIME, np.float32)
    for codebook in range(count):
        for slot in range(slots):
            sums.fill(tables.peaks[codebook, slot])
            for d in range(dimensions):
                mean, slope = tables.means[codebook, slot, d], tables.slopes[codebook, slot, d]
                for t in range(len(sums)):
                    sums[t] -= (columns[d, t] - mean) * (columns[d, t] - mean) * slope
            for t in range(len(sums)):
                out[codebook, slot, t] = (np.int32(max(sums[t], LOWEST_DENSITY)) + UNIT - 1) >> SHIFT
    return out


@kernel
def _mix(tables: DecoderTables, densities: np.ndarray) -> np.ndarray:
    """Senones x frames."""
    out = np.empty((len(tables.codebooks), FRAMES_AT_A_TIME), np.int32)
    for senone, codebook in enumerate(tables.codebooks):
        totals = out[senone]
        totals.fill(np.iinfo(np.int32).min // 2)
        for slot, cost in enumerate(tables.weight_costs[senone]):
            own = densities[codebook, slot]
            for t in range(len(totals)):
                term = np.int32(own[t] - cost)
                better = max(totals[t], term)
                gap = np.int32(better - min(totals[t], term))
                for limit in GAPS_THAT_GAIN:
                    better = np.int32(better + (gap < limit))
                totals[t] = better
    return out
