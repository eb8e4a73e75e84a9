"""voxfit speech: align, decode and compare models with PocketSphinx."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from voxfit import speech
from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit.cli.wer import AlignmentsFlag, print_alignments, print_totals

app = App(
    name="speech",
    help="Train, align, decode, compare and refine models with PocketSphinx.\n\n"
    "Example: voxfit speech train recordings --out bundle",
)

CorpusFolder = Annotated[
    Path, Parameter(help="Recordings with transcripts: a folder in any usual layout, or a list such as a manifest.")
]
ModelOption = Annotated[
    Path | None, Parameter(help="A Sphinx model folder or a bundle. Without it, PocketSphinx's en-us.")
]
DictOption = Annotated[
    Path | None, Parameter(name="--dict", help="A pronouncing dictionary. Without it, the corpus's, or else en-us's.")
]
LmOption = Annotated[
    Path | None, Parameter(name="--lm", help="A language model or JSGF grammar. Without it, the bundle's or corpus's.")
]
JobsOption = Annotated[int, Parameter(help="How many cores to use; -1 is all of them.")]
SettingsOption = Annotated[
    speech.Settings | None,
    Parameter(help="Whose beams and weights to decode with. Default: PocketSphinx's for a bundle, else SphinxTrain's."),
]
PartOption = Annotated[speech.Part, Parameter(help="Which part of the corpus.")]


@app.command(sort_key=0)
def align(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The frame archive to write (.npz).")],
    model: ModelOption = None,
    part: PartOption = "train",
    dictionary: DictOption = None,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Label each frame of the audio with its senone, for `voxfit gmm train`.

    Example: voxfit speech align an4 --model my-model --part train --out train.npz
    """
    with progress_display() as progress:
        found = speech.align(corpus, out=out, model=model, part=part, dict=dictionary, jobs=jobs, progress=progress)
    if as_json:
        print_json(found.document)
        return
    print(f"Aligned {found['aligned']:,} of {found['utterances']:,} utterances: {found['frames']:,} frames in {out}")
    if failed := found["failed"]:
        print("\nLeft out:", *(f"  {name}: {reason}" for name, reason in failed.items()), sep="\n")
    if missing := found["missing_words"]:
        print("\nNot in the dictionary, with the pronunciation that was used:")
        for word, times in missing.items():
            print(f"  {word} ({times:,}): {' / '.join(found['guessed_words'].get(word, ['none']))}")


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
    settings: SettingsOption = None,
    streaming: Annotated[bool, Parameter(help="Feed each utterance piece by piece, as a microphone does.")] = False,
    alignments: AlignmentsFlag = False,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Recognise a part of a corpus, and score the result against its transcripts.

    Example: voxfit speech decode an4 --model my-model --part test --out test.hyp
    """
    with progress_display() as progress:
        found = speech.decode(
            corpus,
            out=out,
            model=model,
            part=part,
            dict=dictionary,
            lm=language_model,
            settings=settings,
            streaming=streaming,
            jobs=jobs,
            progress=progress,
        )
    if as_json:
        print_json(found.document)
        return
    if alignments:
        print_alignments(found)
    print(f"Decoded {found['utterances']:,} utterances in {found['cpu_seconds']:,.1f} CPU-s: {out}\n")
    print_totals(found)


@app.command(sort_key=2)
def experiment(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The folder for the models, results.json and report.html.")],
    model: ModelOption = None,
    budget: Annotated[int | None, Parameter(help="The most Gaussians that a new model may have.")] = None,
    criteria: Annotated[
        str, Parameter(help="The rows to make, such as aic,bic.")
    ] = "none,fixed,aic,aicc,bic,cv,mbic,dp",
    no_refine: Annotated[bool, Parameter(help="Leave out the refined and trained rows.")] = False,
    max_components: Annotated[int, Parameter(help="The most components that a criterion may give a senone.")] = 32,
    seed: Annotated[int, Parameter(help="Seeds the fits and the choice of held-out speakers.")] = 0,
    dictionary: DictOption = None,
    language_model: LmOption = None,
    settings: SettingsOption = None,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Make a model by every criterion, decode with each, and recommend one.

    An interrupted run picks up where it stopped when you give the same --out.

    Example: voxfit speech experiment an4 --model my-model --budget 800 --out results
    """
    from voxfit_tools.recognition.experiment.page import summary_table, verdict

    with progress_display() as progress:
        compared = speech.experiment(
            corpus,
            out=out,
            model=model,
            budget=budget,
            criteria=criteria,
            no_refine=no_refine,
            max_components=max_components,
            seed=seed,
            dict=dictionary,
            lm=language_model,
            settings=settings,
            jobs=jobs,
            progress=progress,
        )
    if as_json:
        print_json(compared.document)
        return
    found = compared.experiment
    print_table(*summary_table(found))
    print("In brackets, the 95% interval; * marks one that leaves out zero.\n", *verdict(found), sep="\n")
    print(f"\nModel:  {found.recommended.model}\nReport: {out.absolute() / 'report.html'}")


app.command("voxfit.cli.refine:refine", name="refine", sort_key=3)
app.command("voxfit.cli.train:train", name="train", sort_key=-1)
