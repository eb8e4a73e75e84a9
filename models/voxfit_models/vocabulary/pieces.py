"""Splitting text at white space, and telling which of the pieces are plain words, by Python's own Unicode tables."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.events import Texts, padded
from voxfit_models.vocabulary.spelling import is_letter_or_mark

MAX_WORD_BYTES = 255

# Kinds of character. They are learnt as characters turn up: all 1.1 million would take half a second.
_UNKNOWN, _ASKED, _SPACE, _LETTER, _INNER, _OTHER = range(6)
_KINDS = np.zeros(0x110000, np.uint8)


class Pieces(NamedTuple):
    """What stands between the white space of a text."""

    texts: Texts
    owners: np.ndarray
    """How many U+0020 precede each piece."""
    is_word: np.ndarray


def split(text: str) -> Pieces:
    """The text must end in white space."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    starts, ends, owners = np.empty((3, len(points) // 2 + 1), np.int64)
    is_word = np.empty(len(starts), np.bool_)
    while (found := _split(points, _KINDS, starts, ends, owners, is_word)) < 0:
        for point in np.flatnonzero(_KINDS == _ASKED).tolist():
            _KINDS[point] = _kind(chr(point))
    return Pieces(Texts(padded(text.encode()), starts[:found], ends[:found]), owners[:found], is_word[:found])


def _kind(character: str) -> int:
    if character.isspace():
        return _SPACE
    if character.isalpha():
        return _LETTER
    return _INNER if is_letter_or_mark(character) else _OTHER


@kernel
def _split(
    points: np.ndarray, kinds: np.ndarray, starts: np.ndarray, ends: np.ndarray, owners: np.ndarray, is_word: np.ndarray
) -> int:
    """Fill the last four arrays and return their length; or return -1, having marked the characters to learn."""
    found = owner = start = at = 0
    valid = complete = True
    for point in points:
        kind = kinds[point]
        width = 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
        if kind == _SPACE:
            starts[found], ends[found], owners[found] = start, at, owner
            is_word[found] = valid and at - start <= MAX_WORD_BYTES
            found += at > start
            owner += point == 0x20
            start, valid = at + width, True
        elif kind < _SPACE:
            kinds[point], complete = _ASKED, False
        elif kind != _LETTER:
            valid &= kind == _INNER and at > start
        at += width
    return found if complete else -1
