"""Width cases for margin training."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import VOXFIT, WORK, Case, run
from tests.tools.recognition.refine.toy_variants import add_words, join_speakers
from tests.tools.recognition.toy_corpus import make_corpus, make_model
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.refine import refine
from voxfit_tools.recognition.sphinx_model import read_model

FOLDER = WORK / "toy-refine"
# Speakers, utterances for each, and words in each.
CORPORA = {
    "large": (20, 25, 12),
    "small": (4, 6, 4),
    "two thousand one-word files": (20, 100, 1),
    "minute-long files": (20, 18, 12),
    "5,000 words": (20, 25, 12),
}


def cases() -> Iterator[Case]:
    if not (FOLDER / "model").exists():
        shutil.rmtree(FOLDER, ignore_errors=True)
        truths = {name: make_corpus(FOLDER / name, (shape[0], 1), *shape[1:]) for name, shape in CORPORA.items()}
        add_words(FOLDER / "5,000 words", 5000)
        join_speakers(FOLDER / "minute-long files")
        make_model(FOLDER / "model", FOLDER / "large", truths["large"])
    for name in CORPORA:
        corpus = Corpus(FOLDER / name)
        frames = round(100 * sum(map(seconds, corpus.utterances("train"))))
        yield Case("speech refine", "command", name, frames, "frames", partial(_command, corpus))
        if name in ("large", "small"):
            yield Case("speech refine", "Python", name, frames, "frames", partial(_call, corpus))


def _command(corpus: Corpus) -> None:
    with tempfile.TemporaryDirectory() as out:
        run(*VOXFIT, "speech", "refine", corpus.folder, "--model", FOLDER / "model", "--out", out)


def _call(corpus: Corpus) -> None:
    with tempfile.TemporaryDirectory() as out:
        refine(corpus, read_model(FOLDER / "model"), Path(out))
