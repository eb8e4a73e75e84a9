"""build, pronounce and transcribe through the command and Python."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import soundfile

import voxfit
from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, Case, run
from tests.tools.recognition.toy_corpus import make_corpus
from voxfit_streams.words.word_lists import read_word_list

QUERIES, WORDS = 4_000_000, 30_000


def cases() -> Iterator[Case]:
    yield from _building()
    yield from _pronouncing()
    yield from _transcribing()


def _building() -> Iterator[Case]:
    catalogue = logs.made("catalogue.txt", _write_catalogue, logs.synthetic(QUERIES))
    inputs = {
        f"{QUERIES:,} queries": (QUERIES, {}),
        "8,000 queries": (8000, {}),
        "--order 5": (QUERIES, {"order": 5}),
        "--words 5000": (QUERIES, {"words": 5000}),
        "--text of 100,000 lines": (QUERIES, {"text": catalogue}),
    }
    for number, (name, (queries, keywords)) in enumerate(inputs.items()):
        log, keywords = logs.synthetic(queries), keywords | {"out": WORK / f"width-bundle-{number}"}
        case = partial(Case, "build", input=name, units=queries, unit="queries")
        flags = [part for option, value in keywords.items() for part in (f"--{option}", value)]
        yield case("command", run=partial(run, *VOXFIT, "build", log, *flags))
        if number < 2:
            yield case("Python", run=partial(voxfit.build, log, **keywords))


def _pronouncing() -> Iterator[Case]:
    known = [word for word in read_word_list("en-us") if word.isalpha()]
    unknown = [word[::-1] for word in known[:: len(known) // WORDS]][:WORDS]
    inputs = {
        f"{WORDS:,} new words": unknown,
        "one new word": ["skyrim"],
        "words with digits": [f"{word}{number}" for number, word in enumerate(unknown)],
    }
    for number, (name, words) in enumerate(inputs.items()):
        file = logs.made(f"width-words-{number}.txt", Path.write_text, "\n".join(words))
        case = partial(Case, "pronounce", input=name, units=len(words), unit="words")
        yield case("command", run=partial(run, *VOXFIT, "pronounce", file))
        yield case("Python", run=partial(voxfit.pronounce, words))


def _transcribing() -> Iterator[Case]:
    corpus = logs.made("width-corpus", make_corpus, (10, 3), 15, 8)
    bundle, files = logs.made("width-trained", _write_bundle, corpus), sorted(corpus.rglob("*.wav"))
    for name, some in {f"{len(files)} files": files, "one file": files[:1]}.items():
        frames = round(100 * sum(soundfile.info(file).duration for file in some))
        case = partial(Case, "transcribe", input=name, units=frames, unit="frames")
        yield case("command", run=partial(run, *VOXFIT, "transcribe", *some, "--bundle", bundle))
        yield case("Python", run=partial(voxfit.transcribe, some, bundle=bundle))


def _write_catalogue(path: Path, log: Path) -> None:
    path.write_text("\n".join(logs.scan(log).head(100_000).collect()["query"]), "utf-8")


def _write_bundle(path: Path, corpus: Path) -> None:
    voxfit.speech.train(corpus, out=path)
