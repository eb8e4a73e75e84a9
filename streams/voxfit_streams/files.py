"""Output that is written whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from voxfit_models.errors import UsageError, VoxfitError


@contextmanager
def whole_folder(folder: Path, replaces: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a staging folder whose files move into `folder` only once all of them are on disk.

    Older files that match a glob in `replaces` and were not written again are removed; all others stay.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".voxfit-partial-") as name:
            staging = Path(name)
            yield staging
            moves = {folder / file.relative_to(staging): file for file in staging.rglob("*") if file.is_file()}
            for target, file in moves.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
            stale = {old for pattern in replaces for old in folder.glob(pattern)} - moves.keys()
            for target, file in moves.items():
                file.replace(target)
            for old in stale:
                old.unlink()
    except OSError as error:
        raise _cannot_write(folder, error) from error


def check_writable(folder: Path) -> None:
    """Fail now, and not after a long job. Nothing is created."""
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise _cannot_write(folder, error) from error


def check_output_file(out: Path, *inputs: Path | None) -> None:
    """`check_writable` for one file, which must also be none of the job's inputs."""
    if out.is_dir():
        raise VoxfitError(f"{out} is a folder. Give --out the name of a file.")
    if out.resolve() in [path.resolve() for path in inputs if path]:
        raise UsageError(f"{out} is also an input, which would be lost. Choose another --out.")
    check_writable(out.parent)


def _cannot_write(folder: Path, error: OSError) -> VoxfitError:
    advice = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else "Choose another --out"
    return VoxfitError(f"Cannot write to {folder}: {error.strerror or error}. {advice} and run it again.")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a staging path of the same name, which replaces `path` if the block ends without an error."""
    with whole_folder(path.parent) as staging:
        yield staging / path.name
