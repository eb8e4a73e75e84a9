"""Kaldi features, from `.ark` or `.scp` files, joined to their alignments."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import MAX_DIMENSIONS, FrameArchive, describe_bad_value
from voxfit_models.progress import Progress
from voxfit_tools.frames.kaldi.labels import Labels
from voxfit_tools.frames.kaldi.stream import open_kaldi

_LOCATION = re.compile(r"(?P<file>.+?)(?::(?P<offset>\d{1,18}))?(?:\[(?P<ranges>[^\[\]]*)\])?")
_RANGE = re.compile(r"(\d{1,18}):(\d{1,18})|:?")


class _Entry(NamedTuple):
    utterance: str
    file: Path
    offset: int
    ranges: tuple[slice, ...]


def read_features(
    paths: Sequence[Path], alignments: Mapping[str, Labels], max_unaligned: float, progress: Progress
) -> FrameArchive:
    """Utterances without an alignment, as Kaldi leaves those it cannot align, are skipped up to a share."""
    capacity = sum(len(alignment.labels) for alignment in alignments.values())
    frames, filled = np.empty((0, 0), np.float32), 0
    taken: dict[str, np.ndarray] = {}
    unaligned = []
    for path in paths:
        for utterance, matrix in _read_scp(path) if path.suffix.lower() == ".scp" else _read_ark(path):
            where = f"{path}, utterance {utterance}"
            if utterance not in alignments:
                unaligned.append(where)
                continue
            labels = alignments[utterance].labels
            if utterance in taken:
                raise VoxfitError(f"{where}: it occurs twice. Give each utterance once.")
            if len(matrix) != len(labels):
                raise VoxfitError(
                    f"{where}: it has {len(matrix):,} frames, but {len(labels):,} labels in "
                    f"{alignments[utterance].path}. Give the features that were aligned."
                )
            if not taken:
                if not 1 <= matrix.shape[1] <= MAX_DIMENSIONS:
                    raise VoxfitError(f"{where}: it has {matrix.shape[1]:,} dimensions; 1 to {MAX_DIMENSIONS:,} work.")
                frames = np.empty((capacity, matrix.shape[1]), matrix.dtype)  # Rows never written take no memory.
            if matrix.shape[1] != frames.shape[1]:
                raise VoxfitError(f"{where}: it has {matrix.shape[1]} dimensions, and earlier ones {frames.shape[1]}.")
            if bad := describe_bad_value(matrix):
                raise VoxfitError(f"{where}: frame {bad[0]} {bad[1]}.")
            frames[filled : filled + len(matrix)] = matrix
            filled, taken[utterance] = filled + len(matrix), labels
            progress("Reading", filled, capacity)
    if unaligned:
        problem = (
            f"{unaligned[0]}: it has no alignment ({len(unaligned):,} of {len(unaligned) + len(taken):,} have none)"
        )
        if not taken or len(unaligned) > max_unaligned * (len(unaligned) + len(taken)):
            raise VoxfitError(f"{problem}. Give every alignment file to `labels`, or raise `max_unaligned`.")
        logging.getLogger(__name__).warning("%s. They are left out.", problem)
    if not taken:
        raise VoxfitError(f"{paths[0]} holds no utterances.")
    if unused := [utterance for utterance in alignments if utterance not in taken]:
        logging.getLogger(__name__).warning(
            "%s lacks %s of the aligned utterances, such as %s.", paths[0], f"{len(unused):,}", unused[0]
        )
    lengths = np.array([len(labels) for labels in taken.values()])
    return FrameArchive(frames[:filled], np.concatenate([*taken.values()]), np.array([*taken]), lengths, str(paths[0]))


def named_archives(path: Path) -> set[Path]:
    """Every place where the archives of an `.scp` list may be."""
    files = {entry.file for entry in _entries(path)} if path.suffix.lower() == ".scp" else set()
    return files | {path.parent / file for file in files}


def _read_ark(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with open_kaldi(path) as stream:
        for utterance in stream.utterances():
            yield utterance, stream.floats()


def _read_scp(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    for file, group in groupby(_entries(path), key=lambda entry: entry.file):
        entries = list(group)
        # Kaldi takes a relative path from the working folder; a copied data folder has it beside the list.
        found = next((place for place in (file, path.parent / file) if place.is_file()), None)
        if not found:
            raise VoxfitError(
                f"{path}, utterance {entries[0].utterance}: there is no file {file}. "
                "Run from the folder that the paths start from."
            )
        with open_kaldi(found) as stream:
            for entry in entries:
                stream.utterance = entry.utterance
                stream.file.seek(entry.offset)
                stream.start_object()
                yield entry.utterance, stream.floats()[entry.ranges]


def _entries(path: Path) -> Iterator[_Entry]:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            utterance, *rest = line.strip().split(maxsplit=1)
            where = f"{path}, line {number}, utterance {utterance[:200]}"
            if rest and "|" in (rest[0][0], rest[0][-1]):
                raise VoxfitError(
                    f"{where}: it names a command, and none is ever run. Use copy-feats to write an .ark."
                )
            location = _LOCATION.fullmatch(rest[0]) if rest and len(line) < 8192 else None
            ranges = [_RANGE.fullmatch(part) for part in (location["ranges"] or "").split(",")] if location else []
            if not location or not all(ranges) or len(ranges) > 2:
                raise VoxfitError(f"{where}: expected a line like 'utterance feats.ark:offset'.")
            slices = [slice(int(part[1]), int(part[2]) + 1) if part and part[1] else slice(None) for part in ranges]
            yield _Entry(utterance, Path(location["file"]), int(location["offset"] or 0), tuple(slices))
