"""How long jobs tell their caller where they are."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the units done, and the units in all (None if unknown)."""


def silent(stage: str, done: int, total: int | None) -> None:
    """Report progress to nobody."""
