"""One self-sizing mixture, as a scikit-learn estimator."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import Criterion, Selection
from voxfit_models.mixture.likelihood import component_log_densities, log_densities
from voxfit_models.mixture.model import Mixture
from voxfit_models.mixture.path import MAX_COMPONENTS, FitOptions
from voxfit_models.mixture.training import fit_paths, options_for

FLOATS = [np.float64, np.float32, np.float16]


class SelfSizingGaussianMixture(DensityMixin, BaseEstimator):
    """A diagonal Gaussian mixture that chooses its own number of components.

    `criterion` is one of `voxfit gmm train`'s; `n_components` is the size for "fixed", and `error_rate` the errors
    per sample for "mbic". After `fit` it has `n_components_`, `weights_`, `means_` and `covariances_`, shaped as
    GaussianMixture's, and `log_likelihoods_` for every size from 1 up.
    """

    def __init__(
        self,
        criterion: Criterion = "bic",
        *,
        max_components: int = 32,
        n_components: int | None = None,
        error_rate: float = 0.0,
        n_init: int = 1,
        smoothing: float = 0.0,
        tol: float = FitOptions.tolerance,
        random_state: Any = None,
    ) -> None:
        self.criterion = criterion
        self.max_components = max_components
        self.n_components = n_components
        self.error_rate = error_rate
        self.n_init = n_init
        self.smoothing = smoothing
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, groups: ArrayLike | None = None) -> Self:
        """Cross-validation keeps the samples of each of `groups` in one fold, or without them each run of samples."""
        frames = validate_data(self, X, dtype=FLOATS)
        self._check_parameters()
        lengths = None
        if groups is not None:
            check_consistent_length(frames, groups)
            _, labels, lengths = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
            frames = frames[np.argsort(labels, kind="stable")]
        seed = int(check_random_state(self.random_state).randint(2**31))
        selection = Selection(
            self.criterion,
            self.n_components if self.criterion == "fixed" else None,
            {0: self.error_rate * len(frames)} if self.criterion == "mbic" else None,
        )
        options = options_for(selection, FitOptions(self.max_components, self.n_init, seed, self.smoothing, self.tol))
        try:
            archive = FrameArchive(frames, np.zeros(len(frames), np.int32), None, lengths, "X")
        except VoxfitError as error:
            raise ValueError(error) from error
        paths = fit_paths(archive, options, [self.criterion], jobs=1)
        self.weights_, self.means_, self.covariances_ = paths.select(selection).mixture(0)
        self.n_components_ = len(self.weights_)
        self.log_likelihoods_ = paths.by_senone[0].log_likelihoods
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        return log_densities(self._mixture(), validate_data(self, X, reset=False))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of a sample."""
        return float(self.score_samples(X).mean())

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(component_log_densities(self._mixture(), validate_data(self, X, reset=False)).T, axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def fit_predict(self, X: ArrayLike, y: None = None, groups: ArrayLike | None = None) -> np.ndarray:
        return self.fit(X, groups=groups).predict(X)

    def sample(self, n_samples: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Random samples, and the component that each came from."""
        weights, means, variances = self._mixture()
        random = check_random_state(self.random_state)
        components = random.choice(len(weights), n_samples, p=weights)
        return random.normal(means[components], np.sqrt(variances[components])), components

    def _check_parameters(self) -> None:
        check_scalar(self.max_components, "max_components", Integral, min_val=1, max_val=MAX_COMPONENTS)
        check_scalar(self.n_init, "n_init", Integral, min_val=1)
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=MAX_COMPONENTS)
        elif self.criterion == "fixed":
            raise ValueError("criterion='fixed' needs n_components.")
        for name in ("error_rate", "smoothing", "tol"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=np.inf, include_boundaries="left")

    def _mixture(self) -> Mixture:
        check_is_fitted(self, "weights_")
        return Mixture(self.weights_, self.means_, self.covariances_)
