"""What a token means, as one number: a word's own, or else a negative one that leads to a run of any number of words.

The runs lie in one array. Each is the number of its words, the number of its parts that gave no word, and the words.
"""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import VECTOR_BYTES, U, copy_lanes
from voxfit_models.vocabulary.index import grown

NO_WORD = -1
"""What stands among a token's words for a part that gave none."""
WHITE_SPACE, _DROPPED = ~0, ~2
"""The first two runs. The run at place p has the meaning ~p."""
FIRST_WAITING = -(1 << 30) - 1
"""Tokens that wait for the normaliser count down from here."""

_HEAD = 2
COPIED_AT_ONCE = VECTOR_BYTES // 4
_ROWS_A_TURN = 4


class Runs:
    """The runs of one lexicon."""

    def __init__(self) -> None:
        self._runs, self._size = grown(np.array([0, 0, 0, 1], np.int32), 4 + COPIED_AT_ONCE), 4

    def meanings(self, tokens: int, numbers: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Of so many tokens, from the numbers of their words and the token of each. A token's words stand together."""
        self._runs = grown(self._runs, self._size + (1 + _HEAD) * len(numbers) + COPIED_AT_ONCE)
        meanings, self._size = _define(tokens, numbers, owners, self._runs, self._size)
        return meanings

    def translate(
        self, meanings: np.ndarray, rows: np.ndarray, events: int, awaited: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The tokens' words, each word's row, and each event's dropped parts. `awaited` is for the tokens that wait.

        `meanings` and `rows` must be followed by room for `COPIED_AT_ONCE` more.
        """
        return _translate(meanings, rows, events, awaited, self._runs)


@kernel
def _define(
    tokens: int, numbers: np.ndarray, owners: np.ndarray, runs: np.ndarray, size: int
) -> tuple[np.ndarray, int]:
    meanings, end = np.full(tokens, WHITE_SPACE, np.int32), 0
    while end < len(owners):
        start, token, words = end, owners[end], 0
        while end < len(owners) and owners[end] == token:
            runs[size + _HEAD + words] = numbers[end]
            words, end = words + (numbers[end] != NO_WORD), end + 1
        if end - start == 1:
            meanings[token] = numbers[start] if words else _DROPPED
        else:
            meanings[token], runs[size], runs[size + 1] = ~size, words, end - start - words
            size += _HEAD + words
    return meanings, size


@kernel
def _translate(
    meanings: np.ndarray, token_rows: np.ndarray, events: int, awaited: np.ndarray, runs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # The few tokens that mean a run are listed first. Those between them are then only copied.
    others, listed = np.empty(len(meanings) + 1, np.uint32), U(0)
    for i in range(len(meanings)):
        if meanings[i] <= FIRST_WAITING:
            meanings[i] = awaited[FIRST_WAITING - meanings[i]]
        others[listed] = i
        listed += U(meanings[i] < 0)
    size = len(meanings)
    for other in others[:listed]:
        size += runs[U(~meanings[other])] - 1
    numbers, rows = np.empty(size + COPIED_AT_ONCE, np.int32), np.empty(size + COPIED_AT_ONCE, np.int32)
    dropped, found, done = np.zeros(events, np.int32), 0, 0
    for other in others[:listed]:
        _copy(numbers, found, meanings, done, other - done)
        _copy(rows, found, token_rows, done, other - done)
        run, row = U(~meanings[other]), np.uint32(token_rows[other])
        found, done = found + other - done, other + 1
        _copy(numbers, found, runs, np.int64(run) + _HEAD, runs[run])  # type: ignore[arg-type]
        for at in range(found, found + runs[run] + 1, _ROWS_A_TURN):
            for more in range(_ROWS_A_TURN):
                rows[U(at + more)] = row
        found += runs[run]
        dropped[row] += runs[run + U(1)]
    _copy(numbers, found, meanings, done, len(meanings) - done)
    _copy(rows, found, token_rows, done, len(meanings) - done)
    return numbers[:size], rows[:size], dropped


@inlined
def _copy(target: np.ndarray, to: int, source: np.ndarray, at: int, count: int) -> None:
    for done in range(0, count + 1, COPIED_AT_ONCE):
        copy_lanes(target, to + done, source, at + done)
