"""What workers append to the ledger. Days are numbered from 1970."""

# msgspec copies an empty default for each instance.

import secrets
from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from voxfit_models.vocabulary.scoring import Score
from voxfit_streams.kafka.protocol.formats import LEDGER_FORMAT

NEVER, FOREVER = -(10**7), 10**7
"""Day numbers before and after every real day."""
NO_EPOCH = -1


def new_token() -> str:
    return secrets.token_hex(8)


class Step(StrEnum):
    """What happens to a closed day, in order. Each step has parts, which different workers may do."""

    MERGE = "fold"  # as it is stored
    REREAD = "reread"
    TOTAL = "total"
    PUBLISH = "publish"


class Span(Struct, array_like=True):
    """Offsets of a partition that hold events of one day, and the revision of the settings that they were read by."""

    start: int
    end: int
    events: int
    revision: int = 0


class Advance(Struct, omit_defaults=True):
    """One partition's part of a block."""

    partition: int
    start: int
    end: int
    epoch: int = NO_EPOCH
    """The leader epoch of the last message."""
    spans: dict[int, Span] = {}
    recent: list[float] = []
    """A sample of the last events' times."""
    finished: int = NEVER
    """The day that a marker from `publish --close` ends."""
    lost: tuple[int, int] | None = None
    """The first and last day that may lack events which Kafka removed before they were counted."""
    awaits_events: bool = False
    """No event has followed the loss yet. The next one will show where it ended."""


class _Entry(Struct, kw_only=True, tag=True):
    format: int = LEDGER_FORMAT


class Begin(_Entry):
    """The first entry, with the study's first settings."""

    study_id: str = field(name="study")
    settings: dict[str, Any]
    positions: dict[int, int] = {}
    """Where reading starts. Anything that retention removes from there on is lost."""
    source_id: str | None = None


class Change(_Entry):
    """New values for some settings. Each change starts a new revision."""

    settings: dict[str, Any]
    first_day: int = NEVER
    """Set by the ledger."""


class Counted(_Entry):
    """A block of source messages whose rows are durable."""

    token: str
    numbers: tuple[int, int]
    """The block has a row for each day and shard, whose number lies in this range."""
    at: float
    advances: list[Advance]
    revision: int = 0
    empty: int = 0
    filtered: int = 0
    rejected: dict[str, int] = {}
    rejected_on: dict[int, int] = {}
    without_query_on: dict[int, int] = {}
    """The same messages by day, as nearly as that can be told."""
    wild_run: tuple[int, int] | None = None
    """If the block ends in events whose time was not believed: the last one's day, and their number."""


class Close(_Entry):
    """Events for these days that are counted from here on are late."""

    through: int
    revision: int = 0


class Done(_Entry):
    """A part of a closed day's step, whose rows are durable."""

    day: int
    step: Step
    part: int
    token: str
    blocks: int = 0
    tokens: int = 0
    """The occurrences of all a merged shard's words in the window."""
    dropped: tuple[int, int] = (0, 0)
    """The tokens of a reread partition that gave no word: for the study, and for the checked word list."""
    lowest: int | None = None
    """A merge has kept the words down to this count. In format 1 that was the lowest threshold."""
    incomplete: bool = False
    """A second reading did not find every event, or a vocabulary lacks spellings for that reason."""
    scores: list[Score] = []
    """One for each threshold, then one for the checked word list if there is one."""


class SnapshotPiece(_Entry):
    """Joined and decompressed, a token's pieces are the ledger as it was before `offset`."""

    token: str
    offset: int
    place: int
    pieces: int
    data: bytes


Entry = Begin | Change | Counted | Close | Done | SnapshotPiece
