"""The words that databases and trackers write where they have no value."""

from functools import cache

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.scanning import same_bytes

NO_VALUE = Texts.of(["NULL", "\\N"])
"""In any field. A `null` in lower case may have been typed."""
_PLACEHOLDERS = "null none nil na n/a nan <na> (null) (none) undefined unknown anonymous anon guest"
NO_COOKIE = Texts.of(
    [
        *(spelling for word in _PLACEHOLDERS.split() for spelling in sorted({word, word.upper(), word.title()})),
        *["NaN", "#N/A", "\\N", "-", "-1", "(not set)", "00000000-0000-0000-0000-000000000000", "0" * 32],
    ]
)
"""0 is not among them, since identifiers may count from it. `fields.cookie.has_guests` judges it."""
_LONGEST_TOLD = 63
"""A mask of 64 bits tells lengths apart up to here."""


def as_cookies(texts: Texts) -> Texts:
    """Without placeholders. A column of numbers with gaps is often saved as floats, so 7.0 is the cookie 7."""
    if not _may_change(*texts, _placeholder_lengths()):
        return texts
    return without(NO_COOKIE, Texts(texts.data, texts.starts, _ends_of_whole_numbers(*texts)))


@cache
def _placeholder_lengths() -> np.ndarray:
    return _lengths_by_first_byte(*NO_COOKIE)


def without(markers: Texts, texts: Texts) -> Texts:
    """The texts, with each that is one of the markers made absent."""
    if not (found := is_one_of(markers, texts)).any():
        return texts
    return Texts(texts.data, np.where(found, 0, texts.starts), np.where(found, 0, texts.ends))


def is_one_of(wanted: Texts, texts: Texts) -> np.ndarray:
    return _is_one_of(*texts, *wanted)


@kernel
def _lengths_by_first_byte(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """With a bit for each length."""
    lengths = np.zeros(256, np.int64)
    for place in range(len(starts)):
        lengths[data[starts[place]]] |= 1 << min(ends[place] - starts[place], _LONGEST_TOLD)
    return lengths


@inlined
def _could_be(lengths: np.ndarray, data: np.ndarray, start: int, length: int) -> int:
    return lengths[data[np.uint64(start)]] >> min(length, _LONGEST_TOLD) & 1


@kernel
def _may_change(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, lengths: np.ndarray) -> bool:
    """In most logs no cookie does, which one quick pass can tell."""
    for row in range(len(starts)):
        may_be_a_float = data[np.uint64(max(ends[row] - 2, 0))] == ord(".")
        if may_be_a_float or _could_be(lengths, data, starts[row], ends[row] - starts[row]):
            return True
    return False


@kernel
def _is_one_of(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    wanted: np.ndarray,
    wanted_starts: np.ndarray,
    wanted_ends: np.ndarray,
) -> np.ndarray:
    found, lengths = np.zeros(len(starts), np.bool_), _lengths_by_first_byte(wanted, wanted_starts, wanted_ends)
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        if not _could_be(lengths, data, start, length):  # nearly all rows
            continue
        for place in range(len(wanted_starts)):
            if wanted_ends[place] - wanted_starts[place] == length:
                found[row] |= same_bytes(data, start, wanted, wanted_starts[place], length)
    return found


@kernel
def _ends_of_whole_numbers(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    trimmed = ends.copy()
    for row in range(len(starts)):
        at, point = starts[row], ends[row] - 2
        if at < point and data[np.uint64(point)] == ord(".") and data[np.uint64(point + 1)] == ord("0"):
            at += data[at] == ord("-")
            while ord("0") <= data[at] <= ord("9"):
                at += 1
            if at == point:
                trimmed[row] = point
    return trimmed
