"""voxfit speech: align, decode and compare models with PocketSphinx."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit_streams.files import check_output_file

app = App(
    name="speech",
    help="Align, decode, compare and refine models with PocketSphinx.\n\n"
    "Example: voxfit speech experiment an4 --model my-model --out results",
)

CorpusFolder = Annotated[
    Path, Parameter(help="A SphinxTrain folder (etc/, wav/), or one with the Kaldi data folders train/ and test/.")
]
ModelOption = Annotated[Path | None, Parameter(help="A Sphinx model folder. Without it, PocketSphinx's en-us.")]
DictOption = Annotated[
    Path | None, Parameter(name="--dict", help="A pronouncing dictionary. Without it, the corpus's, or else en-us's.")
]
LmOption = Annotated[
    Path | None, Parameter(name="--lm", help="An ARPA or binary language model. Without it, the corpus's, or en-us's.")
]
JobsOption = Annotated[int, Parameter(help="How many cores to use; -1 is all of them.")]
SettingsOption = Annotated[
    Literal["sphinxtrain", "pocketsphinx"],
    Parameter(help="Whose beams and weights to decode with. PocketSphinx's are far faster on a large vocabulary."),
]
PartOption = Annotated[Literal["train", "test"], Parameter(help="Which part of the corpus.")]


@app.command(sort_key=0)
def align(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The frame archive to write (.npz).")],
    model: ModelOption = None,
    part: PartOption = "train",
    dictionary: DictOption = None,
    language_model: Annotated[Path | None, Parameter(name="--lm", help="Accepted, but alignment needs none.")] = None,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Label each frame of the audio with its senone, for `voxfit gmm train`.

    Example: voxfit speech align an4 --model my-model --part train --out train.npz
    """
    from voxfit_tools.frames.npz import save_archive
    from voxfit_tools.recognition.align import align
    from voxfit_tools.recognition.corpus import Corpus
    from voxfit_tools.recognition.sphinx_model import read_model

    source, base = Corpus(corpus, dictionary), read_model(model)
    utterances = source.utterances(part)
    check_output_file(out)
    with progress_display() as progress:
        alignment = align(utterances, base, source.dictionary(base), jobs=jobs, progress=progress)
    archive = alignment.archive()
    save_archive(archive, out)
    alignment.warn()
    missing = dict(alignment.missing_words.most_common())
    if as_json:
        counts = {"utterances": len(utterances), "aligned": len(alignment.aligned), "frames": len(archive)}
        print_json({"archive": str(out.absolute()), **counts, "failed": alignment.failed, "missing_words": missing})
        return
    print(f"Aligned {len(alignment.aligned):,} of {len(utterances):,} utterances: {len(archive):,} frames in {out}")
    if alignment.failed:
        print("\nLeft out:", *(f"  {name}: {reason}" for name, reason in alignment.failed.items()), sep="\n")
    if missing:
        print("\nNot in the dictionary:", *(f"  {word} ({times:,})" for word, times in missing.items()), sep="\n")


@app.command(sort_key=1)
def decode(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The hypotheses to write, each line ending in its (id).")],
    model: ModelOption = None,
    part: PartOption = "test",
    dictionary: DictOption = None,
    language_model: LmOption = None,
    settings: SettingsOption = "sphinxtrain",
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Recognise a part of a corpus, and score the result against its transcripts.

    Example: voxfit speech decode an4 --model my-model --part test --out test.hyp
    """
    from voxfit.cli.wer import print_totals
    from voxfit_tools.recognition.corpus import Corpus
    from voxfit_tools.recognition.decode import decode, references
    from voxfit_tools.recognition.scoring.transcripts import write_transcripts
    from voxfit_tools.recognition.sphinx_model import read_model
    from voxfit_tools.recognition.word_errors import word_errors

    source, base = Corpus(corpus, dictionary, language_model), read_model(model)
    utterances, words = source.utterances(part), source.dictionary(base)
    check_output_file(out)
    with progress_display() as progress:
        decoding = decode(
            utterances, base, words, source.language_model(), settings=settings, jobs=jobs, progress=progress
        )
    write_transcripts(out, decoding.hypotheses)
    errors = word_errors(references(utterances, base), decoding.hypotheses)
    if as_json:
        work = {"utterances": len(utterances), "cpu_seconds": decoding.cpu_seconds}
        print_json({"hypotheses": str(out.absolute()), **work, **errors.summary()})
        return
    print(f"Decoded {len(utterances):,} utterances in {decoding.cpu_seconds:,.1f} CPU-s: {out}\n")
    print_totals(errors)


@app.command(sort_key=2)
def experiment(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The folder for the models, results.json and report.html.")],
    model: ModelOption = None,
    budget: Annotated[int | None, Parameter(help="The most Gaussians that a new model may have.")] = None,
    criteria: Annotated[str, Parameter(help="The rows to make.")] = "none,fixed,aic,aicc,bic,cv,mbic,dp",
    no_refine: Annotated[bool, Parameter(help="Leave out the refined row.")] = False,
    max_components: Annotated[int, Parameter(help="The most components that a criterion may give a senone.")] = 32,
    seed: Annotated[int, Parameter(help="Seeds the fits and the choice of held-out speakers.")] = 0,
    dictionary: DictOption = None,
    language_model: LmOption = None,
    settings: SettingsOption = "sphinxtrain",
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Make a model by every criterion, decode with each, and recommend one.

    An interrupted run picks up where it stopped when you give the same --out.

    Example: voxfit speech experiment an4 --model my-model --budget 800 --out results
    """
    from voxfit_models.mixture.path import FitOptions
    from voxfit_tools.recognition.corpus import Corpus
    from voxfit_tools.recognition.experiment.run import run_experiment
    from voxfit_tools.recognition.experiment.trainer import Plan
    from voxfit_tools.recognition.sphinx_model import read_model
    from voxfit_tools.report.recognition import experiment_report, summary_table, verdict

    fit = FitOptions(max_components=max_components, seed=seed)
    plan = Plan(criteria.lower().replace(",", " ").split(), not no_refine, budget, fit, settings)
    with progress_display() as progress:
        found = run_experiment(
            Corpus(corpus, dictionary, language_model), read_model(model), out, plan, jobs, progress, experiment_report
        )
    if as_json:
        print_json(found.summary())
        return
    print_table(*summary_table(found))
    print("In brackets, the 95% interval; * marks one that leaves out zero.\n", *verdict(found), sep="\n")
    print(f"\nModel:  {found.recommended.model}\nReport: {out.absolute() / 'report.html'}")


app.command("voxfit.cli.refine:refine", name="refine", sort_key=3)
