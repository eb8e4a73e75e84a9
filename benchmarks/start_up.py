"""Start-up times, against importing the two libraries that every such tool would load."""

import sys

from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, median, run

PROGRAMS = {
    "import numba, polars": [sys.executable, "-c", "import numba, polars"],
    "voxfit --help": [*VOXFIT, "--help"],
    "voxfit replay --help": [*VOXFIT, "replay", "--help"],
    "voxfit replay, 8,000 rows": [*VOXFIT, "replay", WORK / "queries-8000-8.tsv", "--out", WORK / "out"],
}

if __name__ == "__main__":
    logs.synthetic(8000)
    rounds = [[run(*program) for program in PROGRAMS.values()] for _ in range(11)]
    seconds = [median(usages).seconds for usages in zip(*rounds, strict=True)]
    for name, taken in zip(PROGRAMS, seconds, strict=True):
        print(f"{name}: {taken:.2f} s, {taken / seconds[0]:.2f}x")
