"""Frames and base models, in whichever format they come."""

from collections.abc import Sequence
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.progress import Progress, silent
from voxfit_tools.frames import npz
from voxfit_tools.frames.kaldi import model as kaldi_model
from voxfit_tools.frames.kaldi.features import named_archives, read_features
from voxfit_tools.frames.kaldi.labels import LabelKind, read_alignments


def read_frames(
    paths: Sequence[Path],
    labels: Sequence[Path] = (),
    base: Path | None = None,
    label_kind: LabelKind | None = None,
    max_unaligned: float = 0.1,
    progress: Progress = silent,
) -> FrameArchive:
    """Join `.npz` archives, or Kaldi features with `labels`: alignment files, patterns, or folders of `ali.*.gz`."""
    paths = [Path(path) for path in paths]
    if not paths:
        raise UsageError("Give at least one frame archive.")
    if not 0 <= max_unaligned <= 1:
        raise UsageError("`max_unaligned` is a share, from 0 to 1.")
    kaldi = [path for path in paths if is_kaldi_features(path) or (labels and path.suffix.lower() != ".npz")]
    if not kaldi:
        if labels:
            raise UsageError(f"`labels` is for Kaldi features; {paths[0]} holds its own.")
        if len({path.resolve() for path in paths}) < len(paths):
            raise UsageError("A frame archive is given twice, which would count its frames double.")
        return npz.load_archive(*paths)
    if len(kaldi) < len(paths):
        raise UsageError("Give either .npz archives or Kaldi features, not both.")
    if not labels:
        raise UsageError(f"{kaldi[0]} needs `labels`: pdf alignments, or ali.*.gz together with `base` final.mdl.")
    model = kaldi_model.read_model(Path(base)) if base and _is_kaldi_model(Path(base)) else None
    files = [file for pattern in labels for file in _alignment_files(Path(pattern))]
    return read_features(paths, read_alignments(files, model, label_kind), max_unaligned, progress)


def input_files(paths: Sequence[Path], labels: Sequence[Path]) -> list[Path]:
    """The files that `read_frames` reads."""
    archives = [archive for path in paths for archive in named_archives(path)]
    return [*paths, *archives, *(file for pattern in labels for file in _alignment_files(pattern))]


def read_mixtures(path: Path) -> MixtureModel:
    """The mixtures of a Kaldi `final.mdl`, or of one of our own models."""
    return kaldi_model.read_model(path).mixtures if _is_kaldi_model(path) else npz.load_model(path)


def is_kaldi_features(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith((".ark", ".scp"))


def _is_kaldi_model(path: Path) -> bool:
    return not path.is_dir() and path.suffix.lower() != ".npz"


def _alignment_files(pattern: Path) -> list[Path]:
    if pattern.is_dir():
        pattern = pattern / "ali.*.gz"
    files = [pattern] if pattern.exists() else sorted(pattern.parent.glob(pattern.name))
    if not files:
        raise VoxfitError(f"`labels`: there is no file {pattern}.")
    return files
