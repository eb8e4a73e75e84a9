"""The size that scikit-learn's Dirichlet process mixture settles on."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture

from voxfit_models.mixture.em import VARIANCE_FLOOR
from voxfit_models.mixture.sample import Sample

MAX_FRAMES = 50_000
TOLERANCE_PER_FRAME = 1e-4


def dirichlet_size(sample: Sample, largest: int, random: np.random.Generator) -> int:
    """How many of `largest` components end up with a frame for each dimension."""
    if largest == 1:
        return 1
    frames = sample.at_most(MAX_FRAMES, random).values()
    mixture = BayesianGaussianMixture(
        n_components=largest,
        covariance_type="diag",
        weight_concentration_prior_type="dirichlet_process",
        covariance_prior=np.ones(frames.shape[1]),
        reg_covar=VARIANCE_FLOOR,
        init_params="k-means++",
        tol=TOLERANCE_PER_FRAME * len(frames),
        max_iter=300,
        random_state=random.integers(2**32),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        owners = mixture.fit_predict(frames)
    return max(1, int((np.bincount(owners) >= frames.shape[1]).sum()))
