"""The lexicon's kernels. One table of spellings serves tokens and words, since most tokens are spelled as their word.

A spelling's value has two halves: what it means as a token, and the number of the word that is spelled so.
"""

from typing import NamedTuple

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, bytes_below, copy_lanes, low_bits, prefetch
from voxfit_models.vocabulary.hashing import Seeds, quick_hash
from voxfit_models.vocabulary.slots import LOOKAHEAD, fetch_lines, first_line, in_first_line, slot_for

# A meaning is a word's number, or `DROPPED`, or `RUNS - p` for the run of several at `runs[p]`. Until the normaliser
# has read a token it is `UNREAD`, and then `_WAITING - w` for the w-th token that waits.
DROPPED, RUNS, _UNREAD, _WAITING = -1, -2, -(1 << 30), -(1 << 30) - 1
_NOTHING = RUNS
"""The run at place 0 is empty."""
_NO_WORD = -1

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
        _set(table, slot, _UNREAD, _NO_WORD)
    return slot


@inlined
def _word_at(table: Table, slot: np.uint64, data: np.ndarray, start: int, length: int) -> int:
    """The number of the word with this entry and spelling. A new one gets the next."""
    if _word(table, slot) == _NO_WORD:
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
        meaning = _NOTHING
    elif _are_small_letters(data, start, length):
        meaning = _word_at(table, slot, data, start, length)
    else:
        meaning = _WAITING - table.sizes[WAITING]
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
            fetch_lines(slots, keys[i])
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
    """An empty one gets `DROPPED`."""
    numbers = np.full(len(starts), DROPPED, np.int32)
    for i in range(len(starts)):
        ahead = min(i + LOOKAHEAD // 4, len(starts) - 1)
        prefetch(table.slots, first_line(table.slots, quick_hash(data, starts[ahead], ends[ahead], table.seeds)))
        if ends[i] > starts[i]:
            slot = _entry(table, quick_hash(data, starts[i], ends[i], table.seeds))
            numbers[i] = _word_at(table, slot, data, starts[i], ends[i] - starts[i])
    return numbers


@kernel
def define(
    table: Table, keys: np.ndarray, numbers: np.ndarray, owners: np.ndarray, runs: np.ndarray, size: int
) -> tuple[np.ndarray, int]:
    """Give each waiting token, known by its key, the words that it owns. Returns the meanings and the runs' size."""
    meanings, end = np.full(len(keys), _NOTHING, np.int32), 0  # a token that owns no word is white space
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
