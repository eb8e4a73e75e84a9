"""Fit every senone's path once, then choose models from the paths."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.budget import allocate
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.path import FitOptions, SenonePath, assign_folds, cross_validate, fit_path
from voxfit_models.mixture.rare import is_rare, widened
from voxfit_models.mixture.sample import SMALLEST_VARIANCE, Sample, pooled
from voxfit_models.progress import Progress, silent

DEFAULT_OPTIONS, DEFAULT_SELECTION = FitOptions(), Selection()


@dataclass(frozen=True)
class Paths:
    """Every senone's mixtures of every size."""

    by_senone: dict[int, SenonePath]
    overall: Mixture
    """The one Gaussian of all frames."""

    def select(self, selection: Selection, base: MixtureModel | None = None) -> MixtureModel:
        """With `base`, the model has all of its senones, and those without frames count towards a budget."""
        total = _check(selection, list(self.by_senone), self.overall.means.shape[1], base)
        scores = [selection.scores(senone, path) for senone, path in self.by_senone.items()]
        sizes = [len(row) for row in scores]
        if selection.budget is not None:
            sizes = allocate(scores, selection.budget - (total - len(scores)))
        chosen = zip(self.by_senone, sizes, strict=True)
        model = MixtureModel.from_mixtures({senone: self._mixture(senone, size, base) for senone, size in chosen})
        return model.filled_from(base) if base else model

    def overall_for(self, senones: int) -> MixtureModel:
        """A base for `select` where there is no model yet."""
        return MixtureModel.from_mixtures(dict.fromkeys(range(senones), self.overall))

    def _mixture(self, senone: int, size: int, base: MixtureModel | None) -> Mixture:
        path = self.by_senone[senone]
        if not is_rare(path.frames, len(path.centre)):
            return path.mixture(size)
        return base.mixture(senone).collapsed() if base else widened(path.mixture(size), path.frames, self.overall)


def train(
    archive: FrameArchive,
    selection: Selection = DEFAULT_SELECTION,
    options: FitOptions = DEFAULT_OPTIONS,
    base: MixtureModel | None = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> MixtureModel:
    """Fit and choose by one criterion."""
    check_selection(selection, archive, base)
    paths = fit_paths(archive, options_for(selection, options), [selection.criterion], jobs, progress, selection)
    return paths.select(selection, base)


def fit_paths(
    archive: FrameArchive,
    options: FitOptions = DEFAULT_OPTIONS,
    criteria: Collection[str] = (),
    jobs: int = -1,
    progress: Progress = silent,
    only_for: Selection | None = None,
) -> Paths:
    """Senones run on threads, or on the joblib backend in force, and the result is the same.

    `cv` and `dp` need work of their own, done if they are among `criteria`. `only_for` saves memory by dropping
    the sizes that this selection cannot choose.
    """
    if jobs == 0:
        raise UsageError("`jobs` must be at least 1, or -1 for every core.")
    samples, overall = _samples(archive)
    use_utterances = archive.utterance_lengths is not None

    def task(senone: int) -> tuple:
        sample, folds = samples[senone], None
        if "cv" in criteria:
            folds = assign_folds(len(sample), archive.utterance_of(sample.rows) if use_utterances else None)
        return delayed(_fit_senone)(senone, sample, options, folds, "dp" in criteria, only_for)

    largest_first = sorted(samples, key=lambda senone: -len(samples[senone]))
    paths, done = {}, 0
    with _one_blas_thread() if "dp" in criteria else nullcontext():
        run = Parallel(jobs, prefer="threads", return_as="generator_unordered")
        for senone, path in run(map(task, largest_first)):
            paths[senone], done = path, done + path.frames
            progress("Fitting mixtures", done, len(archive))
    return Paths(dict(sorted(paths.items())), overall)


def options_for(selection: Selection, options: FitOptions) -> FitOptions:
    """A fixed size is honoured even above `max_components`."""
    return replace(options, max_components=max(options.max_components, selection.components or 1))


def check_selection(selection: Selection, archive: FrameArchive, base: MixtureModel | None) -> None:
    """Fail before a long fit, rather than after it."""
    if selection.errors is not None and not np.isin(list(selection.errors), archive.senones).any():
        raise VoxfitError(f"`errors` names no senone of {archive.name}. Count the errors of the model that aligned it.")
    if base or selection.budget is not None:
        _check(selection, list(rows_by_senone(archive.senones)), archive.dimensions, base)


def _check(selection: Selection, senones: list[int], dimensions: int, base: MixtureModel | None) -> int:
    """Return how many senones the model will have."""
    if base:
        base.check_is_base_for(np.array(senones), dimensions)
    total = len(base.senones if base else senones)
    if selection.budget is not None and selection.budget < total:
        raise UsageError(f"`budget` must be at least {total}: one Gaussian for each senone.")
    return total


def _samples(archive: FrameArchive) -> tuple[dict[int, Sample], Mixture]:
    """Each senone in its own standard units. A dimension that is constant there takes its unit from all frames."""
    groups = rows_by_senone(archive.senones)
    gaussians = [pooled(archive.frames, rows) for rows in groups.values()]
    _, means, variances = map(np.concatenate, zip(*gaussians, strict=True))
    counts = np.array([len(rows) for rows in groups.values()])
    _, shift, spread = Mixture(counts, means - means[0], variances).collapsed()
    overall = Mixture(np.ones(1), means[0] + shift, np.where(spread > SMALLEST_VARIANCE, spread, 1))
    variances = np.where(variances > 0, variances, overall.variances)
    samples = {
        senone: Sample.around(archive.frames, rows, mean, variance)
        for (senone, rows), mean, variance in zip(groups.items(), means, variances, strict=True)
    }
    return samples, overall


def _fit_senone(
    senone: int,
    sample: Sample,
    options: FitOptions,
    folds: np.ndarray | None,
    dirichlet: bool,
    only_for: Selection | None,
) -> tuple[int, SenonePath]:
    for_path, for_folds, for_dirichlet = np.random.default_rng([options.seed, senone]).spawn(3)
    path = fit_path(sample, options, for_path)
    if folds is not None:
        path.held_out = cross_validate(sample, folds, options, for_folds)
    if dirichlet:
        from voxfit_models.mixture.dirichlet import dirichlet_size

        path.dirichlet_size = dirichlet_size(sample, len(path.parameters), for_dirichlet)
    if only_for:
        largest = len(only_for.scores(senone, path))
        path.parameters = {
            size: path.parameters[size] for size in range(1 if only_for.budget else largest, largest + 1)
        }
    return senone, path


def _one_blas_thread() -> AbstractContextManager:
    import sklearn.mixture  # noqa: F401  A limit binds only the libraries that are loaded by then.
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1)
