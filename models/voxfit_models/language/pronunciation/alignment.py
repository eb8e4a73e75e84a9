"""Which phones each letter of a dictionary's words stands for, found by expectation maximisation."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.native.compiled import kernel

ROUNDS = 6
PENALTY = 0.1
"""At the start, a letter is this much less likely to have a phone more, or none, than to have one."""
TIE = 1e-9
"""A doubled letter has two equal alignments. Rounding must not choose between them, or words would disagree."""
SILENT = 0
"""The run of no phones."""


class Ragged(NamedTuple):
    """Lists of numbers, one after another."""

    values: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], numbers: dict[str, int]) -> Self:
        values = np.array([numbers[symbol] for symbols in lists for symbol in symbols], np.int64)
        return cls(values, np.cumsum([0, *map(len, lists)]))


def align(letters: Ragged, phones: Ragged, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """For each letter the number of a run of phones, and each run's phones, filled up with -1.

    No entry may have more than `longest` phones for each letter.
    """
    starting, runs = _runs(phones.values, longest)
    lengths = (runs >= 0).sum(axis=1)
    table = np.tile(PENALTY ** np.abs(lengths - 1.0), (letters.values.max() + 1, 1))
    for _ in range(ROUNDS):
        expected = np.full(table.shape, 1e-30)
        _expect(*letters, starting, phones.bounds, table, expected)
        table = expected / expected.sum(axis=1, keepdims=True)
    chosen = np.zeros(len(letters.values), np.int64)
    _choose(*letters, starting, phones.bounds, np.log(table), chosen)
    return chosen, runs


def _runs(phones: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The number of the run of each length that starts at each place, and the runs."""
    size, padded = phones.max() + 1, np.append(phones, np.zeros(longest + 1, np.int64))
    starting, runs = np.full((len(phones) + 1, longest + 1), SILENT), np.full((1, longest), -1)
    for length in range(1, longest + 1):
        keys = starting[:, length - 1] * size + padded[length - 1 : length + len(phones)]
        distinct, inverse = np.unique(keys, return_inverse=True)
        starting[:, length] = len(runs) + inverse
        longer = runs[distinct // size]
        longer[:, length - 1] = distinct % size
        runs = np.concatenate([runs, longer])
    return starting, runs


@kernel
def _expect(
    letters: np.ndarray,
    letter_bounds: np.ndarray,
    starting: np.ndarray,
    phone_bounds: np.ndarray,
    table: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Forward and backward over each entry: cell (i, j) stands for i letters that say j phones."""
    for entry in range(len(letter_bounds) - 1):
        word, runs = letters[letter_bounds[entry] : letter_bounds[entry + 1]], starting[phone_bounds[entry] :]
        phones = phone_bounds[entry + 1] - phone_bounds[entry]
        forward, backward = np.zeros((len(word) + 1, phones + 1)), np.zeros((len(word) + 1, phones + 1))
        forward[0, 0] = 1
        for i in range(len(word)):
            for j in range(phones + 1):
                for length in range(min(starting.shape[1], phones - j + 1)):
                    forward[i + 1, j + length] += forward[i, j] * table[word[i], runs[j, length]]
        if forward[len(word), phones] < 1e-300:
            continue
        backward[len(word), phones] = 1 / forward[len(word), phones]
        for i in range(len(word) - 1, -1, -1):
            for j in range(phones + 1):
                for length in range(min(starting.shape[1], phones - j + 1)):
                    rest = table[word[i], runs[j, length]] * backward[i + 1, j + length]
                    backward[i, j] += rest
                    expected[word[i], runs[j, length]] += forward[i, j] * rest


@kernel
def _choose(
    letters: np.ndarray,
    letter_bounds: np.ndarray,
    starting: np.ndarray,
    phone_bounds: np.ndarray,
    log_table: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for entry in range(len(letter_bounds) - 1):
        word, runs = letters[letter_bounds[entry] : letter_bounds[entry + 1]], starting[phone_bounds[entry] :]
        phones = phone_bounds[entry + 1] - phone_bounds[entry]
        best, taken = np.full((len(word) + 1, phones + 1), -np.inf), np.zeros((len(word) + 1, phones + 1), np.int64)
        best[0, 0] = 0
        for i in range(len(word)):
            for j in range(phones + 1):
                for length in range(min(starting.shape[1], phones - j + 1)):
                    score = best[i, j] + log_table[word[i], runs[j, length]]
                    if score > best[i + 1, j + length] + TIE:
                        best[i + 1, j + length], taken[i + 1, j + length] = score, length
        for i in range(len(word), 0, -1):
            length = taken[i, phones]
            phones -= length
            chosen[letter_bounds[entry] + i - 1] = runs[phones, length]
