"""Every criterion's model, from one set of fits, and how each does on held-out frames."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import CRITERIA, Criterion, Selection
from voxfit_models.mixture.likelihood import log_likelihoods
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.training import DEFAULT_OPTIONS, Paths, check_selection, fit_paths, options_for
from voxfit_models.progress import Progress, silent

Summary = dict[str, str | int | float]


@dataclass(frozen=True)
class Comparison:
    """Each criterion's model and figures, and the paths that they were chosen from."""

    paths: Paths
    base: MixtureModel | None
    test: FrameArchive
    """The held-out frames whose senones the models have."""
    models: dict[str, MixtureModel]
    results: list[Summary]

    def curve(self, selections: Sequence[Selection], jobs: int = -1) -> list[tuple[int, float]]:
        """Each further selection's Gaussians, and its held-out log-likelihood per frame."""
        models = [self.paths.select(selection, self.base) for selection in selections]
        totals = log_likelihoods(models, self.test, jobs)
        return [(model.gaussians, total / len(self.test)) for model, total in zip(models, totals, strict=True)]


def summarise(criterion: str, model: MixtureModel, frames: int, log_likelihood: float) -> Summary:
    return {
        "senones": len(model.senones),
        "frames": frames,
        "criterion": criterion,
        "gaussians": model.gaussians,
        "average_components": model.gaussians / len(model.senones),
        "log_likelihood": log_likelihood,
    }


def selections(
    criteria: Sequence[Criterion] = (),
    components: int = 4,
    errors: Mapping[int, float] | None = None,
    budget: int | None = None,
) -> list[Selection]:
    """By default every criterion; `mbic` only if there are `errors`."""
    names = criteria or [name for name in CRITERIA if name != "mbic" or errors is not None]
    return [
        Selection(name, components if name == "fixed" else None, errors if name == "mbic" else None, budget)
        for name in dict.fromkeys(names)
    ]


def compare(
    archive: FrameArchive,
    test: FrameArchive,
    candidates: Sequence[Selection],
    options: FitOptions = DEFAULT_OPTIONS,
    base: MixtureModel | None = None,
    jobs: int = -1,
    progress: Progress = silent,
) -> Comparison:
    test = _scorable(test, archive, base)
    for selection in candidates:
        check_selection(selection, archive, base)
        options = options_for(selection, options)
    paths = fit_paths(archive, options, [selection.criterion for selection in candidates], jobs, progress)
    progress("Scoring", 0, None)
    models: dict[str, MixtureModel] = {one.criterion: paths.select(one, base) for one in candidates}
    trained, held_out = (log_likelihoods([*models.values()], frames, jobs) for frames in (archive, test))
    results = [
        summarise(name, model, len(archive), own) | {"test_frames": len(test), "test_log_likelihood": other}
        for (name, model), own, other in zip(models.items(), trained, held_out, strict=True)
    ]
    return Comparison(paths, base, test, models, results)


def _scorable(test: FrameArchive, archive: FrameArchive, base: MixtureModel | None) -> FrameArchive:
    if test.dimensions != archive.dimensions:
        raise VoxfitError(f"{test.name} has {test.dimensions} dimensions, but {archive.name} has {archive.dimensions}.")
    known = np.isin(test.senones, base.senones if base else archive.senones)
    if known.all():
        return test
    if not known.any():
        raise VoxfitError(f"{test.name} shares no senone with {archive.name}. Align both with one model.")
    logging.getLogger(__name__).warning(
        "%s frames of %s have senones that no model has, such as %s, and are left out of the held-out figures.",
        f"{(~known).sum():,}",
        test.name,
        test.senones[np.argmin(known)],
    )
    return replace(
        test, frames=test.frames[known], senones=test.senones[known], utterance_ids=None, utterance_lengths=None
    )
