"""`speech train`: its CPU time and memory, and the test part's word errors, beside other models.

    python -m benchmarks.train_wer path/to/an4 --max-bytes 546kB --seeds 0 1 2 --sphinxtrain
    python -m benchmarks.train_wer path/to/speechocean --beside path/to/model

Every model is decoded with PocketSphinx's default settings. --sphinxtrain times that peer in the same run.
"""

import argparse
import resource
import shutil
from pathlib import Path

import voxfit
from benchmarks.measure import WORK, cpu_seconds
from benchmarks.peers.train_sphinxtrain import sphinxtrain
from voxfit_tools.recognition.corpus import Corpus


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


def repeated(corpus: Path, copies: int) -> Path:
    """A corpus with each training utterance so many times, by the same speakers."""
    source, folder = Corpus(corpus), WORK / f"train/{corpus.name}-x{copies}"
    (folder / "train").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source.dictionary_path(), folder / "words.dic")
    shutil.copyfile(source.language_model(), folder / "words.lm")
    named = {f"{copy}-{each.id}": each for copy in range(copies) for each in source.utterances("train")}
    files = {
        "wav.scp": [f"{name} {each.audio}\n" for name, each in named.items()],
        "text": [f"{name} {' '.join(each.words)}\n" for name, each in named.items()],
        "utt2spk": [f"{name} {each.speaker}\n" for name, each in named.items()],
    }
    for name, lines in files.items():
        (folder / "train" / name).write_text("".join(lines))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--max-bytes", default="1MB")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--beside", type=Path, nargs="+", default=[], metavar="MODEL")
    parser.add_argument("--sphinxtrain", action="store_true")
    parser.add_argument("--copies", type=int, help="only train, on so many copies of a corpus without segments")
    arguments = parser.parse_args()
    corpus = arguments.corpus.absolute()
    if arguments.copies:
        train(repeated(corpus, arguments.copies), WORK / "train/repeated", arguments.max_bytes, arguments.seeds[0])
        return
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
