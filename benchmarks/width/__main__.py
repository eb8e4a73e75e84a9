"""Prints a Markdown table. "Per unit" compares a case with its feature's first, which is the tuned one."""

import argparse
import importlib
import pkgutil
import re
import time
from collections.abc import Callable

from benchmarks import width
from benchmarks.measure import cpu_seconds

AREAS = [module.name for module in pkgutil.iter_modules(width.__path__) if module.name != "__main__"]
RUN_AGAIN_UNDER_SECONDS = 4
"""A short case may have compiled something, or met a cold cache."""


def timed(job: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    job()
    return clock() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; all by default")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, which a busy machine disturbs less")
    parser.add_argument("--matching", default="", help="run only the cases whose first three cells match this regex")
    arguments = parser.parse_args()
    clock = cpu_seconds if arguments.cpu else time.perf_counter
    print("| Feature | Interface | Input | Seconds | Per second | Time per unit |\n|---|---|---|---|---|---|")
    tuned: dict[str, float] = {}
    for area in arguments.areas or AREAS:
        for case in importlib.import_module(f"{width.__name__}.{area}").cases():
            if not re.search(arguments.matching, f"{case.feature} {case.interface} {case.input}"):
                continue
            seconds = timed(case.run, clock)
            if seconds < RUN_AGAIN_UNDER_SECONDS:
                seconds = min(seconds, timed(case.run, clock))
            rate = case.units / seconds
            cells = case.feature, case.interface, case.input, f"{seconds:.2f}", f"{rate:,.{rate < 10:d}f} {case.unit}"
            print(f"| {' | '.join(cells)} | {tuned.setdefault(case.feature, rate) / rate:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
