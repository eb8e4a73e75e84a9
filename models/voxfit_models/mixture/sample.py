"""Chosen rows of an array of frames, seen in standard units without being copied."""

from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.mixture import blocks
from voxfit_models.mixture.model import Mixture
from voxfit_models.native.lanes import LANES, READS_FLOAT16

ROWS_AT_A_TIME = 8192
UNWEIGHTED = np.empty(0, np.float32)
SMALLEST_VARIANCE = 1e-30


def as_frames(frames: np.ndarray) -> np.ndarray:
    """The frames in a layout that the kernels read, copied only if they are in another."""
    if frames.dtype == np.float16 and not READS_FLOAT16:
        frames = frames.astype(np.float32)
    readable = frames.dtype in (np.float16, np.float32, np.float64)
    return np.ascontiguousarray(frames, dtype=None if readable else np.float64)


@dataclass(frozen=True)
class Sample:
    """(frames[rows] - centre) / scale. In these units float32 is accurate, whatever the data's offset and scale."""

    frames: np.ndarray
    rows: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @classmethod
    def around(cls, frames: np.ndarray, rows: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> "Sample":
        """Round the centre and scale here to what the kernels will use, so that the way back is exact."""
        centre = mean if frames.dtype == np.float64 else mean.astype(np.float32)
        inverse_scale = (variance**-0.5).astype(np.float32)
        return cls(
            frames, rows.astype(np.uint32, copy=False), centre.astype(np.float64), 1 / inverse_scale.astype(np.float64)
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple:
        """Another process is sent the sample's own frames only."""
        return Sample, (self.frames[self.rows], np.arange(len(self), dtype=np.uint32), self.centre, self.scale)

    def take(self, places: np.ndarray | slice) -> "Sample":
        return replace(self, rows=self.rows[places])

    def at_most(self, count: int, random: np.random.Generator) -> "Sample":
        """So many of the frames, drawn at random and in random order."""
        return self.take(random.choice(len(self), min(len(self), count), replace=False))

    def values(self) -> np.ndarray:
        return (self.frames[self.rows] - self.centre) / self.scale

    @property
    def log_jacobian(self) -> float:
        """What turns a frame's log density in standard units into that in the data's own."""
        return -float(np.log(self.scale).sum())

    def for_kernels(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        frames = self.frames.view(np.uint16 if self.frames.dtype == np.float16 else self.frames.dtype)
        frames.flags.writeable = False  # One compiled version then serves read-only and writable arrays.
        centre = np.zeros((1, len(self.centre) + LANES), np.float64 if frames.dtype == np.float64 else np.float32)
        inverse_scale = np.zeros(centre.shape, np.float32)
        centre[0, :-LANES], inverse_scale[0, :-LANES] = self.centre, 1 / self.scale
        return frames, np.require(self.rows, requirements=["C", "W"]), centre, inverse_scale

    def statistics(self, mixture: Mixture, weights: np.ndarray = UNWEIGHTED) -> tuple[np.ndarray, float]:
        """One E step, all in standard units: each component's [Σx, Σx², count], and the log-likelihood."""
        gathered = np.empty((len(mixture.weights), 2 * len(self.centre) + 1))
        return gathered, blocks.accumulate(self.for_kernels(), weights, blocks.coefficients(*mixture), gathered)


def pooled(frames: np.ndarray, rows: np.ndarray) -> Mixture:
    """The one Gaussian of frames[rows]. A constant dimension's variance is exactly 0."""
    ones = np.ones((1, frames.shape[1]))
    mean = frames[rows[0]].astype(np.float64)
    for _ in range(2):  # The second pass is centred well, wherever the first frame lies.
        sample = Sample.around(frames, rows, mean, ones[0])
        (sums,), _ = sample.statistics(Mixture(np.ones(1), 0 * ones, 1e30 * ones))
        shift, square = (sums[:-1] / sums[-1]).reshape(2, -1)
        mean, variance = sample.centre + shift, square - shift**2
    return Mixture(np.ones(1), mean[None], np.where(variance > SMALLEST_VARIANCE, variance, 0)[None])
