"""The file that holds the workers' shared secret."""

import contextlib
import logging
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.hashing import Secret

SHORTEST, LONGEST = 16, 4096


def load_secret(path: Path | None, state: Path) -> Secret:
    """Read the secret, which is made on first use."""
    path = path or platformdirs.user_config_path("voxfit") / "secret"
    if path.resolve().is_relative_to(state.resolve()):
        raise UsageError(f"The secret {path} is inside --state, whose hashes it protects. Move one of them.")
    try:
        if not path.exists():
            _create(path)
        with path.open("rb") as file:
            material = file.read(LONGEST + 1).strip()
    except OSError as error:
        raise VoxfitError(f"Cannot use the secret {path}: {error.strerror}. Give another --secret-file.") from error
    if not SHORTEST <= len(material) <= LONGEST:
        raise VoxfitError(f"{path} must hold {SHORTEST} to {LONGEST} random bytes, as from `openssl rand -hex 32`.")
    return Secret(material)


def _create(path: Path) -> None:
    """Of workers that start together, one wins, and none sees a half-written file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
        print(secrets.token_hex(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        os.link(draft.name, path)
        logging.getLogger(__name__).info("Made the secret %s. Keep it, and give it to every worker.", path)
