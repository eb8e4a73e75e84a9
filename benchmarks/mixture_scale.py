"""`gmm train` at the scale of a real recogniser, and at ten times that. The larger archive takes 4.8 GB of disk.

python -m benchmarks.mixture_scale [--frames 3000000 30000000] [--senones 2165]
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor

from benchmarks.measure import VOXFIT, WORK, run
from benchmarks.mixture_data import archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[3_000_000, 30_000_000])
    parser.add_argument("--senones", type=int, default=2165)
    arguments, options = parser.parse_known_args()
    command = [*VOXFIT, "gmm", "train", "--json", "--out", WORK / "scale-model.npz", *options]
    run(*command, archive(20_000, 1))
    for frames in arguments.frames:
        with ProcessPoolExecutor(1) as pool:  # A child's peak memory starts from its parent's.
            path = pool.submit(archive, frames, arguments.senones).result()
        usage, megabytes = run(*command, path), path.stat().st_size / 2**20
        print(f"{frames:,} frames, {arguments.senones:,} senones, {megabytes:,.0f} MB: {usage}")
        print(
            f"  {usage.seconds / frames * 1e6:.2f} s per million frames, "
            f"{usage.cpu_seconds / usage.seconds:.2f} cores busy, "
            f"{usage.peak_mb - megabytes:,.0f} MB over the archive, {json.loads(usage.output)['gaussians']:,} Gaussians"
        )


if __name__ == "__main__":
    main()
