"""The engine's one hash table. It maps 64-bit hashes to values that are not 0.

Four pairs of a key and its value fill a cache line, which one instruction searches. So a key that is there is nearly
always found without a branch that the processor could guess wrong.
"""

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, lowest_bit, numbers_equal, prefetch

LOOKAHEAD = 96
"""How many items ahead a loop asks for the memory that it will need."""
MAX_KEYS = 3 << 29
"""The next size of table would have numbers past 32 bits."""

_LINE = VECTOR_BYTES // 8
_KEYS, _VALUES = U(0b01010101), U(0b10101010)
_FEWEST_SLOTS, _MANY_SLOTS = 1 << 13, 1 << 20
"""Up to the second, a table grows fourfold."""


def empty_slots(keys: int = 0) -> np.ndarray:
    """With room for so many."""
    size = 2 * max(_FEWEST_SLOTS, 1 << (4 * keys // 3).bit_length())
    slots = np.zeros(size + _LINE, U)
    return slots[-slots.ctypes.data % VECTOR_BYTES // 8 :][:size]


def room_in(slots: np.ndarray) -> int:
    """The table may be three quarters full, since fresh memory costs more than the probes do."""
    return len(slots) * 3 // 8


def enlarged(slots: np.ndarray) -> np.ndarray:
    if room_in(slots) >= MAX_KEYS:
        raise VoxfitError(f"There are over {MAX_KEYS:,} distinct words, cookies or searches. Read fewer days.")
    larger = empty_slots(room_in(slots) * (2 if len(slots) // 2 < _MANY_SLOTS else 1))
    _move(slots, larger)
    return larger


@inlined
def first_line(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return key & U(len(slots) - _LINE)


@inlined
def slot_for(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where the key stands, or else where it is to go. Its value follows it, and is 0 in the second case."""
    line = first_line(slots, key)
    found = numbers_equal(slots, line, key) & _KEYS
    while not found:
        found = (numbers_equal(slots, line, U(0)) & _VALUES) >> U(1)
        if not found:
            line = first_line(slots, line + U(_LINE))
            found = numbers_equal(slots, line, key) & _KEYS
    return line + U(lowest_bit(found))


@inlined
def in_first_line(slots: np.ndarray, key: np.uint64, otherwise: np.uint64) -> np.uint64:
    """The key's value, if its first line has it."""
    line = first_line(slots, key)
    found = numbers_equal(slots, line, key) & _KEYS
    value = slots[line + U(lowest_bit(found)) % U(_LINE) + U(1)]
    return value if (found != 0) & (value != 0) else otherwise


@inlined
def fetch_next_line(slots: np.ndarray, key: np.uint64) -> None:
    """Where a search will go on if the key's first line is full."""
    prefetch(slots, first_line(slots, key + U(_LINE)))


@kernel
def _move(slots: np.ndarray, larger: np.ndarray) -> None:
    for old in range(0, len(slots), 2):
        if slots[old + 1]:
            slot = slot_for(larger, slots[old])
            larger[slot], larger[slot + U(1)] = slots[old], slots[old + 1]
