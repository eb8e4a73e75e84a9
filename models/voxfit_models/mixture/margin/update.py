"""The extended Baum-Welch step: towards the frames that a Gaussian should win, away from those it wins wrongly."""

from dataclasses import replace

import numpy as np

from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.statistics import Statistics

DAMPING_PER_WRONG_FRAME = 2.0
SMALLEST_VARIANCE = 1e-3
"""Frames have unit variance within a senone."""


def extended_baum_welch(
    model: MixtureModel, right: Statistics, wrong: Statistics, frames: np.ndarray, recipe: Recipe
) -> MixtureModel:
    """`right` and `wrong` hold what the references and the competitors give a senone beyond the other's share.

    `frames` counts each senone's frames. A senone with none stays as it is.
    """
    means, variances = model.means, model.variances
    occupancy = model.weights * np.repeat(frames, model.components)
    count, sums = (right.counts - wrong.counts)[:, None], right.sums - wrong.sums
    first = sums - count * means
    second = right.squares - wrong.squares - means * (sums + first)

    # A new variance is positive once the damping passes the larger root of a quadratic.
    linear, constant = second + count * variances, count * second - first**2
    roots = (np.sqrt(np.maximum(linear**2 - 4 * variances * constant, 0)) - linear) / (2 * variances)
    damping = (
        np.maximum(DAMPING_PER_WRONG_FRAME * wrong.counts, 2 * roots.max(axis=1)) + recipe.inertia * occupancy + 1e-3
    )
    moving = occupancy > 0

    rate = moving[:, None] / (count + damping[:, None])
    shifts = rate * first
    spreads = variances + recipe.variance_rate * (rate * (second - count * variances) - shifts**2)
    weights = model.weights * (1 + moving * count[:, 0] / (damping + occupancy))
    weights /= np.repeat(np.add.reduceat(weights, model.offsets[:-1]), model.components)
    return replace(model, weights=weights, means=means + shifts, variances=spreads.clip(SMALLEST_VARIANCE))
