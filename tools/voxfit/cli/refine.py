"""voxfit speech refine: train a model for the margin between the right sentence and the wrong ones."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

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
    from voxfit_tools.recognition.corpus import Corpus
    from voxfit_tools.recognition.refine import refine
    from voxfit_tools.recognition.sphinx_model import read_model

    source, base = Corpus(corpus, dictionary, language_model), read_model(model)
    with progress_display() as progress:
        refined = refine(source, base, out, budget=budget, seed=seed, jobs=jobs, progress=progress)
    if as_json:
        figures = asdict(refined)
        print_json({"model": str(figures.pop("folder")), **figures})
        return
    print(
        f"Trained {refined.gaussians:,} Gaussians of {refined.dimensions} dimensions for {refined.senones:,} senones "
        f"on {refined.utterances:,} utterances."
    )
    if refined.rare_senones:
        print(f"Senones with too few frames, which use their phone's Gaussian: {refined.rare_senones:,}.")
    print(f"Model: {refined.folder}\nBefore you ship it, compare it with the base by `voxfit speech decode`.")
