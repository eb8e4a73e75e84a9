"""`speech train`: its CPU time and memory, and the test part's word errors, beside other models.

    python -m benchmarks.train_wer path/to/an4 --max-bytes 546kB --seeds 0 1 2 --sphinxtrain
    python -m benchmarks.train_wer path/to/speechocean --beside path/to/model

Every model is decoded with PocketSphinx's default settings. --sphinxtrain times that peer in the same run.
"""

import argparse
import resource
from pathlib import Path

import voxfit
from benchmarks.measure import WORK, cpu_seconds
from benchmarks.peers.train_sphinxtrain import sphinxtrain


def train(corpus: Path, out: Path, max_bytes: str, seed: int) -> None:
    start, stages = cpu_seconds(), {}

    def note(stage: str, done: int, total: int | None) -> None:
        stages.setdefault(stage, cpu_seconds() - start)

    found = voxfit.speech.train(corpus, out=out, max_bytes=max_bytes, seed=seed, progress=note)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(
        f"seed {seed}: {found['bytes']:,} bytes, held-out WER {found['held_out_wer']:.2%}; "
        f"{stages['Widening the margin']:.1f} CPU-s to the margin, {cpu_seconds() - start:.1f} in all, {peak:.0f} MB",
        flush=True,
    )


def decode(corpus: Path, model: Path, streaming: bool = False) -> None:
    way = "streaming" if streaming else "whole"
    out = WORK / f"train/{model.name}.{way}.trn"
    found = voxfit.speech.decode(corpus, model=model, settings="pocketsphinx", streaming=streaming, out=out)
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
    bundles = {seed: WORK / f"train/{corpus.name}-{seed}" for seed in arguments.seeds}
    for seed, bundle in bundles.items():
        train(corpus, bundle, arguments.max_bytes, seed)
        decode(corpus, bundle)
    if arguments.sphinxtrain:
        print(f"SphinxTrain: {sphinxtrain(corpus, WORK / 'train/sphinxtrain')[0]}", flush=True)
    decode(corpus, bundles[arguments.seeds[0]], streaming=True)
    for model in arguments.beside:
        decode(corpus, model)


if __name__ == "__main__":
    main()
