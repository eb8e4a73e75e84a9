"""What each criterion makes of each size on a senone's path. The lowest score wins."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from voxfit_models.errors import UsageError
from voxfit_models.mixture.path import SenonePath

Criterion = Literal["none", "fixed", "aic", "aicc", "bic", "cv", "mbic", "dp"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


@dataclass(frozen=True)
class Selection:
    """How each senone's size is chosen."""

    criterion: Criterion = "bic"
    components: int | None = None
    """The size for `fixed`."""
    errors: Mapping[int, float] | None = None
    """For `mbic`: by senone, its false negatives plus false positives. Other senones have none."""
    budget: int | None = None
    """The most Gaussians that the whole model may have."""

    def __post_init__(self) -> None:
        if self.criterion not in CRITERIA:
            raise UsageError(f"There is no criterion {self.criterion!r}; choose from {', '.join(CRITERIA)}.")
        if (self.criterion == "fixed") != (self.components is not None):
            raise UsageError("`criterion` fixed and `components` go together.")
        if (self.criterion == "mbic") != (self.errors is not None):
            raise UsageError("`criterion` mbic and `errors` go together.")
        if any(count is not None and count < 1 for count in (self.components, self.budget)):
            raise UsageError("`components` and `budget` must be at least 1.")

    def scores(self, senone: int, path: SenonePath) -> np.ndarray:
        """On the scale of -2 log-likelihood, from size 1 up to the size that the criterion chooses."""
        deviance, n = -2 * path.log_likelihoods, path.frames
        k = np.arange(1, len(deviance) + 1) * (2 * len(path.centre) + 1)
        match self.criterion:
            case "none" | "fixed":
                return deviance[: self.components]
            case "dp":
                assert path.dirichlet_size is not None, "the paths were fitted without the Dirichlet process"
                return deviance[: path.dirichlet_size]
            case "cv":
                assert path.held_out is not None, "the paths were fitted without cross-validation"
                scores = -2 * path.held_out
            case "aic":
                scores = deviance + 2 * k
            case "aicc":
                scores = np.where(n - k - 1 > 0, deviance + 2 * k * n / np.maximum(n - k - 1, 1), np.inf)
            case "bic" | "mbic":
                error_rate = (self.errors or {}).get(senone, 0) / n
                scores = deviance + k * math.log(n) * (1 - min(1, error_rate))
        return scores[: np.argmin(scores) + 1]
