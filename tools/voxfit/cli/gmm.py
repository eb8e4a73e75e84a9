"""`voxfit gmm`: train, compare and export mixtures."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit_models.progress import Progress
from voxfit_streams.files import check_output_file, check_writable

if TYPE_CHECKING:
    from voxfit_models.mixture.archive import FrameArchive
    from voxfit_models.mixture.model import MixtureModel
    from voxfit_models.mixture.path import FitOptions

app = App(
    name="gmm",
    help="Choose each senone's mixture size from frame archives.\n\nExample: voxfit gmm train frames.npz --out m.npz",
)

Criterion = Literal["none", "fixed", "aic", "aicc", "bic", "cv", "mbic", "dp"]
Archives = Annotated[list[Path], Parameter(help="Frame archives: .npz, or Kaldi's .ark or .scp with --labels.")]
Files = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, show_default=False)]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Fitting:
    budget: int | None = None
    """The most Gaussians that a model may have in all."""
    errors: Path | None = None
    """For mbic: a CSV of senone,false_negatives,false_positives."""
    base: Path | None = None
    """The model that aligned the frames: a Sphinx folder, Kaldi's final.mdl or an .npz. Rare senones come from it."""
    labels: Files = ()
    """Alignments for Kaldi features: pdf archives, ali.*.gz, or their folder."""
    label_kind: Literal["pdf", "transition"] | None = None
    """What --labels holds, where that cannot be told from it."""
    max_unaligned: float = 0.1
    """The share of Kaldi utterances that may lack an alignment."""
    max_components: int = 32
    """The largest mixture to try."""
    restarts: int = 1
    """Random starts for each senone; each size keeps its best."""
    smoothing: float = 0.0
    """Pull each variance towards its senone's, with the weight of this many frames."""
    seed: int = 0
    """The same seed gives the same model, at any --jobs."""
    jobs: int = -1
    """Senones to fit at once; -1 for one on each core."""
    scheduler: str | None = None
    """Fit on the Dask cluster at this address."""

    def options(self) -> "FitOptions":
        from voxfit_models.mixture.path import FitOptions

        return FitOptions(self.max_components, self.restarts, self.seed, self.smoothing)

    def read_errors(self) -> dict[int, int] | None:
        from voxfit_tools.frames.error_counts import read_error_counts

        return read_error_counts(self.errors) if self.errors else None

    def read_base(self) -> "MixtureModel | None":
        from voxfit_tools.frames.inputs import read_mixtures
        from voxfit_tools.recognition.sphinx_model import read_model

        if self.base and self.base.is_dir():
            return read_model(self.base).mixtures()
        return read_mixtures(self.base) if self.base else None

    def read_frames(self, paths: list[Path], labels: tuple[Path, ...], progress: Progress) -> "FrameArchive":
        from voxfit_tools.frames.inputs import read_frames

        return read_frames(paths, labels, self.base, self.label_kind, self.max_unaligned, progress)


DEFAULTS = Fitting()


@app.command(sort_key=0)
def train(
    archive: Archives,
    /,
    *,
    out: Path,
    criterion: Criterion = "bic",
    components: int | None = None,
    fitting: Fitting = DEFAULTS,
    json: JsonFlag = False,
) -> None:
    """Fit each senone a mixture of the size that a criterion chooses.

    Example: voxfit gmm train train.npz --out model.npz --budget 800

    Parameters
    ----------
    out
        The model to write, an .npz file.
    criterion
        How sizes are chosen. none keeps the largest, cv cross-validates, dp is a Dirichlet process.
    components
        The size for --criterion fixed.
    """
    from voxfit_models.mixture import training
    from voxfit_models.mixture.comparison import summarise
    from voxfit_models.mixture.criteria import Selection
    from voxfit_models.mixture.likelihood import log_likelihoods
    from voxfit_tools.frames.cluster import on_cluster
    from voxfit_tools.frames.npz import save_model

    selection, options = Selection(criterion, components, fitting.read_errors(), fitting.budget), fitting.options()
    check_output_file(out, *archive, *fitting.labels, fitting.base, fitting.errors)
    with progress_display() as progress, on_cluster(fitting.scheduler):
        base, frames = fitting.read_base(), fitting.read_frames(archive, fitting.labels, progress)
        model = training.train(frames, selection, options, base, fitting.jobs, progress)
        save_model(model, out)
        result = summarise(criterion, model, len(frames), *log_likelihoods([model], frames, fitting.jobs))
    _show({**result, "model": str(out.absolute())}, [result], json)


@app.command(sort_key=1)
def compare(
    archive: Archives,
    /,
    *,
    test: Files,
    out: Path | None = None,
    criteria: Annotated[tuple[Criterion, ...], Parameter(consume_multiple=True, show_default=False)] = (),
    components: int = 4,
    test_labels: Files = (),
    fitting: Fitting = DEFAULTS,
    json: JsonFlag = False,
) -> None:
    """Compare the criteria's sizes and held-out likelihoods, from one set of fits.

    Example: voxfit gmm compare train.npz --test test.npz --out comparison

    Parameters
    ----------
    test
        Held-out frame archives.
    out
        A folder for report.html, its plots, results.json and each criterion's model.
    criteria
        Only these, in place of all. dp takes most of the time.
    components
        The size for the criterion fixed.
    test_labels
        Alignments for --test, if they are not among --labels.
    """
    from voxfit_models.mixture import comparison
    from voxfit_tools.frames.cluster import on_cluster
    from voxfit_tools.frames.inputs import is_kaldi_features
    from voxfit_tools.report.mixtures import write_report

    candidates = comparison.selections(criteria, components, fitting.read_errors(), fitting.budget)
    options = fitting.options()
    if out:
        check_writable(out)
    with progress_display() as progress, on_cluster(fitting.scheduler):
        base, frames = fitting.read_base(), fitting.read_frames(archive, fitting.labels, progress)
        held_out = fitting.read_frames([*test], test_labels or fitting.labels * is_kaldi_features(test[0]), progress)
        compared = comparison.compare(frames, held_out, candidates, options, base, fitting.jobs, progress)
        if out:
            write_report(compared, out, fitting.jobs)
    _show({"results": compared.results}, compared.results, json)
    if out and not json:
        print(f"\nReport: {out / 'report.html'}")


@app.command(sort_key=2)
def export(
    model: Path, /, *, format: Literal["sphinx", "kaldi"], base: Path, out: Path, json: JsonFlag = False
) -> None:
    """Write a model for PocketSphinx or Kaldi.

    Example: voxfit gmm export model.npz --format kaldi --base tri1/final.mdl --out small/final.mdl

    Parameters
    ----------
    model
        A model from gmm train or gmm compare.
    format
        The recogniser to write for.
    base
        The model that aligned the frames. It gives the phones and transitions, and senones that had no frames.
    out
        A folder for Sphinx, a file for Kaldi.
    """
    from voxfit_tools.frames import npz
    from voxfit_tools.frames.kaldi import model as kaldi_model

    mixtures = npz.load_model(model)
    if format == "kaldi":
        check_output_file(out, model, base)
        kaldi = kaldi_model.read_model(base)
        kaldi_model.export_model(mixtures, kaldi, out)
        senones = len(kaldi.mixtures.senones)
    else:
        from voxfit_tools.recognition import sphinx_model

        sphinx = sphinx_model.read_model(base)
        sphinx_model.export_model(mixtures, sphinx, out)
        senones = sphinx.definition.senone_count
    borrowed = senones - len(mixtures.senones)
    gaussians = mixtures.gaussians + borrowed
    if json:
        print_json({"model": str(out.absolute()), "format": format, "senones": senones, "gaussians": gaussians})
    else:
        note = f", {borrowed:,} of them from the base, for senones without frames" if borrowed else ""
        print(f"Wrote {out}: {senones:,} senones and {gaussians:,} Gaussians{note}.")


def _show(whole: dict[str, Any], results: list[dict[str, Any]], json: bool) -> None:
    if json:
        print_json(whole)
        return
    from voxfit_tools.report.mixtures import table

    print_table(*table(results), title=f"{results[0]['senones']:,} senones, {results[0]['frames']:,} frames")
