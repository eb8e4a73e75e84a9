"""From tokens as they were typed to words.

Lower-casing and NFC never look across white space, so each distinct token is normalised once, on its own, and by
Python's own Unicode tables.
"""

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import bytes_below, low_bits
from voxfit_models.vocabulary.events import Texts, padded
from voxfit_models.vocabulary.rules import Normalizer
from voxfit_models.vocabulary.spelling import canonical, is_letter_or_mark

MAX_WORD_BYTES = 255

# Kinds of character. They are learnt as characters turn up: all 1.1 million would take half a second.
_UNKNOWN, _ASKED, _SPACE, _LETTER, _INNER, _OTHER = range(6)
_KINDS = np.zeros(0x110000, np.uint8)


def words_of(query: str, normalizer: Normalizer = "strict") -> list[str]:
    words, owners = normalise(Texts.of(query.split(" ")), normalizer)
    return words.take(owners.argsort(kind="stable")).strings()


def normalise(tokens: Texts, normalizer: Normalizer) -> tuple[Texts, np.ndarray]:
    """The words in tokens that hold no U+0020, and for each word the place of its token. A token's stay together."""
    # Python folds pure ASCII several times faster, so those tokens are folded apart from the others.
    is_ascii = _are_ascii(*tokens)
    groups = np.flatnonzero(is_ascii), np.flatnonzero(~is_ascii)
    folded = (canonical(str(tokens.take(group).joined(b" ").data, "utf-8")) for group in groups)
    pieces, owners, is_word = _pieces("".join(folded))
    owners = np.concatenate(groups)[owners]
    if normalizer == "strict" or is_word.all():
        return pieces.take(is_word), owners[is_word]
    from voxfit_models.vocabulary.spoken import speak

    others = np.flatnonzero(~is_word)
    said, sources, _ = _pieces("".join("\t".join(speak(piece)) + " " for piece in pieces.take(others).strings()))
    fits = said.ends - said.starts <= MAX_WORD_BYTES
    places = np.concatenate([np.flatnonzero(is_word), others[sources[fits]]])
    order = places.argsort(kind="stable")
    starts = np.concatenate([pieces.starts[is_word], said.starts[fits] + len(pieces.data)])
    ends = np.concatenate([pieces.ends[is_word], said.ends[fits] + len(pieces.data)])
    return Texts(np.concatenate([pieces.data, said.data]), starts[order], ends[order]), owners[places[order]]


@kernel
def _are_ascii(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Judged by the first 64 bytes: a wrong yes costs only time."""
    flags = np.empty(len(starts), np.bool_)
    for i in range(len(starts)):
        flags[i] = not ~bytes_below(data, starts[i], 0x80) & low_bits(ends[i] - starts[i])
    return flags


def _pieces(text: str) -> tuple[Texts, np.ndarray, np.ndarray]:
    """Split at white space: the pieces, how many U+0020 precede each, and which of them are words."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    starts, ends, owners = np.empty((3, len(points) // 2 + 1), np.int64)
    is_word = np.empty(len(starts), np.bool_)
    while (found := _split(points, _KINDS, starts, ends, owners, is_word)) < 0:
        for point in np.flatnonzero(_KINDS == _ASKED).tolist():
            _KINDS[point] = _kind(chr(point))
    return Texts(padded(text.encode()), starts[:found], ends[:found]), owners[:found], is_word[:found]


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
