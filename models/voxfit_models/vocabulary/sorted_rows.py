"""Kernels for the rows of `partials`, which are in key order and so can be merged without a hash table."""

from typing import Any

import numpy as np

from voxfit_models.native.compiled import inlined, kernel

Counts = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The keys, counts, cookies and marks of `partials.WordCounts`."""


@kernel
def first_of_each(table: np.ndarray, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The first `lengths[i]` cells of each row `rows[i]`, one after another."""
    cells, at = np.empty(lengths.sum(), table.dtype), 0
    for i in range(len(rows)):
        for place in range(lengths[i]):
            cells[at] = table[rows[i], place]
            at += 1
    return cells


@kernel
def sort_each(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Sort each run in place. The runs are short, so insertion is quickest."""
    start = 0
    for length in lengths:
        for at in range(start + 1, start + length):
            while at > start and values[at - 1] > values[at]:
                values[at - 1], values[at] = values[at], values[at - 1]
                at -= 1
        start += length
    return values


@kernel
def in_both(few: np.ndarray, many: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the keys that both have stand in each."""
    places, found, j = np.empty((2, len(few)), np.int64), 0, 0
    for i in range(len(few)):
        while j < len(many) and many[j] < few[i]:
            j += 1
        if j < len(many) and many[j] == few[i]:
            places[0, found], places[1, found] = i, j
            found += 1
    return places[0, :found], places[1, :found]


@inlined
def _union(
    left: np.ndarray, i: int, i_end: int, right: np.ndarray, j: int, j_end: int, out: np.ndarray, at: int
) -> int:
    """Write the union of two ascending runs to `out` from `at` on, and return its length."""
    first = at
    while i < i_end or j < j_end:
        from_left = j == j_end or (i < i_end and left[i] <= right[j])
        from_right = i == i_end or (j < j_end and right[j] <= left[i])
        out[at] = left[i] if from_left else right[j]
        i, j, at = i + from_left, j + from_right, at + 1
    return at - first


@kernel
def merge_counts(left: Counts, right: Counts, min_cookies: int) -> Counts:
    left_keys, left_counts, left_cookies, left_marks = left
    right_keys, right_counts, right_cookies, right_marks = right
    most = len(left_keys) + len(right_keys)
    keys, counts, cookies = np.empty(most, np.uint64), np.empty(most, np.int64), np.empty(most, np.uint8)
    marks = np.empty(len(left_marks) + len(right_marks), np.uint32)
    i = j = size = left_at = right_at = at = 0
    while i < len(left_keys) or j < len(right_keys):
        from_left = j == len(right_keys) or (i < len(left_keys) and left_keys[i] <= right_keys[j])
        from_right = i == len(left_keys) or (j < len(right_keys) and right_keys[j] <= left_keys[i])
        keys[size] = left_keys[i] if from_left else right_keys[j]
        counts[size] = (left_counts[i] if from_left else 0) + (right_counts[j] if from_right else 0)
        ours: Any = np.int64(left_cookies[i]) if from_left else 0
        theirs: Any = np.int64(right_cookies[j]) if from_right else 0
        left_end, right_end = left_at + ours * (ours < min_cookies), right_at + theirs * (theirs < min_cookies)
        seen = _union(left_marks, left_at, left_end, right_marks, right_at, right_end, marks, at)
        is_enough = max(seen, ours, theirs) >= min_cookies
        cookies[size] = min_cookies if is_enough else seen
        at += 0 if is_enough else seen
        i, j, size, left_at, right_at = i + from_left, j + from_right, size + 1, left_end, right_end
    return keys[:size], counts[:size], cookies[:size], marks[:at]
