"""Mixtures through the command and Python, on shapes that they were not tuned for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import voxfit
from benchmarks.measure import VOXFIT, WORK, Case, run
from benchmarks.mixture_data import archive, as_kaldi
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.estimator import SelfSizingGaussianMixture
from voxfit_tools.frames.npz import load_archive, save_archive

FRAMES, SENONES, SMALL = 600_000, 430, 20_000
FOLDER = WORK / "width-mixtures"


def gmm(*arguments: object) -> partial:
    return partial(run, *VOXFIT, "gmm", *arguments)


def small_files(source: Path, count: int) -> list[Path]:
    whole, step = load_archive(source), FRAMES // count
    paths = [FOLDER / "parts" / f"{number}.npz" for number in range(count)]
    for number, path in enumerate(paths):
        if not path.exists():
            rows = slice(number * step, (number + 1) * step)
            save_archive(FrameArchive(whole.frames[rows], whole.senones[rows]), path)
    return paths


def cases() -> Iterator[Case]:
    usual, small, huge = archive(FRAMES, SENONES), archive(SMALL, 15), archive(FRAMES, 1)
    features, labels = as_kaldi(usual, FOLDER)
    fit = partial(gmm, "train", "--out", FOLDER / "model.npz")
    fit(small)()
    inputs = {
        "600,000 frames of 39 dimensions": (FRAMES, [usual]),
        "20,000 frames": (SMALL, [small]),
        "13 dimensions": (FRAMES, [archive(FRAMES, SENONES, 13)]),
        "120 dimensions": (FRAMES, [archive(FRAMES, SENONES, 120)]),
        "one huge senone": (FRAMES, [huge]),
        "10,000 tiny senones": (FRAMES, [archive(FRAMES, 10_000)]),
        "a thousand files": (FRAMES, small_files(usual, 1000)),
        "Kaldi features": (FRAMES, [features, "--labels", labels]),
        "with a budget": (FRAMES, [usual, "--budget", 1500]),
    }
    for name, (frames, arguments) in inputs.items():
        yield Case("gmm train", "command", name, frames, "frames", fit(*arguments))
    for frames, path in ((FRAMES, usual), (SMALL, small)):
        loaded = load_archive(path)
        yield Case("gmm train", "Python", f"{frames:,} frames", frames, "frames", partial(voxfit.gmm.train, loaded))
    one_senone = load_archive(huge).frames
    for frames in (FRAMES // 4, SMALL):
        estimate = partial(SelfSizingGaussianMixture(random_state=0).fit, one_senone[:frames])
        yield Case("gmm train", "scikit-learn", f"{frames:,} frames", frames, "frames", estimate)

    most = ["--test", small, "--criteria", "none,fixed,aic,aicc,bic,cv", "--out", FOLDER / "compared"]
    for frames, path in ((FRAMES // 4, archive(FRAMES // 4, SENONES // 4)), (SMALL, small)):
        yield Case("gmm compare", "command", f"{frames:,} frames", frames, "frames", gmm("compare", path, *most))
        call = partial(voxfit.gmm.compare, path, test=small, criteria=most[3])
        yield Case("gmm compare", "Python", f"{frames:,} frames", frames, "frames", call)
    yield Case("gmm train, dp", "command", f"{SMALL:,} frames", SMALL, "frames", fit(small, "--criterion", "dp"))
