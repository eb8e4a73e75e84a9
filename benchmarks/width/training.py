"""Width cases for `speech refine` and `speech train`."""

from collections.abc import Iterator

from benchmarks.measure import Case
from benchmarks.toy_speech import GRAMMAR, SHAPES, make_corpora, speech_cases


def cases() -> Iterator[Case]:
    make_corpora()
    yield from speech_cases("refine", ["large", "small", "one-word files", "minute-long files", "5,000 words"])
    yield from speech_cases("train", [*SHAPES], max_bytes="50kB")
    yield from speech_cases(
        "train", ["large"], "at 8 kHz, with a grammar", max_bytes="50kB", sample_rate=8000, lm=GRAMMAR
    )
