"""Frame archives and models as `.npz` files, which are never unpickled."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.model import MixtureModel
from voxfit_streams.outputs import OutputFile

FORMAT_VERSION = 1
MODEL_ARRAYS = [field.name for field in fields(MixtureModel)]
UTTERANCE_ARRAYS = ["utterance_ids", "utterance_lengths"]
VALUES_AT_A_TIME = 2**18
# What zipfile and NumPy's header parser raise on damaged bytes.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    OSError,
    SyntaxError,
    tokenize.TokenError,
)


def load_archive(*paths: Path) -> FrameArchive:
    """One archive, or several joined. Frames are read straight into their place, so they are in memory once."""
    shapes, kinds = zip(*map(_frame_layout, paths), strict=True)
    for path, shape in zip(paths, shapes, strict=True):
        if shape[1] != shapes[0][1]:
            raise VoxfitError(f"{path} has {shape[1]} dimensions, but {paths[0]} has {shapes[0][1]}.")
    ends = np.cumsum([shape[0] for shape in shapes])
    frames = np.empty((ends[-1], shapes[0][1]), np.result_type(*kinds, np.float16))
    parts = []
    for path, own in zip(paths, np.split(frames, ends[:-1]), strict=True):
        with _open(path, "frame archive") as arrays:
            arrays.read_into("frames", own)
            senones, ids, lengths = arrays.read("senones"), *(arrays.get(name) for name in UTTERANCE_ARRAYS)
        parts.append(FrameArchive(own, senones, ids, lengths, str(path)))
    if len(parts) == 1:
        return parts[0]
    columns = ([getattr(part, name) for part in parts] for name in UTTERANCE_ARRAYS)
    ids, lengths = (None if any(item is None for item in column) else np.concatenate(column) for column in columns)
    return FrameArchive(
        frames, np.concatenate([part.senones for part in parts]), ids, lengths, f"{paths[0]} and others"
    )


def save_archive(archive: FrameArchive, path: Path) -> None:
    _write(archive, ["frames", "senones", *UTTERANCE_ARRAYS], path)


def load_model(path: Path) -> MixtureModel:
    with _open(path, "voxfit model") as arrays:
        values = {name: arrays.read(name) for name in MODEL_ARRAYS}
        for name, array in values.items():
            if array.dtype.kind not in ("iu" if name in ("senones", "components") else "fiu"):
                raise ValueError(f"its '{name}' are {array.dtype}")
        model = MixtureModel(**values)
        if fault := model.fault():
            raise ValueError(fault)
    return model


def save_model(model: MixtureModel, path: Path) -> None:
    _write(model, MODEL_ARRAYS, path)


class _Arrays:
    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self.zipped = zipped
        self.names = [name.removesuffix(".npy") for name in zipped.namelist()]

    @contextmanager
    def member(self, name: str) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype]]:
        """An array's bytes, shape, whether it is stored by columns, and type, checked before any is allocated."""
        if f"{name}.npy" not in self.zipped.namelist():
            raise ValueError(f"it has no '{name}', only {', '.join(self.names[:10]) or 'nothing'}")
        with self.zipped.open(f"{name}.npy") as file:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, by_columns, kind = read_header(file)
            if kind.hasobject:
                raise ValueError(f"its '{name}' is pickled, and no pickle is opened; save plain numbers or strings")
            stored = self.zipped.getinfo(f"{name}.npy").file_size - file.tell()
            if min(shape, default=0) < 0 or math.prod(shape) * kind.itemsize != stored:
                raise ValueError(f"its '{name}' is cut short or damaged")
            yield file, shape, by_columns, kind

    def read(self, name: str) -> np.ndarray:
        with self.member(name) as (file, *_):
            file.seek(0)
            return npy.read_array(file, allow_pickle=False)

    def get(self, name: str) -> np.ndarray | None:
        return self.read(name) if name in self.names else None

    def read_into(self, name: str, out: np.ndarray) -> None:
        with self.member(name) as (file, _, by_columns, kind):
            for line in out.T if by_columns else [out.reshape(-1)]:
                for start in range(0, len(line), VALUES_AT_A_TIME):
                    part = line[start : start + VALUES_AT_A_TIME]
                    part[:] = np.frombuffer(file.read(len(part) * kind.itemsize), kind, len(part))


@contextmanager
def _open(path: Path, what: str) -> Iterator[_Arrays]:
    with Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise VoxfitError(f"{path} is cut short, or is not an .npz file. No pickle is opened; use numpy.savez.")
        try:
            with zipfile.ZipFile(file) as zipped:
                arrays = _Arrays(zipped)
                version = arrays.get("format_version")
                if version is not None and int(version.item()) > FORMAT_VERSION:
                    raise VoxfitError(
                        f"{path} has format version {version.item()}, and this voxfit reads up to {FORMAT_VERSION}. "
                        "Upgrade voxfit."
                    )
                yield arrays
        except _DAMAGE as error:
            raise VoxfitError(
                f"{path} is not a valid {what}: {str(error)[:300].rstrip('.') or 'it is cut short'}."
            ) from error


def _frame_layout(path: Path) -> tuple[tuple[int, ...], np.dtype]:
    with _open(path, "frame archive") as arrays, arrays.member("frames") as (_, shape, _, kind):
        if len(shape) != 2 or 0 in shape or kind.kind not in "fiu":
            raise ValueError(f"'frames' must be N x D numbers, and not empty; it is {kind} {shape}")
        return shape, kind


def _write(source: object, names: Sequence[str], path: Path) -> None:
    arrays = {name: value for name in names if (value := getattr(source, name)) is not None}
    with OutputFile(path).writing() as staging, staging.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
