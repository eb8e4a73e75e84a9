"""Generated frame archives for the mixture benchmarks."""

import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from benchmarks.measure import WORK
from voxfit_tools.frames.kaldi.stream import encode

RUN, RUNS_PER_UTTERANCE, TRUE_COMPONENTS = 5, 60, 12


def archive(frames: int, senones: int, dimensions: int = 39, seed: int = 0) -> Path:
    """A float32 archive shaped like speech: senone 0 holds a fifth, the others are skewed, and labels come in runs.

    Each senone is a mixture of overlapping Gaussians, the same for every seed.
    """
    path = WORK / f"frames-{frames}-{senones}-{dimensions}-{seed}.npz"
    if path.exists():
        return path
    WORK.mkdir(parents=True, exist_ok=True)
    truth, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    shares = truth.lognormal(0, 1, senones)
    shares[0] = shares[1:].sum() / 4 or 1
    centres = truth.normal(size=(senones, 1, dimensions)) + 0.6 * truth.normal(
        size=(senones, TRUE_COMPONENTS, dimensions)
    )
    centres = centres.astype(np.float32)
    utterance = RUN * RUNS_PER_UTTERANCE
    labels = np.repeat(random.choice(senones, frames // RUN + 1, p=shares / shares.sum()).astype(np.int32), RUN)[
        :frames
    ]
    lengths = np.diff([*range(0, frames, utterance), frames])
    partial = path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as zipped:
        with zipped.open("frames.npy", "w", force_zip64=True) as file:
            npy.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (frames, dimensions)})
            for start in range(0, frames, 50_000):
                own = labels[start : start + 50_000]
                noise = random.standard_normal((len(own), dimensions), np.float32)
                file.write((centres[own, random.integers(TRUE_COMPONENTS, size=len(own))] + noise).tobytes())
        for name, values in {"senones": labels, "utterance_lengths": lengths}.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as file:
                npy.write_array(file, values)
    return partial.replace(path)


def as_kaldi(source: Path, folder: Path) -> tuple[Path, Path]:
    """The archive's frames as feats.ark, and its labels as pdfs.ark."""
    folder.mkdir(parents=True, exist_ok=True)
    with np.load(source) as arrays:
        cuts = np.cumsum(arrays["utterance_lengths"])[:-1]
        utterances = zip(np.split(arrays["frames"], cuts), np.split(arrays["senones"], cuts), strict=True)
    with (folder / "feats.ark").open("wb") as features, (folder / "pdfs.ark").open("w") as labels:
        for number, (frames, senones) in enumerate(utterances):
            features.write(b"u%07d \0B" % number + encode(frames, binary=True))
            print(f"u{number:07}", *senones.tolist(), file=labels)
    return folder / "feats.ark", folder / "pdfs.ark"
