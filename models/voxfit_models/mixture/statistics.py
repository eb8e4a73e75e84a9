"""Scores of frames, and sufficient statistics, under a whole model. The kernels release the GIL."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture import blocks
from voxfit_models.mixture.archive import MAX_FRAMES, rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.sample import Sample, as_frames, standard_units


@dataclass
class Statistics:
    """For each of a model's Gaussians, the sums of its posterior, of posterior × x and of posterior × x²."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    log_likelihood: float

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


class Scorer:
    """Scores frames and sums their statistics, under many senones at once, in float32. Threads may share one."""

    def __init__(self, model: MixtureModel) -> None:
        self.model = model
        pooled = Mixture(model.weights, model.means, model.variances)
        _, (mean,), (variance,) = pooled.collapsed()
        self._units = standard_units(mean, variance, np.dtype(np.float32))
        self._gaussians = blocks.coefficients(*pooled.standardised(*self._units))

    def __call__(self, frames: np.ndarray, senones: np.ndarray | None = None) -> np.ndarray:
        """Log densities, with a row for each frame and a column for each of `senones` (default: the model's)."""
        if senones is not None and not len(senones):
            return np.empty((len(frames), 0), np.float32)
        return blocks.by_frame(self.in_lanes(frames, senones), len(frames))

    def in_lanes(self, frames: np.ndarray, senones: np.ndarray | None = None) -> np.ndarray:
        """The same as groups of frames x senones x LANES."""
        model = self.model
        sample = Sample(_checked(frames, model), np.arange(len(frames), dtype=np.uint32), *self._units)
        places = np.arange(len(model.senones)) if senones is None else model.places(np.asarray(senones))
        firsts, sizes = model.offsets[places], model.components[places]
        return blocks.score(sample.for_kernels(), self._gaussians, firsts, sizes, sample.log_jacobian)

    def accumulate(
        self, frames: np.ndarray, senones: np.ndarray, weights: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> Statistics:
        """Share frames[rows[i]] among the components of senones[i], with weights[i].

        By default `rows` is every frame once, and `weights` are ones. With them, a frame may count for many senones.
        """
        model, (centre, scale) = self.model, self._units
        rows = np.arange(len(senones)) if rows is None else rows
        if len(rows) and (rows.min() < 0 or rows.max() >= len(frames)):
            raise VoxfitError(f"The labels point outside the {len(frames):,} frames.")
        by_senone = rows_by_senone(senones)
        order = np.concatenate([np.empty(0, np.uint32), *by_senone.values()])
        sample = Sample(_checked(frames, model), rows[order].astype(np.uint32), centre, scale)
        shares = np.ones(len(order), np.float32) if weights is None else weights[order].astype(np.float32)
        bounds, places = np.cumsum([0, *map(len, by_senone.values())]), model.places(np.array([*by_senone], int))
        gathered = np.zeros((model.gaussians, 2 * model.dimensions + 1))
        log_likelihood = blocks.accumulate_runs(
            sample.for_kernels(), shares, bounds, self._gaussians, model.offsets[places[:, None] + [0, 1]], gathered
        )
        counts, sums = gathered[:, -1:], gathered[:, : model.dimensions] * scale
        squares = gathered[:, model.dimensions : -1] * scale**2 + (2 * sums + counts * centre) * centre
        return Statistics(
            counts[:, 0], sums + counts * centre, squares, log_likelihood + counts.sum() * sample.log_jacobian
        )


def _checked(frames: np.ndarray, model: MixtureModel) -> np.ndarray:
    if frames.ndim != 2 or frames.shape[1] != model.dimensions:
        raise VoxfitError(f"The model has {model.dimensions} dimensions, but the frames are {frames.shape}.")
    if len(frames) > MAX_FRAMES:
        raise VoxfitError(f"There are {len(frames):,} frames, and the limit is {MAX_FRAMES:,}.")
    return as_frames(frames)
