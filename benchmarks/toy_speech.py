"""Synthetic corpora of several shapes, and the `speech` jobs on them as cases of `benchmarks.width`."""

import shutil
import tempfile
from functools import partial

import soundfile
import soxr

import voxfit
from benchmarks.measure import VOXFIT, WORK, Case, run
from tests.tools.recognition.refine.toy_variants import add_words, join_speakers
from tests.tools.recognition.toy_corpus import RATE, WORDS, make_corpus, make_model
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpus import Corpus

FOLDER = WORK / "toy-corpora"
MODEL = FOLDER / "model"
GRAMMAR = FOLDER / "words.gram"
# Speakers, utterances for each, and words in each.
SHAPES = {
    "large": (20, 25, 12),
    "small": (4, 6, 4),
    "one-word files": (20, 100, 1),
    "minute-long files": (20, 18, 12),
    "44.1 kHz stereo FLAC": (20, 25, 12),
    "5,000 words": (20, 25, 12),
    "metadata.csv": (20, 25, 12),
}


def make_corpora() -> None:
    if MODEL.exists():
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    truths = {name: make_corpus(FOLDER / name, (shape[0], 1), *shape[1:]) for name, shape in SHAPES.items()}
    add_words(FOLDER / "5,000 words", 5000)
    join_speakers(FOLDER / "minute-long files")
    for path in list((FOLDER / "44.1 kHz stereo FLAC").rglob("*.wav")):
        samples = soxr.resample(soundfile.read(path)[0], RATE, 44100)
        soundfile.write(path.with_suffix(".flac"), samples[:, None].repeat(2, axis=1), 44100)
        path.unlink()
    listed = FOLDER / "metadata.csv"
    rows = [f"{each.audio},{' '.join(each.words).title()}.\n" for each in Corpus(listed).utterances("train")]
    (listed / "metadata.csv").write_text("".join(["file_name,transcription\n", *rows]))
    for path in listed.glob("etc/*.fileids"):
        path.unlink()
    GRAMMAR.write_text(f"#JSGF V1.0; grammar g; public <s> = ({' | '.join(WORDS)})+;")
    make_model(MODEL, FOLDER / "large", truths["large"])


def speech_cases(job: str, shapes: list[str], variant: str = "", **options: object) -> list[Case]:
    """The job on each corpus's training part by command, and on the large and the small one from Python too."""
    cases = []
    for shape in shapes:
        frames = round(100 * sum(map(seconds, Corpus(FOLDER / shape).utterances("train"))))
        for interface in ("command", "Python") if shape in ("large", "small") else ("command",):
            work = partial(_run, job, shape, interface, options)
            cases.append(Case(f"speech {job}", interface, f"{shape} {variant}".strip(), frames, "frames", work))
    return cases


def _run(job: str, shape: str, interface: str, options: dict[str, object]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = options | {"model": MODEL, "out": f"{folder}/out"}
        if interface == "Python":
            getattr(voxfit.speech, job)(FOLDER / shape, **options)
        else:
            flags = [f"--{name.replace('_', '-')}={value}".removesuffix("=True") for name, value in options.items()]
            run(*VOXFIT, "speech", job, FOLDER / shape, *flags)
