"""Word errors of `speech refine`, on held-out training speakers or, with --test, on the test part.

    python -m benchmarks.refine_wer path/to/an4 path/to/model --budget 1624 --recipes '{"passes": 0}' '{}'

Each recipe is a JSON object of changes to the default. The speakers are dealt into five folds.
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.measure import WORK
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import decode, references
from voxfit_tools.recognition.refine import refine_aligned
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.word_errors import word_errors

FOLDS = 5


def held_out(utterances: list[Utterance], fold: int) -> tuple[list[Utterance], list[Utterance]]:
    speakers = sorted({utterance.speaker for utterance in utterances})
    held = set(random.Random(0).sample(speakers, len(speakers))[fold::FOLDS])
    return [u for u in utterances if u.speaker not in held], [u for u in utterances if u.speaker in held]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path, nargs="?", help="en-us if left out")
    parser.add_argument("--budget", type=int)
    parser.add_argument("--recipes", type=json.loads, nargs="+", default=[{}])
    parser.add_argument("--folds", type=int, nargs="+", default=range(FOLDS))
    parser.add_argument("--test", type=int, nargs="+", metavar="SEED", help="train on every speaker, with these seeds")
    arguments = parser.parse_args()
    corpus, base = Corpus(arguments.corpus), read_model(arguments.model)
    utterances, dictionary = corpus.utterances("train"), corpus.dictionary(base)
    alignment = align(utterances, base, dictionary, raw=True)
    if arguments.test:
        trials = [(utterances, corpus.utterances("test"), seed) for seed in arguments.test]
    else:
        trials = [(*held_out(utterances, fold), 0) for fold in arguments.folds]
    for changes in arguments.recipes:
        errors, words, sizes = [], 0, []
        for taught, judged, seed in trials:
            options = {"budget": arguments.budget, "seed": seed, "recipe": Recipe(**changes)}
            refined = refine_aligned(alignment.archive(taught), corpus, base, WORK / "refine/trial", **options)
            heard = decode(judged, read_model(refined.folder), dictionary, corpus.language_model()).hypotheses
            score = word_errors(references(judged, base), heard)
            errors.append(score.errors)
            sizes.append(refined.gaussians)
            words += score.words
        wer = sum(errors) / words
        print(f"{changes}: WER {wer:.2%}, errors {errors} in {words:,} words, Gaussians {sizes}", flush=True)


if __name__ == "__main__":
    main()
