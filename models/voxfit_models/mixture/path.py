"""One senone's mixtures of every size, from which each criterion only has to choose."""

from dataclasses import dataclass, field

import numpy as np

from voxfit_models.errors import UsageError
from voxfit_models.mixture import blocks, em
from voxfit_models.mixture.model import Mixture
from voxfit_models.mixture.sample import ROWS_AT_A_TIME, Sample

FOLDS = 5
CANDIDATES_PER_SEED = 16
"""k-means++ draws from a sample of the frames, so that seeding costs less than one pass of EM."""
STARTING_VARIANCE = 0.01  # So narrow that the first pass gives each frame to its nearest seed.
MAX_COMPONENTS = 1024


@dataclass(frozen=True)
class FitOptions:
    """How each senone's mixtures are fitted."""

    max_components: int = 32
    restarts: int = 1
    """Random starts for each senone; each size keeps its most likely fit."""
    seed: int = 0
    smoothing: float = 0.0
    """τ: how many frames' worth of the senone's own variance go into each component's."""
    tolerance: float = 0.06
    """EM stops when a pass gains less log-likelihood per frame; less still for the first and the small sizes."""
    min_components: int = 1
    """The path reaches this size even where the frames are too few for it."""

    def __post_init__(self) -> None:
        if not 1 <= self.max_components <= MAX_COMPONENTS:
            raise UsageError(f"`max_components` must be from 1 to {MAX_COMPONENTS:,}.")
        if self.restarts < 1:
            raise UsageError("`restarts` must be at least 1.")
        if not all(0 <= value < np.inf for value in (self.seed, self.smoothing, self.tolerance)):
            raise UsageError("`seed` and `smoothing` must be 0 or more, as must the tolerance.")

    def largest_size(self, sample: Sample) -> int:
        """A component needs a frame for each dimension."""
        return max(self.min_components, min(self.max_components, len(sample) // len(sample.centre)))


@dataclass
class SenonePath:
    """Item k - 1 of each sequence belongs to the mixture of k components."""

    frames: int
    centre: np.ndarray
    scale: np.ndarray
    parameters: dict[int, np.ndarray]
    """By size, rows of [means, variances, weight] in standard units."""
    log_likelihoods: np.ndarray
    held_out: np.ndarray | None = None
    """Cross-validated log-likelihoods, for the sizes that every fold could fit."""
    dirichlet_size: int | None = None
    passes: dict[int, int] = field(default_factory=dict)
    """By size, the passes of EM that it took."""

    def mixture(self, size: int) -> Mixture:
        weights, means, variances = _unpack(self.parameters[size])
        return Mixture(weights / weights.sum(), means * self.scale + self.centre, variances * self.scale**2)


def fit_path(sample: Sample, options: FitOptions, random: np.random.Generator) -> SenonePath:
    largest = options.largest_size(sample)
    parameters, passes, best = {}, {}, np.full(largest, -np.inf)
    for _ in range(options.restarts):
        candidates = sample.at_most(CANDIDATES_PER_SEED * largest, random).values()
        means = candidates[em.spread_seeds(candidates, random.random(largest))]
        start = np.hstack([means, means**2 + STARTING_VARIANCE, np.ones((largest, 1))])
        stacked, found, taken = em.descend(
            sample.for_kernels(), start, float(options.smoothing), float(options.tolerance)
        )
        for size in (np.flatnonzero(found > best) + 1).tolist():
            parameters[size] = stacked[size * (size - 1) // 2 :][:size].copy()
            passes[size] = int(taken[size - 1])
        best = np.maximum(best, found)
    return SenonePath(
        len(sample), sample.centre, sample.scale, parameters, best + len(sample) * sample.log_jacobian, passes=passes
    )


def assign_folds(frames: int, utterances: np.ndarray | None) -> np.ndarray:
    """Neighbouring frames are near copies, so a fold holds whole utterances, or else a run of frames."""
    if utterances is not None:
        turns = np.cumsum(np.diff(utterances, prepend=utterances[0]) != 0, dtype=np.int32)
        if turns[-1] > 0:
            return (turns % FOLDS).astype(np.int8)
    return np.repeat(np.arange(FOLDS, dtype=np.int8), np.diff(np.arange(FOLDS + 1) * frames // FOLDS))


def cross_validate(sample: Sample, folds: np.ndarray, options: FitOptions, random: np.random.Generator) -> np.ndarray:
    """By size, the log-likelihood of every frame under the path that was fitted without its fold."""
    totals = np.zeros(options.largest_size(sample))
    for fold in range(int(folds.max()) + 1):
        held = folds == fold
        if len(totals) > 1 and held.any():
            path = fit_path(sample.take(~held), options, random)
            totals = totals[: len(path.parameters)]
            totals += _log_likelihoods(path, len(totals), sample.take(held))
    return totals


def _log_likelihoods(path: SenonePath, largest: int, sample: Sample) -> np.ndarray:
    sizes = np.arange(1, largest + 1)
    gaussians = blocks.coefficients(*_unpack(np.concatenate([path.parameters[size] for size in sizes.tolist()])))
    totals = np.zeros(largest)
    for start in range(0, len(sample), ROWS_AT_A_TIME):
        chunk = sample.take(slice(start, start + ROWS_AT_A_TIME))
        scores = blocks.score(chunk.for_kernels(), gaussians, np.cumsum(sizes) - sizes, sizes, sample.log_jacobian)
        totals += blocks.by_frame(scores, len(chunk)).sum(axis=0, dtype=np.float64)
    return totals


def _unpack(rows: np.ndarray) -> Mixture:
    dimensions = rows.shape[1] // 2
    return Mixture(*(part.astype(np.float64) for part in (rows[:, -1], rows[:, :dimensions], rows[:, dimensions:-1])))
