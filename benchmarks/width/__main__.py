"""Prints a Markdown table. "Per unit" compares a case with its feature's first, which is the tuned one."""

import argparse
import importlib
import pkgutil
import time
from collections.abc import Callable

from benchmarks import width

AREAS = [module.name for module in pkgutil.iter_modules(width.__path__) if module.name != "__main__"]
RUN_AGAIN_UNDER_SECONDS = 4
"""A short case may have compiled something, or met a cold cache."""


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; all by default")
    print("| Feature | Interface | Input | Seconds | Per second | Time per unit |\n|---|---|---|---|---|---|")
    tuned: dict[str, float] = {}
    for area in parser.parse_args().areas or AREAS:
        for case in importlib.import_module(f"{width.__name__}.{area}").cases():
            seconds = timed(case.run)
            if seconds < RUN_AGAIN_UNDER_SECONDS:
                seconds = min(seconds, timed(case.run))
            rate = case.units / seconds
            cells = case.feature, case.interface, case.input, f"{seconds:.2f}", f"{rate:,.{rate < 10:d}f} {case.unit}"
            print(f"| {' | '.join(cells)} | {tuned.setdefault(case.feature, rate) / rate:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
