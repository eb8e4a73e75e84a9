import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from voxfit_models.mixture.margin.transform import learn_transform, mllt


def test_the_transform_spans_the_discriminants_at_unit_variance():
    random = np.random.default_rng(0)
    labels = random.integers(10, size=20_000)
    frames = (random.normal(size=(10, 6))[labels] + random.normal(size=(len(labels), 6))) @ random.normal(size=(6, 6))
    projected = (frames + 1000) @ learn_transform(frames + 1000, labels, 3).T
    expected = LinearDiscriminantAnalysis(n_components=3).fit_transform(frames, labels)
    centred = projected - projected.mean(axis=0)
    np.testing.assert_allclose(centred @ np.linalg.lstsq(centred, expected)[0], expected, atol=0.01)
    variances = [projected[labels == label].var(axis=0) for label in range(10)]
    np.testing.assert_allclose(np.average(variances, axis=0, weights=np.bincount(labels)), 1, atol=0.01)


def test_mllt_finds_the_basis_in_which_all_covariances_are_diagonal():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(4, 4))
    covariances = np.array([mixing @ np.diag(row) @ mixing.T for row in random.lognormal(size=(20, 4))])
    matrix = mllt(np.ones(20), covariances)
    for covariance in matrix @ covariances @ matrix.T:
        deviations = np.sqrt(covariance.diagonal())
        np.testing.assert_allclose(covariance / np.outer(deviations, deviations), np.eye(4), atol=0.01)


def test_constant_dimensions_and_lone_frames_give_a_finite_transform():
    frames = np.column_stack([np.random.default_rng(0).normal(size=(30, 3)), np.ones(30)])
    transform = learn_transform(frames, np.minimum(np.arange(30), 5), 32)
    assert transform.shape == (4, 4)
    assert np.isfinite(transform).all()
