"""The words that databases and trackers write where they have no value."""

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.scanning import same_bytes

NO_VALUE = Texts.of(["NULL", "\\N"])
"""In any field. A `null` in lower case may have been typed."""
NO_COOKIE = Texts.of(["NULL", "\\N", "null", "None", "-", "undefined", "(not set)"])


def without(markers: Texts, texts: Texts) -> Texts:
    """The texts, with each that is one of the markers made absent."""
    if not (found := is_one_of(markers, texts)).any():
        return texts
    return Texts(texts.data, np.where(found, 0, texts.starts), np.where(found, 0, texts.ends))


def is_one_of(wanted: Texts, texts: Texts) -> np.ndarray:
    return _is_one_of(*texts, *wanted)


@kernel
def _is_one_of(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    wanted: np.ndarray,
    wanted_starts: np.ndarray,
    wanted_ends: np.ndarray,
) -> np.ndarray:
    found, first_bytes = np.zeros(len(starts), np.bool_), np.zeros(256, np.bool_)
    longest = 0
    for place in range(len(wanted_starts)):
        first_bytes[wanted[wanted_starts[place]]] = True
        longest = max(longest, wanted_ends[place] - wanted_starts[place])
    for row in range(len(starts)):
        start, length = starts[row], ends[row] - starts[row]
        if length > longest or not first_bytes[data[np.uint64(start)]]:  # nearly all rows
            continue
        for place in range(len(wanted_starts)):
            if wanted_ends[place] - wanted_starts[place] == length:
                found[row] |= same_bytes(data, start, wanted, wanted_starts[place], length)
    return found
