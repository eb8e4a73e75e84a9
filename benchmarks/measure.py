"""Timing of whole processes and of Python calls."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

VOXFIT = [sys.executable, "-m", "voxfit"]
WORK = Path(os.environ.get("BENCHMARK_DIR", Path(tempfile.gettempdir()) / "voxfit-benchmarks"))
"""Generated inputs stay here between runs."""

# pip compiles the peers' Python when it installs them. A checkout has to do that itself, and may be told not to.
for source in ("models", "streams", "tools"):
    compileall.compile_dir(Path(__file__).parents[1] / source, quiet=1)


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU-s, {self.peak_mb:,.0f} MB"


@dataclass(frozen=True)
class Case:
    """One line of `benchmarks.width`: a job, and how much work it is. A feature's first case is its tuned one."""

    feature: str
    interface: str
    input: str
    units: float
    unit: str
    run: Callable[[], object]


def run(*command: object, **options: object) -> Usage:
    """Run a process to its end. CPU time includes the children it waited for; the peak is the largest process's."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True, **options) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Usage(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output)


def cpu_seconds() -> float:
    """Of this process and the children that it has waited for."""
    used = os.times()
    return time.process_time() + used.children_user + used.children_system


def median(usages: Sequence[Usage]) -> Usage:
    return sorted(usages, key=lambda usage: usage.seconds)[len(usages) // 2]
