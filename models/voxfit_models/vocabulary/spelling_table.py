"""The lexicon's kernels. One table of spellings serves tokens and words, since most tokens are spelled as their word.

A spelling's value has two halves: what it means as a token, and the number of the word that is spelled so.
"""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, bytes_below, copy_lanes, low_bits, prefetch
from voxfit_models.vocabulary.hashing import quick_hash
from voxfit_models.vocabulary.slots import U, first_line, slot_for

# A meaning is a word's number, or `DROPPED`, or `RUNS - p` for the run of several at `runs[p]`. Until the normaliser
# has read a token it is `UNREAD`, and then `_WAITING - w` for the w-th token that waits.
DROPPED, RUNS, _UNREAD, _WAITING = -1, -2, -(1 << 30), -(1 << 30) - 1
_NO_WORD = -1

ENTRIES, WORDS, WAITING = range(3)
SLOTS_A_TOKEN = 2
"""A new token may take one for itself, and one for its lower case."""
_RING = 128
"""Tokens are hashed, and their lines fetched, this far ahead."""
_HALF = U(32)


class Table(NamedTuple):
    """All that the kernels change."""

    slots: np.ndarray
    letters: np.ndarray
    bounds: np.ndarray
    """Those two spell the words."""
    sizes: np.ndarray
    """By `ENTRIES`, `WORDS` and `WAITING`."""
    seeds: np.ndarray


@inlined
def _meaning(table: Table, slot: np.uint64) -> int:
    return int(np.int32(table.slots[slot + U(1)]))


@inlined
def _word(table: Table, slot: np.uint64) -> int:
    return int(table.slots[slot + U(1)] >> _HALF) - 2


@inlined
def _set(table: Table, slot: np.uint64, meaning: int, word: int) -> None:
    table.slots[slot + U(1)] = U(np.uint32(meaning)) | U(word + 2) << _HALF


@inlined
def _entry(table: Table, key: np.uint64) -> np.uint64:
    slot = slot_for(table.slots, key)
    if not table.slots[slot + U(1)]:
        table.slots[slot] = key
        table.sizes[ENTRIES] += 1
        _set(table, slot, _UNREAD, _NO_WORD)
    return slot


@inlined
def _word_at_the_end(table: Table, length: int) -> int:
    """The number of the word that has just been written after the last one. It is kept only if it is new."""
    words = table.sizes[WORDS]
    start = table.bounds[words]
    slot = _entry(table, quick_hash(table.letters, start, start + length, table.seeds))
    if _word(table, slot) == _NO_WORD:
        table.sizes[WORDS], table.bounds[words + 1] = words + 1, start + length
        _set(table, slot, _meaning(table, slot), words)
    return _word(table, slot)


@inlined
def _are_ascii_letters(data: np.ndarray, start: int, length: int) -> bool:
    capitals = bytes_below(data, start, ord("Z") + 1) & ~bytes_below(data, start, ord("A"))
    small = bytes_below(data, start, ord("z") + 1) & ~bytes_below(data, start, ord("a"))
    return length <= VECTOR_BYTES and not low_bits(length) & ~(capitals | small)


@inlined
def _read_first_time(table: Table, key: np.uint64, data: np.ndarray, start: int, length: int) -> int:
    """Under every normaliser, ASCII letters mean themselves in lower case. Any other token must wait for it."""
    slot = _entry(table, key)
    if _are_ascii_letters(data, start, length):
        end = table.bounds[table.sizes[WORDS]]
        copy_lanes(table.letters, end, data, start, 0x20)
        meaning = _word_at_the_end(table, length)
    else:
        meaning = _WAITING - table.sizes[WAITING]
        table.sizes[WAITING] += 1
    _set(table, slot, meaning, _word(table, slot))
    return meaning


@kernel
def look_up(
    table: Table,
    room: int,
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    done: int,
    meanings: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Fill `meanings` from `done` on until the table is full, and list the tokens that wait. Returns its end."""
    slots, seeds, keys, last = table.slots, table.seeds, np.empty(_RING, U), U(len(starts) - 1)
    for i in range(U(done), U(min(done + _RING, len(starts)))):
        keys[i % U(_RING)] = quick_hash(data, np.int64(starts[i]), np.int64(ends[i]), seeds)
    for i in range(U(done), U(len(starts))):
        key, ahead = keys[i % U(_RING)], min(i + U(_RING), last)
        keys[i % U(_RING)] = later = quick_hash(data, np.int64(starts[ahead]), np.int64(ends[ahead]), seeds)
        prefetch(slots, first_line(slots, later))
        value = slots[slot_for(slots, key) + U(1)]
        meanings[i] = np.int32(value)
        if not value or np.int32(value) == _UNREAD:
            if table.sizes[ENTRIES] + SLOTS_A_TOKEN > room:
                return np.int64(i)  # type: ignore[return-value]
            waiting[table.sizes[WAITING]] = i
            meanings[i] = _read_first_time(table, key, data, starts[i], ends[i] - starts[i])
    return len(starts)


@kernel
def number_words(table: Table, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An empty one gets `DROPPED`."""
    numbers = np.full(len(starts), DROPPED, np.int32)
    for i in range(len(starts)):
        ahead = min(i + _RING // 4, len(starts) - 1)
        prefetch(table.slots, first_line(table.slots, quick_hash(data, starts[ahead], ends[ahead], table.seeds)))
        for done in range(0, ends[i] - starts[i], VECTOR_BYTES):
            copy_lanes(table.letters, table.bounds[table.sizes[WORDS]] + done, data, starts[i] + done, 0)
        if ends[i] > starts[i]:
            numbers[i] = _word_at_the_end(table, ends[i] - starts[i])
    return numbers


@kernel
def define(
    table: Table, keys: np.ndarray, numbers: np.ndarray, owners: np.ndarray, runs: np.ndarray, size: int
) -> tuple[np.ndarray, int]:
    """Give each waiting token, known by its key, the words that it owns. Returns the meanings and the runs' size."""
    meanings, end = np.full(len(keys), RUNS, np.int32), 0  # the run at place 0 is empty: such a token is white space
    while end < len(owners):
        start, token = end, owners[end]
        while end < len(owners) and owners[end] == token:
            end += 1
        if end - start == 1:
            meanings[token] = numbers[start]
            continue
        meanings[token], runs[size] = RUNS - size, end - start
        for i in range(start, end):
            size += 1
            runs[size] = numbers[i]
        size += 1
    for token in range(len(keys)):
        slot = slot_for(table.slots, keys[token])
        _set(table, slot, meanings[token], _word(table, slot))
    return meanings, size


@kernel
def translate(
    meanings: np.ndarray,
    token_rows: np.ndarray,
    defined: np.ndarray,
    runs: np.ndarray,
    numbers: np.ndarray,
    rows: np.ndarray,
    dropped: np.ndarray,
) -> int:
    """Returns how many words there are, even if `numbers` and `rows` were too short for them."""
    found, spare = U(0), U(len(numbers) - 1)
    for i in range(len(meanings)):
        meaning, row = meanings[i], np.uint32(token_rows[i])
        if meaning <= _WAITING:
            meaning = defined[_WAITING - meaning]
        if meaning >= DROPPED:
            numbers[min(found, spare)], rows[min(found, spare)] = meaning, row
            found += U(meaning != DROPPED)
            dropped[row] += meaning == DROPPED
            continue
        run = RUNS - meaning
        for place in range(run + 1, run + 1 + runs[run]):
            numbers[min(found, spare)], rows[min(found, spare)] = runs[place], row
            found += U(runs[place] != DROPPED)
            dropped[row] += runs[place] == DROPPED
    return np.int64(found)  # type: ignore[return-value]
