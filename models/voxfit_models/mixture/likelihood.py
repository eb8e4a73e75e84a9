"""Likelihoods in float64, straight from the formula: the figures that voxfit reports."""

import math

import numpy as np

from voxfit_models.compiled import float_kernel
from voxfit_models.mixture.archive import rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.sample import ROWS_AT_A_TIME


def component_log_densities(mixture: Mixture, frames: np.ndarray) -> np.ndarray:
    """log(weight × density), with a row for each component and a column for each frame."""
    constants = np.log(mixture.weights + 1e-300) - 0.5 * np.log(2 * math.pi * mixture.variances).sum(axis=1)
    return _log_densities(
        np.require(frames, np.float64, "CW"), constants, mixture.means.copy(), 0.5 / mixture.variances
    )


def log_densities(mixture: Mixture, frames: np.ndarray) -> np.ndarray:
    scores = component_log_densities(mixture, frames)
    peak = scores.max(axis=0)
    return peak + np.log(np.exp(np.maximum(scores - peak, -700)).sum(axis=0))


def frame_log_likelihoods(model: MixtureModel, frames: np.ndarray, senones: np.ndarray) -> np.ndarray:
    """Each frame's log density under its own senone."""
    out = np.empty(len(frames))
    for senone, rows in rows_by_senone(senones).items():
        mixture = model.mixture(senone)
        for start in range(0, len(rows), ROWS_AT_A_TIME):
            chunk = rows[start : start + ROWS_AT_A_TIME]
            out[chunk] = log_densities(mixture, frames[chunk])
    return out


@float_kernel
def _log_densities(frames: np.ndarray, constants: np.ndarray, means: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    out = np.empty((len(constants), len(frames)))
    for t in range(len(frames)):
        for k in range(len(constants)):
            distance = 0.0
            for d in range(frames.shape[1]):
                distance += (frames[t, d] - means[k, d]) ** 2 * slopes[k, d]
            out[k, t] = constants[k] - distance
    return out
