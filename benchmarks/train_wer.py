"""`speech train`: its CPU time and memory, and the test part's word errors, beside other models.

    python -m benchmarks.train_wer path/to/an4 --max-bytes 546kB --seeds 0 1 2 --beside path/to/model
    python -m benchmarks.train_wer path/to/an4 --max-bytes 546kB --sphinxtrain

Every model is decoded with PocketSphinx's default settings. --sphinxtrain trains that peer in the same run, which
needs a corpus in its layout.
"""

import argparse
import os
import resource
from pathlib import Path

import voxfit
from benchmarks.measure import WORK
from benchmarks.refine_sphinxtrain import sphinxtrain


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def train(corpus: Path, out: Path, max_bytes: str, seed: int) -> None:
    start, stages = cpu_seconds(), {}

    def note(stage: str, done: int, total: int | None) -> None:
        stages.setdefault(stage, cpu_seconds() - start)

    found = voxfit.speech.train(corpus, out=out, max_bytes=max_bytes, seed=seed, progress=note)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"seed {seed}: {found['bytes']:,} bytes, held-out WER {found['held_out_wer']:.2%}; "
        f"{stages['Widening the margin']:.0f} CPU-s up to the margin, {cpu_seconds() - start:.0f} in all, {peak:.0f} MB"
    )


def decode(corpus: Path, model: Path) -> None:
    for streaming in (False, True):
        found = voxfit.speech.decode(corpus, model=model, settings="pocketsphinx", streaming=streaming)
        way = "streaming" if streaming else "whole"
        print(f"{model.name}, {way}: test WER {found.wer:.2%} in {found['cpu_seconds']:.1f} CPU-s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--max-bytes", default="1MB")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--beside", type=Path, nargs="+", default=[], metavar="MODEL")
    parser.add_argument("--sphinxtrain", action="store_true")
    arguments = parser.parse_args()
    corpus = arguments.corpus.absolute()
    for seed in arguments.seeds:
        out = WORK / f"train/{corpus.name}-{seed}"
        train(corpus, out, arguments.max_bytes, seed)
        decode(corpus, out)
    if arguments.sphinxtrain:
        usage, model = sphinxtrain(corpus, WORK / "train/sphinxtrain")
        print(f"SphinxTrain: {usage}")
        decode(corpus, model)
    for model in arguments.beside:
        decode(corpus, model)


if __name__ == "__main__":
    main()
