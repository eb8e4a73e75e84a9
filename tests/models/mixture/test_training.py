import pickle

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import check_estimator

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import CRITERIA, Selection
from voxfit_models.mixture.estimator import SelfSizingGaussianMixture
from voxfit_models.mixture.likelihood import frame_log_likelihoods, log_densities, log_likelihoods
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.sample import Sample
from voxfit_models.mixture.statistics import Scorer
from voxfit_models.mixture.training import fit_paths, train

TRUE_SIZES = [1, 2, 3, 5, 8, 13]


def generated(dimensions=13, frames=3000):
    random = np.random.default_rng(0)
    parts = [
        random.normal(random.normal(0, 10, (size, dimensions))[random.integers(size, size=frames)])
        for size in TRUE_SIZES
    ]
    order = random.permutation(frames * len(parts))
    return FrameArchive(np.concatenate(parts)[order], np.repeat(np.arange(len(parts)), frames)[order])


def same(a, b):
    return all(
        np.array_equal(getattr(a, name), getattr(b, name)) for name in ("components", "weights", "means", "variances")
    )


@pytest.mark.parametrize("dimensions", [5, 39])
@pytest.mark.parametrize(("kind", "offset"), [("f8", 0), ("f4", 1e4), ("f8", 1e12)])
def test_bic_finds_the_true_size_whatever_the_offset_and_scales(dimensions, kind, offset):
    archive, scales = generated(dimensions), np.geomspace(0.1, 100, dimensions)
    model = train(FrameArchive((archive.frames * scales + offset).astype(kind), archive.senones))
    assert model.components.tolist() == TRUE_SIZES
    assert np.median(model.variances / scales**2, axis=0) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("criterion", ["cv", "dp"])
def test_the_costly_criteria_find_it_too(criterion):
    sizes = train(generated(39, 1500), Selection(criterion)).components
    assert np.abs(sizes - TRUE_SIZES).max() <= 1


def test_a_path_reports_the_likelihood_of_the_mixtures_it_keeps():
    archive = generated()
    path = fit_paths(archive, FitOptions(max_components=40)).by_senone[4]
    exact = [log_densities(path.mixture(size), archive.frames[archive.senones == 4]).sum() for size in range(1, 41)]
    np.testing.assert_allclose(path.log_likelihoods, exact, rtol=1e-5)


def test_the_seed_alone_decides_the_model():
    archive, choice = generated(frames=600), Selection("cv")
    models = [train(archive, choice, FitOptions(seed=3), jobs=jobs) for jobs in (1, 2, 5)]
    assert same(models[0], models[1]) and same(models[0], models[2])
    assert same(models[0], fit_paths(archive, FitOptions(seed=3), CRITERIA).select(choice))
    assert not same(train(archive, Selection("none"), FitOptions(seed=4)), train(archive, Selection("none")))


def test_restarts_never_lose_likelihood():
    once, thrice = (
        fit_paths(generated(frames=600), FitOptions(restarts=n)).by_senone[5].log_likelihoods for n in (1, 3)
    )
    assert (thrice >= once).all() and (thrice > once).any()


def test_a_component_needs_a_frame_for_each_dimension():
    counts = [12, 13, 25, 26, 130, 999]
    archive = FrameArchive(np.random.default_rng(0).normal(size=(sum(counts), 13)), np.repeat(np.arange(6), counts))
    assert train(archive, Selection("none")).components.tolist() == [1, 1, 1, 2, 10, 32]
    assert train(archive, Selection("fixed", 40)).components.tolist() == [1, 1, 1, 2, 10, 40]


def test_a_budget_beats_one_size_for_all_and_counts_the_bases_senones():
    archive = generated()
    paths = fit_paths(archive)
    spent, even = paths.select(Selection(budget=24)), paths.select(Selection("fixed", 4))
    assert spent.gaussians == 24
    assert np.greater(*log_likelihoods([spent, even], archive))
    assert same(spent, train(archive, Selection(budget=24)))
    assert paths.select(Selection(budget=999)).components.tolist() == TRUE_SIZES
    base = MixtureModel(np.arange(10), np.ones(10), np.ones(10), np.zeros((10, 13)), np.ones((10, 13)))
    assert paths.select(Selection(budget=24), base).gaussians == 24
    with pytest.raises(UsageError, match="at least 10"):
        train(archive, Selection(budget=9), base=base)


def test_rare_senones_borrow():
    frames = np.random.default_rng(0).normal(0, 3, (103, 4))
    archive = FrameArchive(frames, np.repeat([0, 1], [100, 3]))
    rare = train(archive).mixture(1)
    np.testing.assert_allclose(rare.means[0], frames[100:].mean(axis=0), rtol=1e-5)
    np.testing.assert_allclose(
        rare.variances[0], (3 * frames[100:].var(axis=0) + 4 * frames.var(axis=0)) / 7, rtol=1e-5
    )

    two_humps = Mixture(np.array([0.5, 0.5]), np.array([[1.0] * 4, [5.0] * 4]), np.ones((2, 4)))
    model = train(archive, base=MixtureModel.from_mixtures(dict.fromkeys(range(3), two_humps)))
    for senone in (1, 2):
        assert [part.tolist() for part in model.mixture(senone)] == [[1], [[3] * 4], [[5] * 4]]
    with pytest.raises(VoxfitError, match="no senone 1"):
        train(archive, base=MixtureModel.from_mixtures({0: two_humps}))


@pytest.mark.parametrize("criterion", ["none", "aicc", "bic", "cv", "dp"])
@pytest.mark.parametrize("scale", [1e-20, 1, 1e13])
def test_degenerate_frames_give_a_finite_model(criterion, scale):
    random = np.random.default_rng(0)
    frames = random.normal(size=(901, 5)).astype(np.float32)
    frames[:, 0], frames[:300, 1], frames[300:600], frames[600:850] = 7.1, -2, frames[300], frames[600]
    archive = FrameArchive(frames * np.float32(scale), np.repeat([0, 1, 2, 9], [300, 300, 300, 1]))
    model = train(archive, Selection(criterion))
    assert model.fault() is None
    assert np.isfinite(log_likelihoods([model], archive)).all()


def test_one_frame_in_all_is_enough():
    assert train(FrameArchive(np.ones((1, 3)), np.array([4])), Selection("cv")).fault() is None


def test_progress_reaches_every_frame():
    calls = []
    train(generated(frames=100), progress=lambda *call: calls.append(call))
    assert [done for _, done, _ in calls] == [100, 200, 300, 400, 500, 600]


def test_another_process_gets_only_the_senones_frames():
    sample = Sample(np.arange(1e6).reshape(-1, 2), np.array([7, 9], np.uint32), np.zeros(2), np.ones(2))
    assert len(pickle.dumps(sample)) < 1000


def test_the_estimator_passes_scikit_learns_checks():
    check_estimator(SelfSizingGaussianMixture())


def test_the_estimator_sizes_itself():
    archive = generated()
    frames = archive.frames[archive.senones == 3]
    fitted = SelfSizingGaussianMixture(random_state=0).fit(frames)
    assert fitted.n_components_ == len(set(fitted.predict(frames))) == 5
    assert fitted.score(frames) * len(frames) == pytest.approx(fitted.log_likelihoods_[4], rel=1e-5)
    assert fitted.score(fitted.sample(3000)[0]) == pytest.approx(fitted.score(frames), abs=0.3)
    grouped = SelfSizingGaussianMixture("cv", random_state=0).fit(frames, groups=np.arange(3000) % 20)
    assert grouped.n_components_ == 5


@pytest.mark.parametrize("wrong", [{"n_init": 0}, {"tol": -1}, {"n_components": 0}, {"max_components": 0}])
def test_the_estimator_names_its_own_parameters(wrong):
    with pytest.raises(ValueError, match=f"^{min(wrong)} "):
        SelfSizingGaussianMixture(**wrong).fit(np.eye(3))


def test_numbers_past_32_bits_never_reach_a_kernel():
    model = MixtureModel([0], [1], [1], [[0]], [[1]])
    with pytest.raises(VoxfitError, match="Senones must run"):
        frame_log_likelihoods(model, np.zeros((1, 1)), np.array([2**32]))
    with pytest.raises(VoxfitError, match="the limit is"):
        Scorer(model)(np.broadcast_to(np.zeros((1, 1)), (2**32, 1)))
    with pytest.raises(VoxfitError, match="add up"):
        FrameArchive(np.zeros((1, 1)), np.zeros(1, int), None, np.array([2**63, 2**63 + 1], np.uint64))


@pytest.mark.parametrize("criterion", ["bic", "fixed", "cv"])
@pytest.mark.parametrize(("rows", "size"), [(100, 4), (4, 4), (3000, 40)])
def test_the_estimator_honours_a_size(criterion, rows, size):
    frames = np.random.default_rng(0).normal(size=(rows, 39))
    fitted = SelfSizingGaussianMixture(criterion, n_components=size, random_state=0).fit(frames)
    assert fitted.means_.shape == (size, 39) and fitted.weights_.min() > 0
    assert fitted.converged_ and fitted.n_iter_ > 1
    with pytest.raises(ValueError, match="n_samples=3"):
        fitted.fit(frames[:3])


def test_the_estimators_criteria_equal_scikit_learns():
    archive = generated()
    frames = archive.frames[archive.senones == 2]
    ours = SelfSizingGaussianMixture(random_state=0).fit(frames)
    theirs = GaussianMixture(3, covariance_type="diag", random_state=0).fit(frames)
    assert (ours.bic(frames), ours.aic(frames)) == pytest.approx((theirs.bic(frames), theirs.aic(frames)), abs=0.1)
    assert ours.lower_bound_ == pytest.approx(theirs.lower_bound_, abs=1e-3)


@pytest.mark.parametrize("errors", [{}, {6: 10, 99: 1}])
def test_errors_of_other_senones_are_refused(errors):
    with pytest.raises(VoxfitError, match="names no senone"):
        train(generated(frames=50), Selection("mbic", errors=errors))
