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
from voxfit_models.mixture.criteria import CRITERIA, Criterion, Selection
from voxfit_models.mixture.em import MAX_PASSES
from voxfit_models.mixture.likelihood import component_log_densities, log_densities
from voxfit_models.mixture.model import Mixture
from voxfit_models.mixture.path import MAX_COMPONENTS, FitOptions
from voxfit_models.mixture.training import fit_paths

FLOATS = [np.float64, np.float32, np.float16]


class SelfSizingGaussianMixture(DensityMixin, BaseEstimator):
    """A diagonal Gaussian mixture that chooses its own number of components.

    `criterion` chooses the size, unless `n_components` gives it. `error_rate` is the errors per sample, for "mbic".
    After `fit` it has `n_components_`, `weights_`, `means_`, `covariances_`, `converged_`, `n_iter_` and
    `lower_bound_`, as GaussianMixture does, and `log_likelihoods_` for every size from 1 up.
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
        if self.n_components is not None and self.n_components > len(frames):
            raise ValueError(f"n_components={self.n_components} needs as many samples, but n_samples={len(frames)}.")
        if self.n_components is None:
            errors = {0: self.error_rate * len(frames)} if self.criterion == "mbic" else None
            selection = Selection(self.criterion, errors=errors)
        else:
            selection = Selection("fixed", self.n_components)
        options = FitOptions(self.max_components, self.n_init, seed, self.smoothing, self.tol, self.n_components or 1)
        try:
            archive = FrameArchive(frames, np.zeros(len(frames), np.int32), None, lengths, "X")
        except VoxfitError as error:
            raise ValueError(error) from error
        path = fit_paths(archive, options, [selection.criterion], jobs=1).by_senone[0]
        size = self.n_components_ = len(selection.scores(0, path))
        self.weights_, self.means_, self.covariances_ = path.mixture(size)
        self.log_likelihoods_ = path.log_likelihoods
        self.lower_bound_ = float(path.log_likelihoods[size - 1]) / len(frames)
        self.n_iter_, self.converged_ = path.passes[size], path.passes[size] < MAX_PASSES
        return self

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        return log_densities(self._mixture(), validate_data(self, X, reset=False))

    def score(self, X: ArrayLike, y: None = None) -> float:
        """The mean log-likelihood of a sample."""
        return float(self.score_samples(X).mean())

    def bic(self, X: ArrayLike) -> float:
        """The Bayesian information criterion on X, as GaussianMixture counts it. Lower is better."""
        scores = self.score_samples(X)
        return float(-2 * scores.sum() + self._free_parameters() * np.log(len(scores)))

    def aic(self, X: ArrayLike) -> float:
        """Akaike's information criterion on X. Lower is better."""
        return float(-2 * self.score_samples(X).sum() + 2 * self._free_parameters())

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
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be one of {', '.join(CRITERIA)}, not {self.criterion!r}.")
        check_scalar(self.max_components, "max_components", Integral, min_val=1, max_val=MAX_COMPONENTS)
        check_scalar(self.n_init, "n_init", Integral, min_val=1)
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1, max_val=MAX_COMPONENTS)
        elif self.criterion == "fixed":
            raise ValueError("criterion='fixed' needs n_components.")
        for name in ("error_rate", "smoothing", "tol"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=np.inf, include_boundaries="left")

    def _free_parameters(self) -> int:
        """The weights add up to 1, so one of them is not free."""
        return self.means_.size + self.covariances_.size + self.n_components_ - 1

    def _mixture(self) -> Mixture:
        check_is_fitted(self, "weights_")
        return Mixture(self.weights_, self.means_, self.covariances_)
