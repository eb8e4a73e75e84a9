"""Chosen rows of an array of frames, seen in standard units without being copied."""

from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.mixture.lanes import LANES

ROWS_AT_A_TIME = 8192


def as_frames(frames: np.ndarray) -> np.ndarray:
    """The frames in a layout that the kernels read, copied only if they are in another."""
    readable = frames.dtype in (np.float16, np.float32, np.float64)
    return np.ascontiguousarray(frames, dtype=None if readable else np.float64)


def moments(frames: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of frames[rows], in float64."""
    origin = frames[rows[0]].astype(np.float64)
    sums = squares = np.zeros_like(origin)
    for start in range(0, len(rows), ROWS_AT_A_TIME):
        chunk = frames[rows[start : start + ROWS_AT_A_TIME]] - origin
        sums, squares = sums + np.einsum("td->d", chunk), squares + np.einsum("td,td->d", chunk, chunk)
    shift = sums / len(rows)
    return origin + shift, np.maximum(squares / len(rows) - shift**2, 0)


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

    def take(self, places: np.ndarray | slice) -> "Sample":
        return replace(self, rows=self.rows[places])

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
        return frames, np.require(self.rows, requirements="CW"), centre, inverse_scale
