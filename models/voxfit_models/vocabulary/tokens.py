"""Cutting queries into tokens."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.bit_lists import SPARE_PLACES, list_bits
from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, bytes_equal, copy_lanes_in_lower_case, low_bits
from voxfit_models.vocabulary.events import Events, Texts
from voxfit_models.vocabulary.hashing import Secret

MAX_BYTES = 2**31 - 2 * VECTOR_BYTES
"""Of one batch's queries, for their places to fit 32 bits. Readers make far smaller batches."""
_SPACE = 0x20
_ROWS_A_TURN = 8
"""Most queries then take one turn of the loop, which the processor can predict."""


class Tokens(NamedTuple):
    """What stands between the spaces of some events' queries, which may be nothing. Other white space stays in."""

    letters: np.ndarray
    """With ASCII in lower case, which every normaliser starts with. One spare byte follows each token."""
    bounds: np.ndarray
    rows: np.ndarray
    cookies: np.ndarray
    """A quick hash for each event."""
    weights: np.ndarray | None

    def texts(self, places: np.ndarray) -> Texts:
        return Texts(self.letters, self.bounds[places].astype(np.int64), self.bounds[places + 1].astype(np.int64) - 1)


def tokenise(events: Events, secret: Secret) -> Tokens:
    return Tokens(*_cut(*events.queries), secret.quick_hashes(events.cookies), events.weights)


@kernel
def _cut(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(starts)
    for row in range(len(starts)):
        size += ends[row] - starts[row]
    if size > MAX_BYTES:
        raise MemoryError
    letters = np.empty(size + VECTOR_BYTES, np.uint8)
    bounds, rows = np.empty(size + 1 + SPARE_PLACES, np.int32), np.empty(size + VECTOR_BYTES, np.int32)
    size, found, bounds[0] = 0, U(0), 0
    for row in range(len(starts)):
        start, length, to = starts[row], ends[row] - starts[row], found
        for done in range(0, length + 1, VECTOR_BYTES):
            copy_lanes_in_lower_case(letters, size + done, data, start + done)
            inside = low_bits(length - done)
            spaces = bytes_equal(data, start + done, _SPACE) & inside | inside + U(1)  # the end counts as one
            found = list_bits(spaces, size + done + 1, bounds, found + U(1)) - U(1)
        size += length + 1
        while to < found:
            for _ in range(_ROWS_A_TURN):
                rows[to] = row
                to += U(1)
    return letters, bounds[: found + U(1)], rows[:found]
