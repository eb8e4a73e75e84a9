"""Which phones are vowels, in a phone set that we know nothing about."""

import numpy as np

from voxfit_models.language.pronunciation.alignment import Ragged

SHARE_WITH_A_VOWEL = 0.98
"""If fewer of a dictionary's entries have one, the vowels were not found."""


def find_vowels(phones: Ragged) -> np.ndarray:
    """By Sukhotin's rule that vowels and consonants alternate. Where it fails, every phone counts as a vowel."""
    size, is_inside = phones.values.max() + 1, np.ones(len(phones.values) - 1, bool)
    is_inside[phones.bounds[1:-1] - 1] = False
    pairs = (phones.values[:-1] * size + phones.values[1:])[is_inside]
    neighbours = np.bincount(pairs, minlength=size * size).reshape(size, size)
    neighbours = (neighbours + neighbours.T) * ~np.eye(size, dtype=bool)
    sides = np.ones(size, np.int64)
    # A phone changes sides while it stands beside its own kind more often than beside the other.
    while (gains := sides * (neighbours @ sides)).max() > 0:
        sides[gains.argmax()] *= -1
    is_vowel = sides < 0
    has_one = np.logical_or.reduceat(is_vowel[phones.values], phones.bounds[:-1])
    return is_vowel | (has_one.mean() < SHARE_WITH_A_VOWEL)
