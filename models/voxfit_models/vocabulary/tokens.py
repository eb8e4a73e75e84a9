"""Cutting queries into hashed tokens. It keeps no state, so batches can be cut in parallel."""

from typing import NamedTuple

import numpy as np

from voxfit_models.compiled import kernel
from voxfit_models.instructions import LANES, bytes_equal, low_bits, lowest_bit, without_lowest_bit
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import Secret, quick_hash


class Tokens(NamedTuple):
    """What stands between the spaces of some events' queries. Other white space is left to the normaliser."""

    data: np.ndarray
    spans: np.ndarray
    """Each token's start and end in `data`, and the row of its event."""
    hashes: np.ndarray
    cookies: np.ndarray
    """A quick hash for each event."""


def tokenise(events: Events, secret: Secret) -> Tokens:
    queries = events.queries
    most = (int(queries.ends.sum() - queries.starts.sum()) + len(events)) // 2 + 1
    spans, hashes = np.empty((most, 3), np.int32), np.empty(most, np.uint64)
    found = _cut(*queries, secret.quick, spans, hashes)
    return Tokens(queries.data, spans[:found], hashes[:found], secret.quick_hashes(events.cookies))


@kernel
def _cut(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, seeds: np.ndarray, spans: np.ndarray, hashes: np.ndarray
) -> int:
    found = np.uint64(0)
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        for at in range(start, end + 1, LANES):
            # The query's end counts as one more space.
            spaces = (bytes_equal(data, at, 0x20) | ~low_bits(end - at)) & low_bits(end - at + 1)
            while spaces:
                space = at + lowest_bit(spaces)
                spans[found, 0], spans[found, 1], spans[found, 2] = start, space, row
                found += np.uint64(space > start)
                start, spaces = space + 1, without_lowest_bit(spaces)
    for i in range(found):
        hashes[i] = quick_hash(data, np.int64(spans[i, 0]), np.int64(spans[i, 1]), seeds)  # type: ignore[arg-type]
    return found  # type: ignore[return-value]
