"""Frame archives and models as `.npz` files, which are never unpickled."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.model import MixtureModel
from voxfit_streams.files import whole_file

FORMAT_VERSION = 1
MODEL_ARRAYS = [field.name for field in fields(MixtureModel)]
ARCHIVE_ARRAYS = ["frames", "senones", "utterance_ids", "utterance_lengths"]


def load_archive(path: Path) -> FrameArchive:
    return FrameArchive(**_read(path, "frame archive", ARCHIVE_ARRAYS[:2], ARCHIVE_ARRAYS[2:]), name=str(path))


def save_archive(archive: FrameArchive, path: Path) -> None:
    _write(archive, ARCHIVE_ARRAYS, path)


def load_model(path: Path) -> MixtureModel:
    return MixtureModel(**_read(path, "model", MODEL_ARRAYS))


def save_model(model: MixtureModel, path: Path) -> None:
    _write(model, MODEL_ARRAYS, path)


def _read(path: Path, what: str, required: Sequence[str], optional: Sequence[str] = ()) -> dict:
    try:
        with np.load(path) as arrays:
            return {name: arrays[name] for name in [*required, *optional] if name in arrays}
    except (ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise VoxfitError(f"{path} is not a {what}: {error}.") from error


def _write(source: object, names: Sequence[str], path: Path) -> None:
    arrays = {name: value for name in names if (value := getattr(source, name)) is not None}
    with whole_file(Path(path)) as staging, staging.open("wb") as file:
        np.savez(file, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
