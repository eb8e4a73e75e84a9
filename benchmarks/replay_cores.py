"""How replay scales: one core against two, and what must run alone when 16 threads are asked for. Needs perf."""

import argparse
import json
import os
import re
import sys
import time
from collections import Counter
from functools import partial

from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, median, run

THREADS, PREDICTED_CORES = 16, 32


def timed_by_stage(arguments: list[str]) -> None:
    """Run the command in this process, and print the CPU time of the stages that only one thread works in."""
    from voxfit.cli import main
    from voxfit_streams.crews.crew import Crew

    alone, plain_run, stage, mark, busy = Counter(), Crew.run, "start-up", 0.0, 0

    def run_and_note(crew, step, *columns):
        nonlocal stage, mark, busy
        if len(columns[0]) == 1:
            return plain_run(crew, step, *columns)
        if not busy:
            alone[stage] += time.process_time() - mark
        busy += 1
        try:
            return plain_run(crew, step, *columns)
        finally:
            busy, stage, mark = busy - 1, "between steps", time.process_time()

    Crew.run, sys.argv[1:] = run_and_note, arguments
    main.run()
    alone["scoring's end and the files"] = time.process_time() - mark
    print(json.dumps([alone, time.process_time()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=100_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    job = ["replay", str(logs.synthetic(options.queries)), "--normalizer", "strict", "--out", str(WORK / "out")]
    run(*VOXFIT, *job)
    cores = sorted(os.sched_getaffinity(0))
    rounds = [
        [run(*VOXFIT, *job, preexec_fn=partial(os.sched_setaffinity, 0, cores[:count])) for count in (1, 2)]
        for _ in range(options.repeats)
    ]
    one, two = map(median, zip(*rounds, strict=True))
    print(f"one core: {one}\ntwo cores: {two}; {one.seconds / two.seconds:.2f}x")

    program = f"from benchmarks.replay_cores import *; timed_by_stage({[*job, '--jobs', str(THREADS)]})"
    many = run("perf", "record", "-q", "-o", WORK / "perf.data", sys.executable, "-c", program)
    stages, total = json.loads(many.output.splitlines()[-1])
    print(f"{THREADS} threads: {total:.2f} CPU-s, {many.peak_mb:,.0f} MB")
    for stage, seconds in stages.items():
        print(f"  {stage}: {seconds:.2f} CPU-s, {seconds / total:.1%}")
    # Python's own code needs the GIL wherever it runs. The serial stages are nearly all such code, and count once.
    profile = run("perf", "report", "-q", "-i", WORK / "perf.data", "--stdio", "--sort", "dso").output
    python = total * sum(float(share) for share in re.findall(r"([\d.]+)%\s+(?:lib)?python", profile)) / 100
    print(f"  the interpreter, in all stages: {python:.2f} CPU-s, {python / total:.1%}")
    serial = max(python, sum(stages.values()))
    print(
        f"predicted on {PREDICTED_CORES} cores: {one.cpu_seconds / (serial + (total - serial) / PREDICTED_CORES):.1f}x"
    )


if __name__ == "__main__":
    main()
