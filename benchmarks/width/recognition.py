"""Width cases for scoring, alignment, decoding and the experiment."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import soundfile
import soxr

import voxfit
from benchmarks.measure import VOXFIT, WORK, Case, run
from benchmarks.wer import transcripts
from tests.tools.recognition.toy_corpus import RATE, make_corpus, make_model
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import decode
from voxfit_tools.recognition.experiment.run import run_experiment
from voxfit_tools.recognition.experiment.trainer import Plan
from voxfit_tools.recognition.sphinx_model import read_model

FOLDER = WORK / "toy-speech"
TRANSCRIPTS = {
    "large": (100_000, 15),
    "small": (130, 6),
    "Cyrillic": (100_000, 15, "абвгдежзиклмнопрстуфхцчшэюя"),
    "one-word lines": (500_000, 1),
    "an hour on each line": (30, 10_000),
}
# Speakers, utterances for each, and words in each.
CORPORA = {
    "large": (20, 25, 12),
    "small": (4, 6, 4),
    "a thousand one-word files": (20, 50, 1),
    "minute-long files": (4, 6, 220),
    "44.1 kHz stereo FLAC": (20, 25, 12),
}


def cases() -> Iterator[Case]:
    for name, shape in TRANSCRIPTS.items():
        files = transcripts(*shape)
        size = sum(file.stat().st_size for file in files)
        yield Case("wer", "command", name, size, "bytes", partial(run, *VOXFIT, "wer", *files))
        yield Case("wer", "Python", name, size, "bytes", lambda files=files: voxfit.wer(*files).wer)
    _make_corpora()
    model = read_model(FOLDER / "model")
    for name in CORPORA:
        corpus = Corpus(FOLDER / name)
        utterances, dictionary = corpus.utterances("train"), corpus.dictionary(model)
        frames = round(100 * sum(map(seconds, utterances)))
        calls = {
            "align": partial(align, utterances, model, dictionary),
            "decode": partial(decode, utterances, model, dictionary, corpus.language_model()),
        }
        for command, call in calls.items():
            line = partial(_speech, command, corpus, "--part", "train")
            yield Case(f"speech {command}", "command", name, frames, "frames", line)
            if name in ("large", "small"):
                yield Case(f"speech {command}", "Python", name, frames, "frames", call)
        if name in ("large", "small"):
            line = partial(_speech, "experiment", corpus, "--criteria", "bic", "--no-refine")
            yield Case("speech experiment", "command", name, frames, "frames", line)
            if name == "small":
                yield Case("speech experiment", "Python", name, frames, "frames", partial(_experiment, corpus))


def _speech(command: str, corpus: Corpus, *options: str) -> None:
    with tempfile.TemporaryDirectory() as out:
        run(*VOXFIT, "speech", command, corpus.folder, "--model", FOLDER / "model", "--out", f"{out}/out", *options)


def _experiment(corpus: Corpus) -> None:
    with tempfile.TemporaryDirectory() as out:
        run_experiment(corpus, read_model(FOLDER / "model"), Path(out), Plan(["bic"], refine=False))


def _make_corpora() -> None:
    if (FOLDER / "model").exists():
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    truths = {name: make_corpus(FOLDER / name, (shape[0], 1), *shape[1:]) for name, shape in CORPORA.items()}
    for path in list((FOLDER / "44.1 kHz stereo FLAC").rglob("*.wav")):
        samples = soxr.resample(soundfile.read(path)[0], RATE, 44100)
        soundfile.write(path.with_suffix(".flac"), samples[:, None].repeat(2, axis=1), 44100)
        path.unlink()
    make_model(FOLDER / "model", FOLDER / "large", truths["large"])
