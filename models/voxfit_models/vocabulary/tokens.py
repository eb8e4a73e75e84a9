"""Cutting queries into tokens."""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import VECTOR_BYTES, bytes_equal, low_bits, lowest_bit, without_lowest_bit
from voxfit_models.vocabulary.events import Events, Texts
from voxfit_models.vocabulary.hashing import Secret

TOKENS_A_TURN = 5
"""Most queries then take one turn of the loop, which the processor can predict."""


class Tokens(NamedTuple):
    """What stands between the spaces of some events' queries. Other white space is left to the normaliser."""

    texts: Texts
    rows: np.ndarray
    size: int
    """At least the bytes of them all."""
    cookies: np.ndarray
    """A quick hash for each event."""
    weights: np.ndarray | None


def tokenise(events: Events, secret: Secret) -> Tokens:
    queries = events.queries
    size = int(queries.ends.sum() - queries.starts.sum())
    most = (size + len(events)) // 2 + 1
    # Narrow offsets are quicker, but would wrap around in a buffer of 2 GiB.
    starts, ends = np.empty((2, most), np.int32 if len(queries.data) < 2**31 else np.int64)
    rows = np.empty(most, np.int32)
    found = _cut(*queries, starts, ends, rows)
    texts = Texts(queries.data, starts[:found], ends[:found])
    return Tokens(texts, rows[:found], size, secret.quick_hashes(events.cookies), events.weights)


@kernel
def _cut(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, rows: np.ndarray
) -> np.uint64:
    found = np.uint64(0)
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        for at in range(start, end + 1, VECTOR_BYTES):
            # The query's end counts as one more space.
            spaces = (bytes_equal(data, at, 0x20) | ~low_bits(end - at)) & low_bits(end - at + 1)
            while spaces:
                for _ in range(TOKENS_A_TURN):
                    space = at + lowest_bit(spaces) if spaces else start - 1
                    firsts[found], lasts[found], rows[found] = start, space, row
                    found += np.uint64(space > start)
                    start, spaces = space + 1, without_lowest_bit(spaces)
    return found
