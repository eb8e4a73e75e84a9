"""The lines of transcripts, dictionaries and lists."""

import re
from collections.abc import Iterable
from pathlib import Path

from voxfit_models.errors import VoxfitError

VARIANT = re.compile(r"(?<=\S)\(\d+\)(?!\S)")
"""The mark of a second or later pronunciation, as in READ(2)."""


def read_lines(path: Path, keep_tabs: bool = False, errors: str = "strict") -> list[str]:
    """Without the white space around each. In a table, a tab at either end marks an empty cell."""
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as lines:
            return [line.strip(" \n" if keep_tabs else None) for line in lines]
    except UnicodeDecodeError as error:
        raise VoxfitError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise VoxfitError(f"Cannot read {path}: {error.strerror}.") from error


def some(names: Iterable[str], shown: int = 5) -> str:
    """The start of a list, for a message."""
    listed = list(names)
    return ", ".join(listed[:shown]) + (f" and {len(listed) - shown:,} more" if len(listed) > shown else "")
