"""Choose each senone's mixture size from frame archives."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, cast

from voxfit.fitting import Criterion, FitKeywords, Fitting, Paths, names_of, paths_of
from voxfit.lazy import lazy_names
from voxfit.results import ComparedMixtures, Figures, TrainedMixtures, written_to
from voxfit_models.errors import UsageError
from voxfit_models.progress import Progress, silent
from voxfit_streams.outputs import OutputFile, OutputFolder

if TYPE_CHECKING:
    from voxfit_models.mixture.archive import FrameArchive
    from voxfit_models.mixture.estimator import SelfSizingGaussianMixture
    from voxfit_models.mixture.model import MixtureModel
    from voxfit_models.mixture.statistics import Scorer
    from voxfit_tools.frames.npz import load_archive, load_model

__all__ = [
    "FrameArchive",
    "Scorer",
    "SelfSizingGaussianMixture",
    "compare",
    "export",
    "load_archive",
    "load_model",
    "train",
]
__getattr__ = lazy_names(
    __name__,
    {
        "FrameArchive": "voxfit_models.mixture.archive",
        "Scorer": "voxfit_models.mixture.statistics",
        "SelfSizingGaussianMixture": "voxfit_models.mixture.estimator",
        "load_archive": "voxfit_tools.frames.npz",
        "load_model": "voxfit_tools.frames.npz",
    },
)


def train(
    archive: "Paths | FrameArchive",
    *,
    out: str | Path | None = None,
    criterion: Criterion = "bic",
    components: int | None = None,
    progress: Progress = silent,
    **keywords: Unpack[FitKeywords],
) -> TrainedMixtures:
    """Fit each senone a mixture of the size that a criterion chooses."""
    from voxfit_models.mixture import training
    from voxfit_models.mixture.comparison import summarise
    from voxfit_models.mixture.criteria import Selection
    from voxfit_models.mixture.likelihood import log_likelihoods
    from voxfit_tools.frames.cluster import on_cluster
    from voxfit_tools.frames.npz import save_model

    fitting = Fitting(**keywords)
    selection, options = Selection(criterion, components, fitting.read_errors(), fitting.budget), fitting.options()
    output = OutputFile(out, fitting.input_files(archive, fitting.labels)) if out else None
    with on_cluster(fitting.scheduler):
        frames = fitting.read_frames(archive, fitting.labels, progress)
        model = training.train(frames, selection, options, fitting.read_base(frames), fitting.jobs, progress)
        if output:
            with output.writing() as staging:
                save_model(model, staging)
        figures = summarise(criterion, model, len(frames), *log_likelihoods([model], frames, fitting.jobs))
    return TrainedMixtures({**figures, "model": written_to(out)}, model)


def compare(
    archive: "Paths | FrameArchive",
    *,
    test: "Paths | FrameArchive",
    out: str | Path | None = None,
    criteria: str | Sequence[Criterion] = (),
    components: int = 4,
    test_labels: Paths = (),
    progress: Progress = silent,
    **keywords: Unpack[FitKeywords],
) -> ComparedMixtures:
    """Compare the criteria's sizes and held-out likelihoods, from one set of fits."""
    from voxfit_models.mixture import comparison
    from voxfit_tools.frames.cluster import on_cluster
    from voxfit_tools.frames.inputs import is_kaldi_features
    from voxfit_tools.report.mixtures import COMPARISON, write_report

    fitting = Fitting(**keywords)
    names = cast(list[Criterion], names_of(criteria))
    candidates = comparison.selections(names, components, fitting.read_errors(), fitting.budget)
    options = fitting.options()
    if not test_labels and any(map(is_kaldi_features, paths_of(test))):
        test_labels = fitting.labels
    inputs = fitting.input_files(archive, fitting.labels) + fitting.input_files(test, test_labels)
    output = OutputFolder(out, COMPARISON, inputs) if out else None
    with on_cluster(fitting.scheduler):
        frames = fitting.read_frames(archive, fitting.labels, progress)
        held_out, base = fitting.read_frames(test, test_labels, progress), fitting.read_base(frames)
        compared = comparison.compare(frames, held_out, candidates, options, base, fitting.jobs, progress)
        if output:
            write_report(compared, output, fitting.jobs)
    return ComparedMixtures({"results": compared.results}, compared.models)


def export(
    model: "str | Path | MixtureModel", *, format: Literal["sphinx", "kaldi"], base: str | Path, out: str | Path
) -> Figures:
    """Write a model for PocketSphinx or Kaldi, with the phones and transitions of the base."""
    from voxfit.speech_inputs import model_folder
    from voxfit_tools.frames.kaldi import model as kaldi_model
    from voxfit_tools.frames.npz import load_model
    from voxfit_tools.recognition import sphinx_model

    mixtures = load_model(Path(model)) if isinstance(model, str | Path) else model
    inputs = [Path(path) for path in (model, base) if isinstance(path, str | Path)]
    if format == "kaldi":
        output = OutputFile(out, inputs)
        kaldi = kaldi_model.read_model(Path(base))
        with output.writing() as staging:
            kaldi_model.export_model(mixtures, kaldi, staging)
        senones = len(kaldi.mixtures.senones)
    elif format == "sphinx":
        sphinx = sphinx_model.read_model(model_folder(base))
        sphinx_model.export_model(mixtures, sphinx, Path(out))
        senones = sphinx.definition.senone_count
    else:
        raise UsageError(f"`format` is sphinx or kaldi, not {format!r}.")
    from_base = senones - len(mixtures.senones)
    sizes = {"senones": senones, "gaussians": mixtures.gaussians + from_base, "senones_from_base": from_base}
    return Figures({"model": written_to(out), "format": format, **sizes})
