"""voxfit speech refine: train a model for the margin between the right sentence and the wrong ones."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voxfit import speech
from voxfit.cli.speech import CorpusFolder, DictOption, JobsOption, LmOption, ModelOption
from voxfit.cli.terminal import JsonFlag, print_json, progress_display


def refine(
    corpus: CorpusFolder,
    /,
    *,
    out: Annotated[Path, Parameter(help="The model folder to write.")],
    model: ModelOption = None,
    budget: Annotated[int | None, Parameter(help="The most Gaussians, on the senones that have frames.")] = None,
    seed: Annotated[int, Parameter(help="Seeds the mixtures' starts and the training.")] = 0,
    dictionary: DictOption = None,
    language_model: LmOption = None,
    jobs: JobsOption = -1,
    as_json: JsonFlag = False,
) -> None:
    """Train a model that makes fewer word errors: a feature transform, new mixtures, then boosted MMI.

    It learns from the corpus's training part alone, and keeps the phones, tying and transitions of --model.

    Example: voxfit speech refine an4 --model my-model --budget 1600 --out refined
    """
    with progress_display() as progress:
        refined = speech.refine(
            corpus,
            out=out,
            model=model,
            budget=budget,
            seed=seed,
            dict=dictionary,
            lm=language_model,
            jobs=jobs,
            progress=progress,
        )
    if as_json:
        print_json(refined.document)
        return
    print(
        f"Trained {refined['gaussians']:,} Gaussians of {refined['dimensions']} dimensions for "
        f"{refined['senones']:,} senones on {refined['utterances']:,} utterances."
    )
    if refined["rare_senones"]:
        print(f"Senones with too few frames, which use their phone's Gaussian: {refined['rare_senones']:,}.")
    print(f"Model: {refined['model']}\nBefore you ship it, compare it with the base by `voxfit speech decode`.")
