"""voxfit speech train: from recordings to a small recogniser."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voxfit import speech
from voxfit.cli.speech import CorpusFolder, DictOption, JobsOption, LmOption
from voxfit.cli.terminal import JsonFlag, print_json, progress_display


def train(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The bundle to write.")],
    max_bytes: Annotated[str, Parameter(help="The most that the model's files may take, such as 800kB.")] = "2MB",
    model: Annotated[Path | None, Parameter(help="A model or bundle that makes the first alignment.")] = None,
    dictionary: DictOption = None,
    language_model: LmOption = None,
    sample_rate: Annotated[
        int | None, Parameter(help="The rate that the device records at. Default: the audio's.")
    ] = None,
    seed: Annotated[int, Parameter(help="Seeds the training and the choice of held-out speakers.")] = 0,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Train a small recogniser on recordings and their transcripts, and write it as a bundle.

    Example: voxfit speech train recordings --max-bytes 1MB --out bundle
    """
    from voxfit_tools.bundle.training_report import verdict

    with progress_display() as progress:
        trained = speech.train(
            corpus,
            out=out,
            max_bytes=max_bytes,
            model=model,
            dict=dictionary,
            lm=language_model,
            sample_rate=sample_rate,
            seed=seed,
            jobs=jobs,
            progress=progress,
        )
    if as_json:
        print_json(trained.document)
        return
    print(*verdict(trained.document), sep="\n")
    if guessed := trained["guessed_words"]:
        print(f"Words whose pronunciation was guessed: {len(guessed):,}. The report lists them.")
    print(f"\nBundle: {trained['bundle']}\nReport: {Path(trained['bundle']) / 'report.html'}")
