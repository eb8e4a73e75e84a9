"""`voxfit wer` beside jiwer, as whole processes on the same files: python -m benchmarks.wer"""

import argparse
import json
import random
import sys
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import VOXFIT, WORK, median, run

JIWER = """
import sys, jiwer
found = jiwer.process_words(*(open(path, encoding="utf-8").read().lower().splitlines() for path in sys.argv[1:]))
print(found.substitutions + found.deletions + found.insertions)
"""
VOCABULARY, ERROR_RATE = 20_000, 0.15


def transcripts(lines: int, words: int, alphabet: str = "abcdefghijklmnopqrstuvwxyz") -> tuple[Path, Path]:
    """Plain references with Zipf's word frequencies, and hypotheses with errors of all three kinds."""
    paths = tuple(WORK / f"wer-{lines}x{words}-{ord(alphabet[0])}.{kind}" for kind in ("ref", "hyp"))
    if not paths[1].exists():
        chance = random.Random(0)
        vocabulary = ["".join(chance.choices(alphabet, k=chance.randint(2, 8))) for _ in range(VOCABULARY)]
        weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

        def heard(word: str) -> list[str]:
            if chance.random() > ERROR_RATE:
                return [word]
            return chance.choice([[], [chance.choice(vocabulary)], [word, chance.choice(vocabulary)]])

        said = [chance.choices(vocabulary, cum_weights=weights, k=words) for _ in range(lines)]
        WORK.mkdir(parents=True, exist_ok=True)
        for path, side in zip(
            paths, (said, [[new for word in line for new in heard(word)] for line in said]), strict=True
        ):
            path.write_text("".join(" ".join(line) + "\n" for line in side), encoding="utf-8")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    run(*VOXFIT, "wer", *transcripts(10, 15))
    for lines, words in ((options.utterances, 15), (1, 10_000), (1, 90_000)):
        files = transcripts(lines, words)
        ours = median([run(*VOXFIT, "wer", *files, "--json") for _ in range(options.runs)])
        theirs = median([run(sys.executable, "-c", JIWER, *files) for _ in range(options.runs)])
        found = json.loads(ours.output)
        assert found["substitutions"] + found["deletions"] + found["insertions"] == int(theirs.output)
        print(f"{lines:,} lines of {words:,} words\n  voxfit {ours}\n  jiwer  {theirs}")
        print(
            f"  {theirs.seconds / ours.seconds:.2f}x by the clock, {theirs.cpu_seconds / ours.cpu_seconds:.2f}x by CPU"
        )


if __name__ == "__main__":
    main()
