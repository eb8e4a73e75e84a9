"""The unit of a corpus."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Utterance:
    """A stretch of audio, with who spoke and what they said."""

    id: str
    speaker: str | None
    """None if the corpus does not say."""
    audio: Path
    words: tuple[str, ...]
    """In lower case, without silence and noise."""
    span: tuple[float, float] | None = None
    """Its start and end in seconds, if it is part of a longer recording."""
    channel: int | None = None
    """Counted from 0, if the corpus names one."""
