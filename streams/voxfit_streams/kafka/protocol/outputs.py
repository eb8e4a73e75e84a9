"""The records of the results and vocabularies topics."""

import hashlib
from datetime import date

import numpy as np
from msgspec import Struct

from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import Score
from voxfit_streams.kafka.protocol.formats import Versioned


class Scored(Struct):
    """A vocabulary on a day. A checked word list has no training days and no threshold."""

    train_start: date | None
    train_end: date | None
    threshold: int | None
    vocabulary_size: int
    score: Score
    complete: bool


class Manifest(Struct):
    """Where a vocabulary is. It is written only once all its pieces are durable."""

    train_start: date
    train_end: date
    thresholds: list[int]
    """Those that pass the privacy floor. The words are those of the lowest."""
    words: int
    offset: int
    pieces: int
    sha256: str
    complete: bool

    def piece_keys(self) -> list[bytes]:
        return [piece_key(self.train_end, place) for place in range(self.pieces)]


class DayResult(Versioned):
    """A record of the results topic."""

    day: date
    events: int
    complete: bool
    rules: Rules
    has_cookies: bool
    scores: list[Scored]
    vocabulary: Manifest
    """Of the window that ends on this day: tomorrow's vocabulary."""


def piece_key(train_end: date, place: int) -> bytes:
    return f"{train_end}/{place + 1:05}".encode()


def checksum(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def as_text(ranked: RankedWords) -> bytes:
    lines = (f"{word}\t{count}\n" for word, count in zip(ranked.words, ranked.counts.tolist(), strict=True))
    return "".join(lines).encode()


def from_text(text: bytes) -> RankedWords:
    cells = text.decode().split()
    return RankedWords(cells[::2], np.array(cells[1::2], np.int64))
