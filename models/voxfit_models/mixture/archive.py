"""Frames, each labelled with its senone."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.sample import ROWS_AT_A_TIME, as_frames
from voxfit_models.native.compiled import kernel

MAX_DIMENSIONS = 4096
MAX_SENONE = 2**24 - 1
"""Sorting by senone takes a table with a row for each number."""
MAX_FRAMES = 2**32 - 1
"""The kernels number frames with 32 bits."""
MAX_MAGNITUDE = 1e15  # Its square must fit float32.


@dataclass
class FrameArchive:
    """`frames` is N x D and `senones` has N labels. Utterances, if known, are consecutive runs of frames."""

    frames: np.ndarray
    senones: np.ndarray
    utterance_ids: np.ndarray | None = None
    utterance_lengths: np.ndarray | None = None
    name: str = field(default="the frame archive", compare=False)
    """What errors call it."""

    def __post_init__(self) -> None:
        frames, senones = np.asarray(self.frames), np.asarray(self.senones)
        if frames.ndim != 2 or frames.dtype.kind not in "fiu" or not frames.size:
            raise self._error(f"'frames' must be N x D numbers, and not empty; it is {frames.dtype} {frames.shape}")
        if frames.shape[1] > MAX_DIMENSIONS or len(frames) > MAX_FRAMES:
            raise self._error(
                f"'frames' is {frames.shape}, and the limits are {MAX_FRAMES:,} frames of {MAX_DIMENSIONS:,} dimensions"
            )
        if senones.dtype.kind not in "iu" or senones.shape != (len(frames),):
            raise self._error(
                f"its {len(frames):,} frames need an integer label each; 'senones' is {senones.dtype} {senones.shape}"
            )
        self.frames = as_frames(frames)
        self._check_utterances()
        if senones.min() < 0 or senones.max() > MAX_SENONE:
            row = int(np.argmax((senones < 0) | (senones > MAX_SENONE)))
            raise self._error(f"{self._place(row)} has senone {senones[row]}; senones run from 0 to {MAX_SENONE:,}")
        self.senones = np.ascontiguousarray(senones, np.int32)
        if bad := describe_bad_value(self.frames):
            raise self._error(f"{self._place(bad[0])} {bad[1]}")

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def dimensions(self) -> int:
        return self.frames.shape[1]

    def utterance_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._utterance_ends, rows, side="right")

    @cached_property
    def _utterance_ends(self) -> np.ndarray:
        assert self.utterance_lengths is not None
        return np.cumsum(self.utterance_lengths, dtype=np.int64)

    def _check_utterances(self) -> None:
        if self.utterance_lengths is None:
            if self.utterance_ids is not None:
                raise self._error("it has 'utterance_ids' but no 'utterance_lengths'")
            return
        lengths = self.utterance_lengths = np.asarray(self.utterance_lengths)
        are_counts = lengths.ndim == 1 and lengths.dtype.kind in "iu" and (lengths >= 0).all()
        if not are_counts or sum(lengths.tolist()) != len(self):  # NumPy's own sum can wrap around.
            raise self._error(f"'utterance_lengths' must be counts that add up to its {len(self):,} frames")
        ids: np.ndarray = np.arange(len(lengths)) if self.utterance_ids is None else np.asarray(self.utterance_ids)
        if ids.shape != lengths.shape:
            raise self._error(f"it has {ids.size:,} 'utterance_ids' but {len(lengths):,} 'utterance_lengths'")
        self.utterance_ids = np.char.decode(ids, errors="replace") if ids.dtype.kind == "S" else ids.astype(str)

    def _place(self, row: int) -> str:
        if self.utterance_ids is None or self.utterance_lengths is None:
            return f"frame {row}"
        utterance = self.utterance_of(np.array(row))
        return f"frame {row - self.utterance_lengths[:utterance].sum()} of utterance {self.utterance_ids[utterance]}"

    def _error(self, problem: str) -> VoxfitError:
        return VoxfitError(f"{self.name}: {problem}.")


def describe_bad_value(frames: np.ndarray) -> tuple[int, str] | None:
    """The first row with NaN, infinity or an absurd value, and what to tell the user about it."""
    # Without its sign, a float's bits are ordered like its magnitude, NaN last; integers compare much faster.
    bits = f"u{frames.itemsize}"
    limit = np.array(min(MAX_MAGNITUDE, float(np.finfo(frames.dtype).max)), frames.dtype).view(bits)
    for start in range(0, len(frames), ROWS_AT_A_TIME):
        magnitudes = np.abs(frames[start : start + ROWS_AT_A_TIME]).view(bits)
        if magnitudes.max() > limit:
            row, dimension = np.argwhere(magnitudes > limit)[0].tolist()
            value = frames[start + row, dimension]
            return start + row, (
                f"holds {'NaN' if np.isnan(value) else value} in dimension {dimension}; values must be finite and "
                f"at most {MAX_MAGNITUDE:.0e} in size. Extract its features again, or leave it out"
            )
    return None


def rows_by_senone(senones: np.ndarray) -> dict[int, np.ndarray]:
    """For each senone that occurs, in rising order, the places where it does."""
    if not len(senones):
        return {}
    # The kernel has 32 bits for a label and for a place.
    if senones.min() < 0 or senones.max() > MAX_SENONE or len(senones) > MAX_FRAMES:
        raise VoxfitError(f"Senones must run from 0 to {MAX_SENONE:,}, on at most {MAX_FRAMES:,} frames.")
    order, ends = _counting_sort(np.require(senones, np.int32, ["C", "W"]), int(senones.max()) + 1)
    counts = np.diff(ends, prepend=0)
    return {int(senone): order[ends[senone] - counts[senone] : ends[senone]] for senone in np.flatnonzero(counts)}


@kernel
def _counting_sort(labels: np.ndarray, kinds: int) -> tuple[np.ndarray, np.ndarray]:
    """A third of the memory of `argsort`, in linear time."""
    places, order = np.zeros(kinds + 1, np.int64), np.zeros(len(labels), np.uint32)
    for label in labels:
        places[label + 1] += 1
    for label in range(kinds):
        places[label + 1] += places[label]
    for row in range(len(labels)):
        order[places[labels[row]]] = row
        places[labels[row]] += 1
    return order, places[:kinds]
