"""Likelihoods in float64, straight from the formula: the figures that voxfit reports."""

import math
from collections.abc import Iterator, Sequence
from itertools import starmap

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.sample import ROWS_AT_A_TIME
from voxfit_models.native.compiled import float_kernel

NEGLIGIBLE = -37.0
"""A term whose logarithm is this far below the largest changes no bit of their sum."""


def component_log_densities(mixture: Mixture, frames: np.ndarray) -> np.ndarray:
    """log(weight × density), with a row for each component and a column for each frame."""
    if frames.shape[1] != mixture.means.shape[1]:
        raise VoxfitError(f"The model has {mixture.means.shape[1]} dimensions, and the frames {frames.shape[1]}.")
    constants = np.log(mixture.weights + 1e-300) - 0.5 * np.log(2 * math.pi * mixture.variances).sum(axis=1)
    frames, means, slopes = (
        np.require(a, np.float64, ["C", "W"]) for a in (frames, mixture.means, 0.5 / mixture.variances)
    )
    return _log_densities(frames, constants, means, slopes)


def log_densities(mixture: Mixture, frames: np.ndarray) -> np.ndarray:
    return _log_sum_exp(component_log_densities(mixture, frames))


def frame_log_likelihoods(model: MixtureModel, frames: np.ndarray, senones: np.ndarray) -> np.ndarray:
    """Each frame's log density under its own senone."""
    out = np.empty(len(frames))
    for senone, rows in _chunks(senones):
        out[rows] = log_densities(model.mixture(senone), frames[rows])
    return out


def log_likelihoods(models: Sequence[MixtureModel], archive: FrameArchive, jobs: int = -1) -> list[float]:
    """For each model, the sum of `frame_log_likelihoods`."""

    def score(senone: int, rows: np.ndarray) -> list[float]:
        frames = archive.frames.take(rows, axis=0).astype(np.float64)
        return [log_densities(model.mixture(senone), frames).sum() for model in models]

    totals = Parallel(jobs, backend="threading", batch_size=16)(starmap(delayed(score), _chunks(archive.senones)))
    return np.sum(totals, axis=0).tolist()


def _chunks(senones: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for senone, rows in rows_by_senone(senones).items():
        for start in range(0, len(rows), ROWS_AT_A_TIME):
            yield senone, rows[start : start + ROWS_AT_A_TIME]


@float_kernel
def _log_densities(frames: np.ndarray, constants: np.ndarray, means: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Frames are transposed a block at a time, so that the innermost loop is long whatever the dimensions."""
    block, dimensions = 128, frames.shape[1]
    out, columns, distances = np.zeros((len(constants), len(frames))), np.zeros((dimensions, block)), np.zeros(block)
    for start in range(0, len(frames), block):
        count = min(block, len(frames) - start)
        for t in range(count):
            for d in range(dimensions):
                columns[d, t] = frames[np.uintp(start + t), d]
        for k in range(len(constants)):
            distances.fill(0)
            for d in range(dimensions):
                mean, slope = means[k, d], slopes[k, d]
                for t in range(block):
                    distances[t] += (columns[d, t] - mean) ** 2 * slope
            for t in range(count):
                out[k, np.uintp(start + t)] = constants[k] - distances[t]
    return out


@float_kernel
def _log_sum_exp(scores: np.ndarray) -> np.ndarray:
    peaks, totals = scores[0].copy(), np.zeros(scores.shape[1])
    for k in range(len(scores)):
        for t in range(len(peaks)):
            peaks[t] = max(peaks[t], scores[k, t])
    for k in range(len(scores)):
        for t in range(len(peaks)):
            if scores[k, t] - peaks[t] > NEGLIGIBLE:
                totals[t] += math.exp(scores[k, t] - peaks[t])
    for t in range(len(peaks)):
        peaks[t] += math.log(totals[t])
    return peaks
