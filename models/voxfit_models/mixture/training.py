"""Fit every senone's path once, then choose models from the paths."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.errors import UsageError
from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.budget import allocate
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.path import FitOptions, SenonePath, assign_folds, cross_validate, fit_path
from voxfit_models.mixture.sample import Sample, moments
from voxfit_models.progress import Progress, silent


@dataclass(frozen=True)
class Paths:
    by_senone: dict[int, SenonePath]
    overall: Mixture

    def select(self, selection: Selection, base: MixtureModel | None = None) -> MixtureModel:
        dimensions = self.overall.means.shape[1]
        senones = sorted(self.by_senone)
        if base:
            base.check_is_base_for(np.array(senones), dimensions)
        scores = [selection.scores(senone, self.by_senone[senone]) for senone in senones]
        total = len(base.senones if base else senones)
        if selection.budget is not None and selection.budget < total:
            raise UsageError(f"--budget must be at least {total:,}: one Gaussian for each senone.")
        sizes = (
            map(len, scores) if selection.budget is None else allocate(scores, selection.budget - total + len(senones))
        )
        mixtures = {}
        for senone, size in zip(senones, sizes, strict=True):
            path = self.by_senone[senone]
            mixtures[senone] = path.mixture(size)
            if path.frames < dimensions:
                _, means, variances = mixtures[senone]
                smoothed = (path.frames * variances + dimensions * self.overall.variances) / (path.frames + dimensions)
                mixtures[senone] = base.mixture(senone).collapsed() if base else Mixture(np.ones(1), means, smoothed)
        model = MixtureModel.from_mixtures(mixtures)
        return model.filled_from(base) if base else model


def fit_paths(
    archive: FrameArchive,
    options: FitOptions = FitOptions(),  # noqa: B008
    criteria: Collection[str] = (),
    jobs: int = -1,
    progress: Progress = silent,
) -> Paths:
    groups = rows_by_senone(archive.senones)
    mean, variance = moments(archive.frames, np.arange(len(archive)))
    variance = np.where(variance > 0, variance, 1)

    def fit(senone: int) -> tuple[int, SenonePath]:
        rows = groups[senone]
        centre, spread = moments(archive.frames, rows)
        sample = Sample.around(archive.frames, rows, centre, np.where(spread > 0, spread, variance))
        path = fit_path(sample, options, np.random.default_rng([options.seed, senone]))
        if "cv" in criteria:
            folds = assign_folds(len(rows), None if archive.utterance_lengths is None else archive.utterance_of(rows))
            path.held_out = cross_validate(sample, folds, options, np.random.default_rng([options.seed, senone, 1]))
        if "dp" in criteria:
            from voxfit_models.mixture.dirichlet import dirichlet_size

            random = np.random.default_rng([options.seed, senone, 2])
            path.dirichlet_size = dirichlet_size(sample, len(path.parameters), options.tolerance, random)
        return senone, path

    order = sorted(groups, key=lambda senone: -len(groups[senone]))
    fitted = Parallel(jobs, prefer="threads")(delayed(fit)(senone) for senone in order)
    return Paths(dict(fitted), Mixture(np.ones(1), mean[None], variance[None]))
