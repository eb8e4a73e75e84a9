"""Arrays that are slow to derive from public files, kept in the user's cache folder. Nothing from a log goes here."""

import hashlib
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

FORMAT_VERSION = 2
"""Part of each file's name. Raise it when what is cached changes."""
FILES_KEPT = 4
"""Of each kind, the last that were used."""


def cached(kind: str, source: bytes, derive: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
    """A cache that cannot be read or written costs time, and never stops a job."""
    folder = platformdirs.user_cache_path("voxfit")
    path = folder / f"{kind}-{FORMAT_VERSION}-{hashlib.sha256(source).hexdigest()[:32]}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        arrays = list(stored.values())
        with suppress(OSError):
            path.touch()
        return arrays
    derived = derive()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            np.savez(Path(staging) / path.name, *derived)
            (Path(staging) / path.name).replace(path)
        for old in sorted(folder.glob(f"{kind}-*.npz"), key=lambda file: file.stat().st_mtime)[:-FILES_KEPT]:
            old.unlink()
    return derived
