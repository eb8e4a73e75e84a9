"""Kaldi alignments, of pdfs or of transition ids, as a senone for each frame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import MAX_SENONE
from voxfit_tools.frames.kaldi.model import KaldiModel
from voxfit_tools.frames.kaldi.stream import open_kaldi

LabelKind = Literal["pdf", "transition"]
UTTERANCES_INSPECTED = 2000


@dataclass
class Labels:
    """One utterance's labels, and the file that they came from."""

    path: Path
    labels: np.ndarray


def read_alignments(paths: Sequence[Path], model: KaldiModel | None, kind: LabelKind | None) -> dict[str, Labels]:
    """By utterance. Without `kind`, the labels' range and pattern tell which they are."""
    alignments: dict[str, Labels] = {}
    for path in paths:
        with open_kaldi(path) as stream:
            for utterance in stream.utterances():
                if utterance in alignments:
                    raise ValueError(f"it was already aligned in {alignments[utterance].path}")
                if len(labels := stream.labels()):
                    alignments[utterance] = Labels(path, labels)
    if not alignments:
        raise VoxfitError(f"{paths[0]} holds no alignments.")
    transitions = (kind or _tell_kind(list(alignments.values()), model)) == "transition"
    if transitions and not model:
        raise VoxfitError(
            f"{paths[0]} seems to hold transition ids, which only their model can turn into pdfs. "
            "Add `base` final.mdl, or `label_kind` pdf if they are pdfs already."
        )
    lowest, highest = int(transitions), MAX_SENONE
    if model:
        highest = len(model.pdfs if transitions else model.mixtures.senones) - 1
    for utterance, alignment in alignments.items():
        labels = alignment.labels
        if labels.min() < lowest or labels.max() > highest:
            raise VoxfitError(
                f"{alignment.path}, utterance {utterance}: it has labels from {labels.min()} to {labels.max()}, but "
                f"{'transition ids' if transitions else 'pdfs'} run from {lowest} to {highest}. "
                "Check that `base` is the model that made the alignments."
            )
        if model and transitions:
            alignment.labels = model.pdfs[labels]
    return alignments


def _tell_kind(alignments: list[Labels], model: KaldiModel | None) -> LabelKind:
    if any(alignment.labels.min() < 1 for alignment in alignments):
        return "pdf"
    if model and any(alignment.labels.max() >= len(model.mixtures.senones) for alignment in alignments):
        return "transition"
    labels = np.concatenate([alignment.labels for alignment in alignments[:UTTERANCES_INSPECTED]])
    repeats = labels[1:][labels[1:] == labels[:-1]]
    # Only a self-loop's id can follow itself for long, while any pdf can.
    if model and (~model.self_loops[repeats]).sum() > 0.1 * len(repeats):
        return "pdf"
    if re.fullmatch(r"ali\.\d+\.gz", alignments[0].path.name):
        return "transition"
    values, counts = np.unique(labels, return_counts=True)
    common = values[counts >= 10]
    if len(repeats) > 0.2 * len(labels) and np.isin(common, repeats, invert=True).sum() > len(common) / 4:
        return "transition"
    if model:
        raise VoxfitError(
            f"{alignments[0].path} could hold pdfs or transition ids. Add `label_kind` pdf or `label_kind` transition."
        )
    return "pdf"
