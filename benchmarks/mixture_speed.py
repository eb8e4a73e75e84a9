"""Mixture training against scikit-learn and Kaldi, as whole processes. Kaldi's programs must be on PATH.

python -m benchmarks.mixture_speed TRAIN.npz TEST.npz
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.measure import VOXFIT, WORK, Usage, median, run
from benchmarks.mixture_data import as_kaldi
from voxfit_models.mixture.likelihood import frame_log_likelihoods
from voxfit_models.mixture.model import MixtureModel
from voxfit_tools.frames.kaldi.model import read_mixture
from voxfit_tools.frames.kaldi.stream import open_kaldi
from voxfit_tools.frames.npz import load_archive, load_model, save_model

FOLDER = WORK / "mixtures"
# A pinned BLAS kernel would slow the peers down.
PEERS = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
OUR_PASS = """
import sys
from pathlib import Path
import numpy as np
from voxfit_models.mixture.statistics import Scorer
from voxfit_tools.frames.kaldi.stream import open_kaldi
from voxfit_tools.frames.npz import load_model

model, total = load_model(sys.argv[1]), 0
for path in sys.argv[2:]:
    with open_kaldi(Path(path)) as stream:
        frames = np.concatenate([stream.floats() for _ in stream.utterances()])
    total += Scorer(model).accumulate(frames, np.zeros(len(frames), np.int32)).log_likelihood / len(frames)
print(total / len(sys.argv[2:]))
"""


def against_scikit_learn(train: Path, repeats: int) -> Usage:
    command = [*VOXFIT, "gmm", "train", train, "--out", FOLDER / "bic.npz"]
    run(*command)
    ours = median([run(*command) for _ in range(repeats)])
    theirs = run(sys.executable, "-m", "benchmarks.peers.mixture_sklearn", train, FOLDER / "sklearn.npz", env=PEERS)
    print(f"BIC, voxfit: {ours}\nBIC, scikit-learn: {theirs.seconds:.2f} s")
    print(f"  {theirs.seconds / ours.seconds:.1f} times as fast (target 25)")
    archive, models = load_archive(train), [load_model(FOLDER / name) for name in ("bic.npz", "sklearn.npz")]
    senones = models[1].senones
    kept, counts = np.isin(archive.senones, senones), np.bincount(archive.senones)[senones]
    for name, model in zip(("voxfit", "scikit-learn"), models, strict=True):
        sizes = model.components[model.places(senones)]
        penalty = ((2 * archive.dimensions + 1) * sizes * np.log(counts)).sum()
        total = penalty - 2 * frame_log_likelihoods(model, archive.frames[kept], archive.senones[kept]).sum()
        print(f"  total BIC, {name}: {total:,.0f} with {sizes.sum():,} Gaussians (lower is better)")
    return ours


def all_criteria(train: Path, test: Path, bic: Usage, repeats: int) -> None:
    errors = FOLDER / "errors.csv"
    errors.write_text("senone,false_negatives,false_positives\n" + "".join(f"{s},50,50\n" for s in range(100)))
    command = [*VOXFIT, "gmm", "compare", train, "--test", test, "--errors", errors]
    most = [*command, "--criteria", "none,fixed,aic,aicc,bic,cv,mbic"]
    run(*most)
    usage = median([run(*most) for _ in range(repeats)])
    print(f"All criteria but dp: {usage}")
    print(
        f"  {usage.seconds / bic.seconds:.1f} times BIC's time, "
        f"{usage.cpu_seconds / bic.cpu_seconds:.1f} times its CPU (at most 7)"
    )
    print(f"All criteria: {run(*command)}")


def against_kaldi(train: Path, copies: int) -> None:
    """Both read the same .ark, `copies` times over, and accumulate the same 32 Gaussians' statistics."""
    features, _ = as_kaldi(train, FOLDER)
    ours, theirs = FOLDER / "global.npz", FOLDER / "global.dubm"
    run(
        "gmm-global-init-from-feats",
        "--num-gauss=32",
        "--num-iters=4",
        "--num-frames=20000",
        "--binary=false",
        f"ark:{features}",
        theirs,
        stderr=subprocess.DEVNULL,
    )
    with open_kaldi(theirs) as stream:
        save_model(MixtureModel.from_mixtures({0: read_mixture(stream)}), ours)
    one_thread = PEERS | {"OPENBLAS_NUM_THREADS": "1"}
    run(sys.executable, "-c", OUR_PASS, ours, features)
    frames = copies * len(load_archive(train))
    repeated = FOLDER / "repeated.ark"
    repeated.write_bytes(features.read_bytes() * copies)
    we = run(sys.executable, "-c", OUR_PASS, ours, *[features] * copies, env=one_thread)
    they = run(
        "gmm-global-acc-stats",
        theirs,
        f"ark:{repeated}",
        FOLDER / "global.acc",
        env=one_thread,
        stderr=subprocess.STDOUT,
    )
    repeated.unlink()
    their_likelihood = re.findall(r"Overall likelihood per frame = (\S+)", they.output)[0]
    print(f"An EM pass over {frames:,} frames with 32 Gaussians, start-up and reading included")
    for name, usage, likelihood in (("voxfit", we, we.output), ("Kaldi", they, their_likelihood)):
        print(
            f"  {name}: {usage.cpu_seconds:.2f} CPU-s, "
            f"{frames / usage.cpu_seconds:,.0f} frames per CPU-s, likelihood {float(likelihood):.3f}"
        )
    print(f"  {they.cpu_seconds / we.cpu_seconds:.1f} times as fast (target 2)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--copies", type=int, default=12, help="of the training frames, for the EM pass")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    bic = against_scikit_learn(arguments.train, arguments.repeats)
    all_criteria(arguments.train, arguments.test, bic, arguments.repeats)
    against_kaldi(arguments.train, arguments.copies)


if __name__ == "__main__":
    main()
