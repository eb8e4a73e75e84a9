"""The engine's one hash table: it numbers 64-bit hashes 0, 1, 2... in order of arrival."""

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import prefetch

LOOKAHEAD = 96
"""How many items ahead a loop asks for the memory that it will need."""
_FIRST_SLOTS, _LARGE = 1 << 12, 1 << 20
MAX_KEYS = 3 << 29
"""The next size of table would have numbers past 32 bits."""


def grown(array: np.ndarray, rows: int) -> np.ndarray:
    """The array itself if it has that many rows, or else a longer copy that ends in zeros."""
    if rows <= len(array):
        return array
    longer = np.zeros((max(rows, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class KeyIndex:
    """Open addressing. The table may be three quarters full, since fresh memory costs more than the probes do."""

    def __init__(self, expected: int = 0) -> None:
        self._size = 0
        self._keys = np.zeros(0, np.uint64)
        self._make_room(max(_FIRST_SLOTS, 1 << (2 * expected).bit_length()))

    @classmethod
    def of(cls, keys: np.ndarray) -> "KeyIndex":
        index = cls(len(keys))
        index.add(keys)
        return index

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        """The keys, by number."""
        return self._keys[: self._size]

    def add(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and the places in `keys` where new ones first stand."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        before, done = self._size, 0
        while True:
            done, self._size = _add(self._slots, self._keys, self._size, keys, done, numbers, firsts, before)
            if done == len(keys):
                return numbers, firsts[: self._size - before]
            if self._size >= MAX_KEYS:
                raise VoxfitError(f"There are over {MAX_KEYS:,} distinct words, cookies or searches. Read fewer days.")
            self._make_room(len(self._slots) // 2 * (4 if self._size < _LARGE else 2))

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or -1."""
        return _find(self._slots, keys)

    def _make_room(self, slots: int) -> None:
        held, self._size = self.keys, 0
        self._slots = np.zeros(2 * slots, np.uint64)  # (key, number + 1) pairs
        self._keys = np.empty(slots * 3 // 4, np.uint64)
        # In order of arrival, so that frequent keys, which come early, are found at the first probe.
        self.add(held)


@kernel
def _find(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    numbers, one, mask = np.empty(len(keys), np.int32), np.uint64(1), np.uint64(len(slots) - 2)
    for i in range(len(keys)):
        prefetch(slots, keys[min(i + LOOKAHEAD, len(keys) - 1)] & mask)
        slot = keys[i] & mask
        while slots[slot + one] and slots[slot] != keys[i]:
            slot = (slot + one + one) & mask
        numbers[i] = np.int64(slots[slot + one]) - 1
    return numbers


@kernel
def _add(
    slots: np.ndarray,
    held: np.ndarray,
    size: int,
    keys: np.ndarray,
    done: int,
    numbers: np.ndarray,
    firsts: np.ndarray,
    before: int,
) -> tuple[int, int]:
    """Number `keys[done:]` until `held` is full. Returns how far it came, and the new size."""
    one, mask = np.uint64(1), np.uint64(len(slots) - 2)
    for i in range(np.uint64(done), np.uint64(len(keys))):
        ahead = keys[min(i + np.uint64(LOOKAHEAD), np.uint64(len(keys) - 1))] & mask
        prefetch(slots, ahead)
        prefetch(slots, ahead + np.uint64(4))  # a probe or two on may lie in the next cache line
        key = keys[i]
        slot = key & mask
        while slots[slot] != key or not slots[slot + one]:
            if not slots[slot + one]:
                if size == len(held):
                    return np.int64(i), size  # type: ignore[return-value]
                held[size], firsts[size - before] = key, i
                size += 1
                slots[slot], slots[slot + one] = key, size
                break
            slot = (slot + one + one) & mask
        numbers[i] = slots[slot + one] - one
    return len(keys), size
