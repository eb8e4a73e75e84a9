"""Chosen rows of an array of frames, seen in standard units without being copied.

Standard units are (frame - centre) / scale. In them float32 is accurate, whatever the data's offset and scale.
"""

from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.mixture import blocks
from voxfit_models.mixture.model import Mixture
from voxfit_models.native.lanes import LANES, READS_FLOAT16

ROWS_AT_A_TIME = 8192
"""So many frames can be copied without memory mattering, and are enough to hide Python's overhead."""
SMALLEST_VARIANCE = 1e-30
"""Anything less is the rounding error of a constant."""
FLAT_VARIANCE = 1e30
"""A Gaussian this wide gives every frame a density that float32 can hold."""
UNWEIGHTED = np.empty(0, np.float32)


def as_frames(frames: np.ndarray) -> np.ndarray:
    """The frames in a layout that the kernels read, copied only if they are in another."""
    if frames.dtype == np.float16 and not READS_FLOAT16:
        return np.ascontiguousarray(frames, np.float32)
    if frames.dtype in (np.float16, np.float32, np.float64):
        return np.ascontiguousarray(frames)
    return np.ascontiguousarray(frames, np.float64)


def standard_units(mean: np.ndarray, variance: np.ndarray, frame_type: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """A centre and a scale, rounded as the kernels will round them, so that the way back from them is exact."""
    centre = mean.astype(_centring_type(frame_type))
    inverse_scale = (variance**-0.5).astype(np.float32)
    return centre.astype(np.float64), 1 / inverse_scale.astype(np.float64)


def _centring_type(frame_type: np.dtype) -> type[np.floating]:
    """float64 frames may have a huge offset, so they are centred before they are rounded to float32."""
    return np.float64 if frame_type == np.float64 else np.float32


@dataclass(frozen=True)
class Sample:
    """Stands for (frames[rows] - centre) / scale."""

    frames: np.ndarray
    rows: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def around(cls, frames: np.ndarray, rows: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> Sample:
        """The sample in whose units this mean is 0 and this variance is 1."""
        return cls(frames, rows.astype(np.uint32, copy=False), *standard_units(mean, variance, frames.dtype))

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple:
        """Another process is sent the sample's own frames only."""
        own_frames, all_rows = self.frames[self.rows], np.arange(len(self), dtype=np.uint32)
        return Sample, (own_frames, all_rows, self.centre, self.scale)

    def take(self, places: np.ndarray | slice) -> Sample:
        return replace(self, rows=self.rows[places])

    def at_most(self, count: int, random: np.random.Generator) -> Sample:
        """So many of the frames, drawn at random and in random order."""
        return self.take(random.choice(len(self), min(len(self), count), replace=False))

    def values(self) -> np.ndarray:
        return (self.frames[self.rows] - self.centre) / self.scale

    @property
    def log_jacobian(self) -> float:
        """What turns a frame's log density in standard units into that in the data's own."""
        return -float(np.log(self.scale).sum())

    def for_kernels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The frames, the rows, the centre and the inverse of the scale."""
        # numba has no float16, so the kernels are given its bits.
        frames = self.frames.view(np.uint16) if self.frames.dtype == np.float16 else self.frames.view()
        frames.flags.writeable = False  # One compiled version then serves read-only and writable arrays.
        rows = np.require(self.rows, requirements=["C_CONTIGUOUS", "WRITEABLE"])
        centre = _padded_row(self.centre, _centring_type(self.frames.dtype))
        return frames, rows, centre, _padded_row(1 / self.scale, np.float32)

    def statistics(self, mixture: Mixture) -> tuple[np.ndarray, float]:
        """One E step, all in standard units: each component's [Σx, Σx², count], and the log-likelihood."""
        statistics = np.empty((len(mixture.weights), 2 * len(self.centre) + 1))
        log_likelihood = blocks.accumulate(self.for_kernels(), UNWEIGHTED, blocks.coefficients(*mixture), statistics)
        return statistics, log_likelihood


def _padded_row(values: np.ndarray, kind: type[np.floating]) -> np.ndarray:
    """The kernels load LANES values at a time, so their last load needs room past the end."""
    row = np.zeros((1, len(values) + LANES), kind)
    row[0, : len(values)] = values
    return row


def pooled(frames: np.ndarray, rows: np.ndarray) -> Mixture:
    """The one Gaussian of frames[rows]. A constant dimension's variance is exactly 0."""
    # Sums of squares are accurate only near the mean, so a first pass finds roughly where that is.
    rough_mean, _ = _mean_and_variance(frames, rows, near=frames[rows[0]])
    mean, variance = _mean_and_variance(frames, rows, near=rough_mean)
    variance[variance <= SMALLEST_VARIANCE] = 0
    return Mixture(np.ones(1), mean[None], variance[None])


def _mean_and_variance(frames: np.ndarray, rows: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mixture of one Gaussian takes every frame whole, so its statistics are the plain sums."""
    dimensions = frames.shape[1]
    sample = Sample.around(frames, rows, near, np.ones(dimensions))
    flat = Mixture(np.ones(1), np.zeros((1, dimensions)), np.full((1, dimensions), FLAT_VARIANCE))
    statistics = sample.statistics(flat)[0][0]
    count = statistics[-1]
    offset, mean_square = statistics[:dimensions] / count, statistics[dimensions:-1] / count
    return sample.centre + offset, mean_square - offset**2
