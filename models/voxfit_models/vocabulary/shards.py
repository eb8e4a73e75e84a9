"""Dealing rows out by their hashes, so that all rows of one key meet in one shard."""

from itertools import pairwise

import numpy as np

from voxfit_models.native.compiled import inlined, kernel


def deal(hashes: np.ndarray, shards: int) -> list[np.ndarray]:
    """The rows of each shard, in their order."""
    rows, bounds = rows_by_shard(hashes, shards)
    return [rows[start:end] for start, end in pairwise(bounds.tolist())]


@inlined
def _shard(hashed: np.uint64, shards: int) -> np.uint64:
    """By the upper bits, since a `KeyIndex` uses the lower ones."""
    return (hashed >> np.uint64(32)) * np.uint64(shards) >> np.uint64(32)


@kernel
def rows_by_shard(hashes: np.ndarray, shards: int) -> tuple[np.ndarray, np.ndarray]:
    """The same in one array, with the bounds between the shards."""
    bounds = np.zeros(shards + 1, np.int64)
    for i in range(len(hashes)):
        bounds[_shard(hashes[i], shards) + np.uint64(1)] += 1
    for shard in range(shards):
        bounds[shard + 1] += bounds[shard]
    rows, places = np.empty(len(hashes), np.int64), bounds.copy()
    for i in range(len(hashes)):
        own = _shard(hashes[i], shards)
        rows[np.uint64(places[own])] = i
        places[own] += 1
    return rows, bounds
