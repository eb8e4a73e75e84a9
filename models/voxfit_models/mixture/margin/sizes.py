"""How many Gaussians each senone gets before margin training."""

from dataclasses import replace

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.tying import Tying
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.training import fit_paths
from voxfit_models.progress import Progress

MAX_COMPONENTS = (16, 64)
"""The range of the largest mixture's size, which is otherwise twice the average."""


def fit_mixtures(
    archive: FrameArchive,
    tying: Tying,
    budget: int | None,
    base_gaussians: int,
    recipe: Recipe,
    seed: int,
    jobs: int,
    progress: Progress,
) -> MixtureModel:
    """The common senones, sized by AIC within the budget. BIC's smaller mixtures leave MMI too little to work with.

    Without a budget, the limit is the base's size or BIC's, whichever is larger.
    """
    largest = min(max(2 * (budget or base_gaussians) // tying.used, MAX_COMPONENTS[0]), MAX_COMPONENTS[1])
    options = FitOptions(max_components=largest, seed=seed, smoothing=recipe.smoothing)
    paths = fit_paths(archive, options, jobs=jobs, progress=progress)
    paths = replace(paths, by_senone={senone: path for senone, path in paths.by_senone.items() if tying.common[senone]})
    others = tying.used - len(paths.by_senone)
    total = budget or max(base_gaussians, paths.select(Selection("bic")).gaussians + others)
    return paths.select(Selection("aic", budget=total - others))
