import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import UsageError
from voxfit_models.mixture.budget import allocate
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.likelihood import log_densities
from voxfit_models.mixture.path import FitOptions, SenonePath, assign_folds, cross_validate, fit_path
from voxfit_models.mixture.sample import Sample


def path_of(frames, log_likelihoods):
    return SenonePath(frames, np.zeros(39), np.ones(39), {}, np.array(log_likelihoods, float))


@given(st.integers(39, 5000), st.lists(st.floats(0, 900), min_size=1, max_size=32), st.integers(0, 6000))
def test_each_criterion_is_its_formula(n, gains, errors):
    path = path_of(n, np.cumsum(gains) - 1e5)
    penalties = {
        "aic": lambda k: 2 * k,
        "aicc": lambda k: 2 * k * n / (n - k - 1) if n - k - 1 > 0 else math.inf,
        "bic": lambda k: k * math.log(n),
        "mbic": lambda k: k * math.log(n) * (1 - min(1, errors / n)),
    }
    for name, penalty in penalties.items():
        expected = [-2 * value + penalty(79 * size) for size, value in enumerate(path.log_likelihoods, 1)]
        scores = Selection(name, errors={5: errors} if name == "mbic" else None).scores(5, path)
        assert scores.tolist() == pytest.approx(expected[: expected.index(min(expected)) + 1])


def test_none_and_fixed_take_what_the_path_has():
    path = path_of(200, [-9, -8, -8.5])
    choices = (Selection("none"), Selection("fixed", 2), Selection("fixed", 7))
    assert [len(choice.scores(0, path)) for choice in choices] == [3, 2, 3]


def test_cross_validation_scores_each_fold_under_the_others_fit():
    frames = np.random.default_rng(0).normal(5, 3, (100, 10))
    sample = Sample.around(frames, np.arange(100), frames.mean(axis=0), frames.var(axis=0))
    folds = assign_folds(100, None)
    random, expected = np.random.default_rng(1), np.zeros(8)
    for fold in range(5):
        path = fit_path(sample.take(folds != fold), FitOptions(), random)
        expected += [log_densities(path.mixture(size), frames[folds == fold]).sum() for size in range(1, 9)]
    np.testing.assert_allclose(
        cross_validate(sample, folds, FitOptions(), np.random.default_rng(1)), expected, rtol=1e-5
    )


def test_folds_hold_whole_utterances_or_else_runs():
    assert assign_folds(9, np.array([3, 3, 4, 8, 8, 9, 11, 12, 12])).tolist() == [0, 0, 1, 2, 2, 3, 4, 0, 0]
    for utterances in (None, np.full(10, 7)):
        assert assign_folds(10, utterances).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


@given(st.lists(st.lists(st.integers(0, 50), min_size=1, max_size=4), min_size=1, max_size=5), st.integers(0, 12))
def test_a_budget_is_spent_as_well_as_brute_force_can(gains, spare):
    scores, budget = [-np.cumsum(row, dtype=float) for row in gains], len(gains) + spare

    def total(sizes):
        return sum(row[size - 1] for row, size in zip(scores, sizes, strict=True))

    every = product(*(range(1, len(row) + 1) for row in scores))
    sizes = allocate(scores, budget)
    assert sum(sizes) <= budget
    assert total(sizes) == min(total(other) for other in every if sum(other) <= budget)


@pytest.mark.parametrize(
    "options", [{"criterion": "fixed"}, {"components": 3}, {"criterion": "mbic"}, {"budget": 0}, {"criterion": "x"}]
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(UsageError):
        Selection(**options)
