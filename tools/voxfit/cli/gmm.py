"""`voxfit gmm`: train, compare and export mixtures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from voxfit import gmm
from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit.fitting import Criterion, Fitting
from voxfit.results import Figures

app = App(
    name="gmm",
    help="Choose each senone's mixture size from frame archives.\n\nExample: voxfit gmm train frames.npz --out m.npz",
)

Archives = Annotated[list[Path], Parameter(help="Frame archives: .npz, or Kaldi's .ark or .scp with --labels.")]
Files = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, show_default=False)]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class FittingFlags(Fitting):
    """The options that are paths, with the types that the command line can parse."""

    errors: Path | None = None
    base: Path | None = None
    labels: Files = ()


DEFAULTS = FittingFlags()


@app.command(sort_key=0)
def train(
    archive: Archives,
    /,
    *,
    out: Path,
    criterion: Criterion = "bic",
    components: int | None = None,
    fitting: FittingFlags = DEFAULTS,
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
    with progress_display() as progress:
        trained = gmm.train(
            archive, out=out, criterion=criterion, components=components, progress=progress, **vars(fitting)
        )
    _show(trained, json)


@app.command(sort_key=1)
def compare(
    archive: Archives,
    /,
    *,
    test: Files,
    out: Path | None = None,
    criteria: Annotated[str, Parameter(show_default=False)] = "",
    components: int = 4,
    test_labels: Files = (),
    fitting: FittingFlags = DEFAULTS,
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
        Only these, such as aic,bic, in place of all. dp takes most of the time.
    components
        The size for the criterion fixed.
    test_labels
        Alignments for --test, if they are not among --labels.
    """
    with progress_display() as progress:
        compared = gmm.compare(
            archive,
            test=test,
            out=out,
            criteria=criteria,
            components=components,
            test_labels=test_labels,
            progress=progress,
            **vars(fitting),
        )
    _show(compared, json)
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
    exported = gmm.export(model, format=format, base=base, out=out)
    if json:
        print_json(exported.document)
        return
    print(f"Wrote {out}: {exported['senones']:,} senones and {exported['gaussians']:,} Gaussians.")
    if exported["senones_from_base"]:
        print(f"Senones without frames, which take one Gaussian from the base: {exported['senones_from_base']:,}.")


def _show(result: Figures, json: bool) -> None:
    if json:
        print_json(result.document)
        return
    from voxfit_tools.report.mixtures import table

    rows = result.records()
    print_table(*table(rows), title=f"{rows[0]['senones']:,} senones, {rows[0]['frames']:,} frames")
