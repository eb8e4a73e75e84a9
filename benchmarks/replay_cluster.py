"""A job on a Dask cluster of three worker processes, against the same job in one process."""

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
from distributed import Client

from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, run

WORKERS = 3


def peak_mb(process: psutil.Process) -> float:
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=500_000_000)
    parser.add_argument("--form", choices=["parquet", "tsv"], default="parquet")
    parser.add_argument("--job", default="replay --normalizer strict")
    options = parser.parse_args()
    job, small = [*VOXFIT, *options.job.split(), "--json", "--out", WORK / "cluster-out"], logs.synthetic(2_000_000)
    log = logs.by_day(options.queries, options.form)
    run(*job, small)
    here = run(*job, log)
    print(f"one process: {here}", flush=True)

    (found := WORK / "scheduler.json").unlink(missing_ok=True)
    dask, common = [sys.executable, "-m", "dask"], ["--scheduler-file", found, "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *common, "--nthreads", 1, "--memory-limit", "1.8GB", "--no-nanny", "--local-directory", WORK]
    with ExitStack() as stack:
        processes, output = [], stack.enter_context((WORK / "cluster.log").open("w"))
        for arguments in (["scheduler", *common, "--port", 0], *[worker] * WORKERS):
            started = stack.enter_context(subprocess.Popen([*dask, *map(str, arguments)], stderr=output))
            stack.callback(started.terminate)
            processes.append(psutil.Process(started.pid))
        with Client(scheduler_file=found) as client:
            client.wait_for_workers(WORKERS)
            address = client.scheduler.address
        before = cpu_seconds(processes)
        there = run(*job, log, "--scheduler", address)
        time.sleep(1)
        used = there.cpu_seconds + cpu_seconds(processes) - before
        print(f"cluster: {there.seconds:.1f} s, {used:.1f} CPU-s in all, {used / here.cpu_seconds:.2f}x one process's")
        print(f"  command: {there}")
        for name, process in zip(["scheduler", *["worker"] * WORKERS], processes, strict=True):
            print(f"  {name}: {cpu_seconds([process]):.1f} CPU-s, {peak_mb(process):,.0f} MB")
    ours, theirs = (json.loads(usage.output) | {"changes": None} for usage in (here, there))
    assert ours == theirs


if __name__ == "__main__":
    main()
