"""The records of the results and vocabularies topics."""

# msgspec copies an empty default for each instance.

import hashlib
from datetime import date

import msgspec
import numpy as np
from msgspec import Struct

from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import Score
from voxfit_streams.kafka.protocol.formats import RESULT_FORMAT, decode
from voxfit_streams.kafka.protocol.log import Record


class Scored(Struct):
    """A vocabulary on a day. A checked word list has no training days and no threshold."""

    train_start: date | None
    train_end: date | None
    threshold: int | None
    vocabulary_size: int
    score: Score
    complete: bool
    reasons: list[str] = []
    new_words: int | None = None
    dropped_tokens: int | None = None
    missing_days: list[date] = []


class Text(Struct, frozen=True):
    """Where a text is in the vocabularies topic."""

    offset: int
    pieces: int
    sha256: str


class Phrases(Struct):
    """A window's phrases of up to `order` words."""

    text: Text
    order: int
    tokens: int
    """The occurrences of all the window's words, published or not."""
    reasons: list[str]
    """Why they are incomplete, beside the reasons of the vocabulary."""


class Manifest(Struct):
    """Where a vocabulary is. It is written only once all its pieces are durable."""

    train_start: date
    train_end: date
    thresholds: list[int]
    """Those that pass the privacy floor."""
    words: int
    offset: int
    pieces: int
    sha256: str
    complete: bool
    reasons: list[str] = []
    lowest: int | None = None
    """The words go down to this count. Without it, they go down to the lowest threshold."""
    base: Text | None = None
    phrases: Phrases | None = None

    @property
    def text(self) -> Text:
        return Text(self.offset, self.pieces, self.sha256)


class DayResult(Struct):
    """A record of the results topic."""

    day: date
    events: int
    complete: bool
    rules: Rules
    has_cookies: bool
    scores: list[Scored]
    vocabulary: Manifest
    """Of the window that ends on this day: tomorrow's vocabulary."""
    reasons: list[str] = []
    format: int = RESULT_FORMAT


def read_result(value: bytes | None, topic: str) -> DayResult:
    return decode(value, {RESULT_FORMAT: DayResult}, topic)


def result_record(result: DayResult) -> Record:
    return Record(0, str(result.day).encode(), msgspec.json.encode(result))


def piece_keys(train_end: date, kind: str, pieces: int) -> list[bytes]:
    """`kind` is base or phrases, or empty for the words."""
    folder = f"{train_end}/{kind}".rstrip("/")
    return [f"{folder}/{place + 1:05}".encode() for place in range(pieces)]


def checksum(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def from_text(text: bytes) -> RankedWords:
    cells = text.decode().replace("\n", "\t").split("\t")[:-1]
    return RankedWords(cells[::2], np.array(cells[1::2], np.int64))
