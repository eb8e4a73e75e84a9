"""The lexicon's kernels. One table of spellings serves tokens and words, since most tokens are spelled as their word.

A spelling's value has two halves: what it means as a token, and the number of the word that is spelled so.
"""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, bytes_below, copy_lanes, low_bits, prefetch
from voxfit_models.vocabulary.hashing import Seeds, quick_hash
from voxfit_models.vocabulary.meanings import FIRST_WAITING, NO_WORD, WHITE_SPACE
from voxfit_models.vocabulary.slots import LOOKAHEAD, fetch_next_line, first_line, in_first_line, slot_for

_UNREAD = FIRST_WAITING + 1
"""The meaning of a spelling that has not come as a token."""

ENTRIES, WORDS, WAITING = range(3)
TOKENS_A_TURN = 1 << 11
"""Few enough for their lines of the table to stay in the cache."""
_HALF = U(32)


class Table(NamedTuple):
    """All that the kernels change."""

    slots: np.ndarray
    letters: np.ndarray
    bounds: np.ndarray
    """Those two spell the words."""
    sizes: np.ndarray
    """By `ENTRIES`, `WORDS` and `WAITING`."""
    seeds: Seeds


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
        _set(table, slot, _UNREAD, NO_WORD)
    return slot


@inlined
def _word_at(table: Table, slot: np.uint64, data: np.ndarray, start: int, length: int) -> int:
    """The number of the word with this entry and spelling. A new one gets the next."""
    if _word(table, slot) == NO_WORD:
        words = table.sizes[WORDS]
        for done in range(0, length, VECTOR_BYTES):
            copy_lanes(table.letters, table.bounds[words] + done, data, start + done)
        table.sizes[WORDS], table.bounds[words + 1] = words + 1, table.bounds[words] + length
        _set(table, slot, _meaning(table, slot), words)
    return _word(table, slot)


@inlined
def _are_small_letters(data: np.ndarray, start: int, length: int) -> bool:
    small = bytes_below(data, start, ord("z") + 1) & ~bytes_below(data, start, ord("a"))
    return length <= VECTOR_BYTES and not low_bits(length) & ~small


@inlined
def _read_first_time(table: Table, slot: np.uint64, data: np.ndarray, start: int, length: int) -> None:
    """Under every normaliser, the letters a to z mean themselves. Any other token must wait for it."""
    if not length:
        meaning = WHITE_SPACE
    elif _are_small_letters(data, start, length):
        meaning = _word_at(table, slot, data, start, length)
    else:
        meaning = FIRST_WAITING - table.sizes[WAITING]
        table.sizes[WAITING] += 1
    _set(table, slot, meaning, _word(table, slot))


@kernel
def look_up(
    table: Table,
    room: int,
    data: np.ndarray,
    bounds: np.ndarray,
    done: int,
    meanings: np.ndarray,
    waiting: np.ndarray,
) -> int:
    """Fill `meanings` from `done` on until the table is full, and list the tokens that wait. Returns its end.

    Nearly all tokens are found in their first line. Those that are not are put off, so that the loop has no branch.
    """
    slots, seeds = table.slots, table.seeds
    keys, put_off = np.empty(TOKENS_A_TURN, U), np.empty(TOKENS_A_TURN, np.uint32)
    while done < len(meanings) and table.sizes[ENTRIES] + TOKENS_A_TURN <= room:
        first, count, left = U(done), U(min(TOKENS_A_TURN, len(meanings) - done)), U(0)
        for i in range(count):
            keys[i] = key = quick_hash(data, np.int64(bounds[first + i]), bounds[first + i + U(1)] - 1, seeds)
            prefetch(slots, first_line(slots, key))
        for i in range(count):
            meanings[first + i] = meaning = np.int32(in_first_line(slots, keys[i], U(np.uint32(_UNREAD))))
            put_off[left] = i
            left += U(meaning == _UNREAD)
        for i in put_off[:left]:
            fetch_next_line(slots, keys[i])
        for i in put_off[:left]:
            slot, token = _entry(table, keys[i]), first + i
            if _meaning(table, slot) == _UNREAD:
                waiting[table.sizes[WAITING]] = token
                _read_first_time(table, slot, data, bounds[token], bounds[token + U(1)] - 1 - bounds[token])
            meanings[token] = _meaning(table, slot)
        done += np.int64(count)  # type: ignore[assignment]
    return done


@kernel
def number_words(table: Table, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """An empty one gets `NO_WORD`."""
    numbers = np.full(len(starts), NO_WORD, np.int32)
    for i in range(len(starts)):
        ahead = min(i + LOOKAHEAD // 4, len(starts) - 1)
        prefetch(table.slots, first_line(table.slots, quick_hash(data, starts[ahead], ends[ahead], table.seeds)))
        if ends[i] > starts[i]:
            slot = _entry(table, quick_hash(data, starts[i], ends[i], table.seeds))
            numbers[i] = _word_at(table, slot, data, starts[i], ends[i] - starts[i])
    return numbers


@kernel
def set_meanings(table: Table, keys: np.ndarray, meanings: np.ndarray) -> None:
    """Of the tokens that waited, each known by its key."""
    for token in range(len(keys)):
        slot = slot_for(table.slots, keys[token])
        _set(table, slot, meanings[token], _word(table, slot))
