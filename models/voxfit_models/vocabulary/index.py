"""Numbering 64-bit hashes 0, 1, 2... in order of arrival."""

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.native.instructions import U, prefetch
from voxfit_models.vocabulary.slots import LOOKAHEAD, empty_slots, enlarged, first_line, room_in, slot_for


def grown(array: np.ndarray, rows: int) -> np.ndarray:
    """The array itself if it has that many rows, or else a longer copy that ends in zeros.

    Those take no memory until they are written, so it can grow in few steps.
    """
    if rows <= len(array):
        return array
    longer = np.zeros((max(rows, 4 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class KeyIndex:
    """A table whose value for a key is its number plus one."""

    def __init__(self, expected: int = 0) -> None:
        self._size, self._slots = 0, empty_slots(expected)
        self._keys = np.empty(room_in(self._slots), U)

    @classmethod
    def of(cls, keys: np.ndarray) -> KeyIndex:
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
            self._slots = enlarged(self._slots)
            self._keys = grown(self._keys, room := room_in(self._slots))[:room]

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's number, or -1."""
        return _find(self._slots, keys)


@kernel
def _find(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        prefetch(slots, first_line(slots, keys[U(min(i + LOOKAHEAD, len(keys) - 1))]))
        numbers[i] = np.int64(slots[slot_for(slots, keys[i]) + U(1)]) - 1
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
    for i in range(U(done), U(len(keys))):
        prefetch(slots, first_line(slots, keys[min(i + U(LOOKAHEAD), U(len(keys) - 1))]))
        slot = slot_for(slots, keys[i])
        if not slots[slot + U(1)]:
            if size == len(held):
                return np.int64(i), size  # type: ignore[return-value]
            held[size], firsts[size - before] = keys[i], i
            size += 1
            slots[slot], slots[slot + U(1)] = keys[i], size
        numbers[i] = slots[slot + U(1)] - U(1)
    return len(keys), size
