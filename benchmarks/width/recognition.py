"""Width cases for scoring, alignment, decoding and the experiment."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import voxfit
from benchmarks.measure import VOXFIT, Case, run
from benchmarks.toy_speech import GRAMMAR, SHAPES, make_corpora, speech_cases
from benchmarks.wer import transcripts

TRANSCRIPTS = {
    "large": (100_000, 15),
    "small": (130, 6),
    "Cyrillic": (100_000, 15, "абвгдежзиклмнопрстуфхцчшэюя"),
    "one-word lines": (500_000, 1),
    "an hour on each line": (30, 10_000),
}


def cases() -> Iterator[Case]:
    inputs = {name: transcripts(*shape) for name, shape in TRANSCRIPTS.items()}
    inputs["CSV tables"] = tuple(map(_as_table, inputs["large"]))
    for name, files in inputs.items():
        size = sum(file.stat().st_size for file in files)
        yield Case("wer", "command", name, size, "bytes", partial(run, *VOXFIT, "wer", *files))
        if name in ("large", "small"):
            yield Case("wer", "Python", name, size, "bytes", lambda files=files: voxfit.wer(*files).wer)
    make_corpora()
    shapes = [shape for shape in SHAPES if shape != "5,000 words"]
    yield from speech_cases("align", shapes, part="train")
    yield from speech_cases("decode", shapes, part="train")
    yield from speech_cases("decode", ["large", "small"], "streaming", part="train", streaming=True)
    yield from speech_cases("decode", ["large"], "with a grammar", part="train", lm=GRAMMAR)
    yield from speech_cases("experiment", ["large", "small"], criteria="bic", no_refine=True)


def _as_table(plain: Path) -> Path:
    table = plain.with_name(f"{plain.name}.csv")
    table.write_text("id,text\n" + "".join(f"u{at},{line}\n" for at, line in enumerate(plain.read_text().splitlines())))
    return table
