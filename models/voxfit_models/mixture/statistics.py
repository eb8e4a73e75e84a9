"""Scores of frames, and sufficient statistics, under a whole model. The kernels release the GIL."""

from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture import blocks
from voxfit_models.mixture.archive import MAX_FRAMES, rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.sample import UNWEIGHTED, Sample, as_frames, standard_units


@dataclass
class Statistics:
    """For each of a model's Gaussians, the sums of its posterior, of posterior × x and of posterior × x²."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.counts + other.counts,
            self.sums + other.sums,
            self.squares + other.squares,
            self.log_likelihood + other.log_likelihood,
        )


class Scorer:
    """Scores frames under many senones at once, in float32. Threads may share one."""

    def __init__(self, model: MixtureModel) -> None:
        self.model = model
        pooled = Mixture(model.weights, model.means, model.variances)
        _, (mean,), (variance,) = pooled.collapsed()
        self._units = standard_units(mean, variance, np.dtype(np.float32))
        self._gaussians = blocks.coefficients(*pooled.standardised(*self._units))

    def __call__(self, frames: np.ndarray, senones: np.ndarray | None = None) -> np.ndarray:
        """Log densities, with a row for each frame and a column for each of `senones` (default: the model's)."""
        model = self.model
        sample = Sample(_checked(frames, model), np.arange(len(frames), dtype=np.uint32), *self._units)
        places = np.arange(len(model.senones)) if senones is None else model.places(np.asarray(senones))
        if not len(places):
            return np.empty((len(frames), 0), np.float32)
        firsts, sizes = model.offsets[places], model.components[places]
        return blocks.score(sample.for_kernels(), self._gaussians, firsts, sizes, sample.log_jacobian)


def accumulate(
    model: MixtureModel,
    frames: np.ndarray,
    senones: np.ndarray,
    weights: np.ndarray | None = None,
    rows: np.ndarray | None = None,
) -> Statistics:
    """Share frames[rows[i]] among the components of senones[i], with weights[i].

    By default `rows` is every frame once, and `weights` are ones. With them, a frame may count for many senones.
    """
    frames, dimensions = _checked(frames, model), model.dimensions
    reach = np.array([0, len(senones) - 1]) if rows is None else rows
    if len(senones) and (reach.min() < 0 or reach.max() >= len(frames)):
        raise VoxfitError(f"The labels point outside the {len(frames):,} frames.")
    total = Statistics(np.zeros(model.gaussians), np.zeros_like(model.means), np.zeros_like(model.means), 0.0)
    for senone, places in rows_by_senone(senones).items():
        own = model.rows(senone)
        mixture = Mixture(model.weights[own], model.means[own], model.variances[own])
        _, (mean,), (variance,) = mixture.collapsed()
        sample = Sample.around(frames, places if rows is None else rows[places], mean, variance)
        centre, scale = sample.centre, sample.scale
        shares = UNWEIGHTED if weights is None else weights[places].astype(np.float32, copy=False)
        gathered, log_likelihood = sample.statistics(mixture.standardised(centre, scale), shares)
        counts, sums = gathered[:, -1:], gathered[:, :dimensions] * scale
        total.counts[own], total.sums[own] = counts[:, 0], sums + counts * centre
        total.squares[own] = gathered[:, dimensions:-1] * scale**2 + (2 * sums + counts * centre) * centre
        total.log_likelihood += log_likelihood + counts.sum() * sample.log_jacobian
    return total


def _checked(frames: np.ndarray, model: MixtureModel) -> np.ndarray:
    if frames.ndim != 2 or frames.shape[1] != model.dimensions:
        raise VoxfitError(f"The model has {model.dimensions} dimensions, but the frames are {frames.shape}.")
    if len(frames) > MAX_FRAMES:
        raise VoxfitError(f"There are {len(frames):,} frames, and the limit is {MAX_FRAMES:,}.")
    return as_frames(frames)
