"""The one rule for output: voxfit replaces only what voxfit wrote, and removes its own outdated files.

A hidden record beside each output holds the hash of every file in it. A file that the record lacks, or that has
changed since, is the user's. A job's inputs are never touched, whoever wrote them. Output is whole or absent.
"""

import errno
import glob
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError

FORMAT_VERSION = 1
_RECORD = ".voxfit-{}.json"
_STAGING_PREFIX = ".voxfit-partial-"

Hashes = Mapping[str, Collection[str]]
"""By file name within a folder, the contents that voxfit may have left there."""


@dataclass(frozen=True)
class OutputKind:
    """A set of files that one run writes, and the next run replaces."""

    name: str
    usual_files: tuple[str, ...]
    """Globs that are checked before the job starts. What is really written is checked again at its end."""
    find_unrecorded: Callable[[Path], Iterable[Path]] = lambda folder: ()
    """Finds the files of a folder that voxfit 0.1.0 wrote, which has no record."""


class OutputFolder:
    """Making one checks the folder, so that a job fails before its work and not after. Nothing is created yet."""

    def __init__(self, folder: str | Path, kind: OutputKind, inputs: Iterable[str | Path | None] = ()) -> None:
        """An input that is a folder, such as a model, stands for the files directly in it."""
        self.folder, self._kind = Path(folder), kind
        self._record = self.folder / _RECORD.format(kind.name)
        given = [Path(path) for path in inputs if path]
        files = (file for path in given for file in (path.iterdir() if path.is_dir() else [path]))
        self._inputs = {_identity(file) for file in files if file.is_file()}
        with self._explained():
            existing = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
            tempfile.TemporaryFile(dir=existing).close()
            usual = [file for pattern in kind.usual_files for file in self.folder.glob(pattern)]
            self._require_replaceable(usual, self._ours())

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a staging folder, whose files move into place once all of them are on disk."""
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=_STAGING_PREFIX) as staging:
                yield Path(staging)
                self._move_in(Path(staging))

    def _move_in(self, staging: Path) -> None:
        new = _hashes(staging, filter(Path.is_file, staging.rglob("*")))
        for name in new:
            with (staging / name).open("rb+") as written:
                os.fsync(written.fileno())
        old = self._ours()
        self._require_replaceable([self.folder / name for name in new], old)
        # After a crash among the moves, the old and the new files must both be known as ours.
        self._write_record(staging, {name: {*old.get(name, ()), *new.get(name, ())} for name in {*old, *new}})
        for name in new:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.folder / name)
        inputs = {name: hashes for name, hashes in old.items() if _identity(self.folder / name) in self._inputs}
        for name in old.keys() - new.keys() - inputs.keys():
            self._remove(name)
        self._write_record(staging, {**inputs, **new})

    def _ours(self) -> Hashes:
        """The files of this kind that are still as voxfit left them."""
        if self._record.exists():
            return _unchanged(self._record)
        return _hashes(self.folder, self._kind.find_unrecorded(self.folder)) if self.folder.is_dir() else {}

    def _require_replaceable(self, files: Iterable[Path], ours: Hashes) -> None:
        for file in filter(Path.exists, files):
            if _identity(file) in self._inputs:
                raise UsageError(f"{file} is also an input, which would be lost. Choose another --out.")
            if file.is_dir():
                raise VoxfitError(f"{file} is a folder, where a file must be written. Choose another --out.")
            is_empty = file.is_file() and not file.stat().st_size
            if not is_empty and file.relative_to(self.folder).as_posix() not in ours:
                raise VoxfitError(
                    f"{file} would be replaced, but it is not as an earlier run of this job left it. "
                    "Move or delete it, or choose another --out."
                )

    def _write_record(self, staging: Path, hashes: Hashes) -> None:
        if any(part.startswith(_STAGING_PREFIX) for part in self.folder.parts):
            return  # these files are part of a larger output, whose record will list them
        files = {name: sorted(hashes[name]) for name in sorted(hashes)}
        with (staging / self._record.name).open("w") as record:
            json.dump({"format_version": FORMAT_VERSION, "sha256": files}, record, indent=1)
            record.flush()
            os.fsync(record.fileno())
        (staging / self._record.name).replace(self._record)

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink()
        with suppress(OSError):  # at the first folder that holds something else
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            advice = "Free some space" if is_full else "Choose another --out"
            reason = error.strerror or error
            raise VoxfitError(f"Cannot write to {self.folder}: {reason}. {advice} and run it again.") from error


class OutputFile:
    """An output of one file, under the same rule."""

    def __init__(self, path: str | Path, inputs: Iterable[str | Path | None] = ()) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            raise VoxfitError(f"{path} is a folder. Give --out the name of a file.")
        self._output = OutputFolder(
            self.path.parent, OutputKind(self.path.name, (glob.escape(self.path.name),)), inputs
        )

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a staging path of the same name, which moves into place if the block ends without an error."""
        with self._output.writing() as staging:
            yield staging / self.path.name


def recorded_files(folder: Path, kind_name: str) -> set[Path]:
    """The files that an output of this kind left in the folder, and that nobody has changed."""
    record = folder / _RECORD.format(kind_name)
    return {folder / name for name in _unchanged(record)} if record.exists() else set()


def _unchanged(record: Path) -> Hashes:
    try:
        stored = json.loads(record.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise VoxfitError(f"{record.parent} was written by a newer voxfit. Upgrade, or choose another --out.")
        recorded = {name: set(hashes) for name, hashes in dict(stored["sha256"]).items()}
    except ValueError, KeyError, TypeError:
        raise VoxfitError(
            f"{record} is damaged. Delete it with the files of that run, or choose another --out."
        ) from None
    # A record that came with a copied folder must not reach outside it.
    files = (record.parent / name for name in recorded if not Path(name).is_absolute() and ".." not in Path(name).parts)
    found = _hashes(record.parent, filter(Path.is_file, files))
    return {name: hashes for name, hashes in found.items() if set(hashes) <= recorded.get(name, set())}


def _hashes(folder: Path, files: Iterable[Path]) -> Hashes:
    hashes = {}
    for file in files:
        with file.open("rb") as content:
            hashes[file.relative_to(folder).as_posix()] = [hashlib.file_digest(content, "sha256").hexdigest()]
    return hashes


def _identity(file: Path) -> tuple[int, int]:
    """The same for every link to a file, and every spelling of its path."""
    status = file.stat()
    return status.st_dev, status.st_ino
