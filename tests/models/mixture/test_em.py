from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from voxfit_models.mixture import em
from voxfit_models.mixture.model import Mixture
from voxfit_models.mixture.sample import Sample


def plain_sample(frames):
    return Sample.around(frames, np.arange(len(frames)), np.zeros(frames.shape[1]), np.ones(frames.shape[1]))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("size", "dimensions"), [(1, 1), (5, 13), (32, 39)])
def test_one_step_equals_scikit_learns(size, dimensions):
    random = np.random.default_rng(size)
    frames = random.normal(size=(4000, dimensions))
    start = Mixture(random.dirichlet(np.full(size, 9)), frames[:size] / 2, random.uniform(0.8, 1.2, (size, dimensions)))
    theirs = GaussianMixture(
        size,
        covariance_type="diag",
        max_iter=1,
        reg_covar=0,
        init_params="random",
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(frames)

    statistics, log_likelihood = plain_sample(frames).statistics(start)

    assert log_likelihood / len(frames) == pytest.approx(theirs.lower_bound_, rel=1e-6)
    for ours, expected in zip(
        em.maximise(statistics, 0.0), (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        np.testing.assert_allclose(ours, expected, atol=2e-5)


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(2, 9), st.sampled_from([1, 3, 39, 120]))
def test_the_merge_is_the_one_that_brute_force_finds(seed, size, dimensions):
    random = np.random.default_rng(seed)
    frames = random.normal(size=(200, dimensions))
    posteriors = random.dirichlet(np.full(size, 0.2), len(frames)).T

    def likelihood(shares):
        """Of the frames, each counted by its share, under the Gaussian that is fitted to them."""
        mean = np.average(frames, axis=0, weights=shares)
        variance = np.average((frames - mean) ** 2, axis=0, weights=shares)
        return shares @ norm.logpdf(frames, mean, np.sqrt(variance)).sum(axis=1)

    def after_merging(pair):
        others = np.delete(posteriors, pair, axis=0)
        return likelihood(posteriors[[*pair]].sum(axis=0)) + sum(map(likelihood, others))

    statistics = posteriors @ np.hstack([frames, frames**2, np.ones((len(frames), 1))])
    assert em.cheapest_merge(statistics) == max(combinations(range(size), 2), key=after_merging)


def test_smoothing_adds_frames_of_the_senones_own_variance():
    ten_frames_of_variance_a_quarter = np.array([[20.0, 42.5, 10.0]])
    _, means, variances = em.maximise(ten_frames_of_variance_a_quarter, 30.0)
    assert (means.item(), variances.item()) == pytest.approx((2, (10 * 0.25 + 30) / 40))
