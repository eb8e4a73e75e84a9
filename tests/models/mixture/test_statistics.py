"""The compiled passes against the plain formula."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.likelihood import frame_log_likelihoods, log_likelihoods
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.statistics import Scorer


def random_model(random, dimensions):
    sizes = {2: 1, 3: 5, 7: int(random.integers(1, 40))}
    return MixtureModel.from_mixtures(
        {
            senone: Mixture(
                random.dirichlet(np.ones(size)),
                random.normal(3, 1, (size, dimensions)),
                random.uniform(0.5, 2, (size, dimensions)),
            )
            for senone, size in sizes.items()
        }
    )


def plain_scores(mixture, frames):
    densities = norm.logpdf(frames.astype(float)[:, None], mixture.means, np.sqrt(mixture.variances))
    return np.log(mixture.weights) + densities.sum(axis=2)


@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(1, 130), st.integers(1, 1300), st.sampled_from(["f2", "f4", "f8"]))
def test_scores_and_statistics_equal_the_formula(seed, dimensions, count, kind):
    random = np.random.default_rng(seed)
    model, frames = random_model(random, dimensions), random.normal(3, 1.5, (count, dimensions)).astype(kind)
    senones, rows = random.choice(model.senones, 2 * count), random.integers(count, size=2 * count)
    weights = random.random(2 * count)

    expected = np.stack([logsumexp(plain_scores(one, frames), axis=1) for one in model.mixtures().values()], axis=1)
    np.testing.assert_allclose(Scorer(model)(frames), expected, rtol=1e-5, atol=1e-4)
    np.testing.assert_allclose(Scorer(model)(frames, [7, 2, 7]), expected[:, [2, 0, 2]], rtol=1e-5, atol=1e-4)
    own = expected[rows, model.places(senones)]
    np.testing.assert_allclose(frame_log_likelihoods(model, frames[rows], senones), own, rtol=1e-12)
    assert log_likelihoods([model], FrameArchive(frames[rows], senones)) == pytest.approx([own.sum()], rel=1e-12)

    statistics = Scorer(model).accumulate(frames, senones, weights, rows)
    assert statistics.log_likelihood == pytest.approx(own @ weights, rel=1e-5)
    for senone, mixture in model.mixtures().items():
        x = frames[rows[senones == senone]].astype(float)
        posteriors = softmax(plain_scores(mixture, x), axis=1).T * weights[senones == senone] if len(x) else x.T[:1]
        for found, power in ((statistics.counts[:, None], 0), (statistics.sums, 1), (statistics.squares, 2)):
            assert np.allclose(found[model.rows(senone)], posteriors @ x**power, rtol=1e-3, atol=2e-3)


def test_a_processor_without_wide_vectors_gives_the_same(tmp_path):
    narrow = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = """
import numpy as np
from voxfit_models.mixture import likelihood, model, statistics
from voxfit_models.native import lanes
x = np.random.default_rng(0).normal(size=(99, 13)).astype("f2")
m, labels = model.MixtureModel([0], [5], [0.2] * 5, x[:5], np.ones((5, 13))), np.zeros(99, int)
print(lanes.LANES, statistics.Scorer(m).accumulate(x, labels).log_likelihood)
print(likelihood.frame_log_likelihoods(m, x, labels).sum())
"""
    lanes, fast, exact = subprocess.check_output([sys.executable, "-c", script], env=narrow).split()
    assert int(lanes) == 8
    assert float(fast) == pytest.approx(float(exact), rel=1e-6)


def test_what_would_read_outside_the_frames_is_refused():
    model = random_model(np.random.default_rng(0), 4)
    with pytest.raises(VoxfitError, match="4 dimensions"):
        Scorer(model)(np.zeros((3, 5)))
    with pytest.raises(VoxfitError, match="no senone 4"):
        Scorer(model)(np.zeros((3, 4)), [4])
    with pytest.raises(VoxfitError, match="outside"):
        Scorer(model).accumulate(np.zeros((3, 4)), np.array([2]), rows=np.array([3]))
    with pytest.raises(VoxfitError, match="from 0 to"):
        Scorer(model).accumulate(np.zeros((3, 4)), np.array([2, -1, 2]))
