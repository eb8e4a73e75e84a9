"""The kernels around forward-backward: from scores to its likelihoods, and from its posteriors to statistics."""

import numpy as np

from voxfit_models.mixture.blocks import exp_of_lanes
from voxfit_models.mixture.margin.forward_backward import Table
from voxfit_models.native.compiled import kernel
from voxfit_models.native.lanes import LANES, load, maximum, splat, store

LOWEST_LOG_LIKELIHOOD = -25.0
"""After scaling, and relative to the frame's best senone."""


@kernel
def boost(table: Table, scale: float, phones: np.ndarray, aligned: np.ndarray, handicap: float) -> None:
    """Turn log densities (frames x senones x LANES) into scaled likelihoods, with the aligned phone handicapped."""
    handicaps = np.zeros((phones.max() + 1, LANES), np.float32)
    for frame in range(len(table)):
        for lane in range(LANES):
            handicaps[aligned[frame, lane], lane] = handicap
        scores, peak = table[frame], splat(-np.inf)
        for senone in range(len(phones)):
            score = load(scores, senone, 0) * splat(scale) - load(handicaps, phones[senone], 0)
            store(scores, senone, 0, score)
            peak = maximum(peak, score)
        for senone in range(len(phones)):
            relative = maximum(load(scores, senone, 0) - peak, splat(LOWEST_LOG_LIKELIHOOD))
            store(scores, senone, 0, exp_of_lanes(relative))
        for lane in range(LANES):
            handicaps[aligned[frame, lane], lane] = 0


@kernel
def differences(said: Table, heard: Table, lengths: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The flat places where two tables of posteriors differ by more than `least`, and by how much."""
    places, amounts = [], []
    for frame in range(len(said)):
        for senone in range(said.shape[1]):
            found = False
            for lane in range(LANES):
                found |= abs(said[frame, senone, lane] - heard[frame, senone, lane]) > np.float32(least)
            for lane in range(LANES if found else 0):
                amount = said[frame, senone, lane] - heard[frame, senone, lane]
                if abs(amount) > least and frame < lengths[lane]:
                    places.append((frame * said.shape[1] + senone) * LANES + lane)
                    amounts.append(amount)
    return np.array(places), np.array(amounts)
