"""How a log is cleaned. The field descriptions are also the command line's help."""

from dataclasses import dataclass
from pathlib import Path

from voxfit_models.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Cleaning:
    """The cleaning options."""

    rewrite: Path | None = None
    """A file whose lines hold a typed form, a tab, and the words that people say for it."""
    block: Path | None = None
    """A list of words that are never to be written or shown."""
    max_per_cookie: int | None = None
    """Leave out a cookie's whole day if it has more queries than this."""
    as_you_type: bool = False
    """The log has a row for each keystroke: keep only the finished queries."""

    def __post_init__(self) -> None:
        if self.max_per_cookie is not None and self.max_per_cookie < 1:
            raise UsageError("--max-per-cookie must be at least 1.")


NO_CLEANING = Cleaning()
