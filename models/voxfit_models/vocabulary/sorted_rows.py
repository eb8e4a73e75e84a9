"""Kernels for the rows of `partials`, which are in key order and so can be merged without a hash table."""

from typing import Any

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import prefetch
from voxfit_models.vocabulary.hashing import NO_COOKIE
from voxfit_models.vocabulary.index import LOOKAHEAD

Counts = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The keys, counts, cookies and marks of `partials.WordCounts`."""


def in_order(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys sorted, and the place that each had.

    It is several times faster than argsort: each place rides in its key's low bits, and the few ties are then mended.
    """
    low_bits = np.uint64((1 << len(keys).bit_length()) - 1)
    riding = _with_places(keys, low_bits)
    riding.sort()
    ascending, order, is_sorted = _without_places(riding, keys, low_bits)
    if is_sorted:
        return ascending, order
    mended = ascending.argsort(kind="stable")
    return ascending[mended], order[mended]


@kernel
def _with_places(keys: np.ndarray, low_bits: np.uint64) -> np.ndarray:
    riding = np.empty(len(keys), np.uint64)
    for i in range(len(keys)):
        riding[i] = keys[i] & ~low_bits | np.uint64(i)
    return riding


@kernel
def _without_places(riding: np.ndarray, keys: np.ndarray, low_bits: np.uint64) -> tuple[np.ndarray, np.ndarray, bool]:
    order, is_sorted, previous = np.empty(len(keys), np.int64), True, np.uint64(0)
    for i in range(len(keys)):
        prefetch(keys, riding[min(i + LOOKAHEAD, len(keys) - 1)] & low_bits)
        order[i] = riding[i] & low_bits
        riding[i] = keys[order[i]]
        is_sorted, previous = is_sorted & (riding[i] >= previous), riding[i]
    return riding, order, is_sorted


@kernel
def add_rows(total: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(places)):
        for column in range(rows.shape[1]):
            total[places[i], column] += rows[i, column]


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
def count_runs(
    keys: np.ndarray, events: np.ndarray, cookies: np.ndarray, weights: np.ndarray | None, min_cookies: int
) -> tuple[Counts, np.ndarray]:
    """Count occurrences that are in key order. Each mark is still a cookie's low half, and comes with its key."""
    distinct, counts = np.empty(len(keys), np.uint64), np.empty(len(keys), np.int64)
    seen, (marks, owners) = np.empty(len(keys), np.uint8), np.empty((2, len(keys)), np.uint64)
    i = size = at = 0
    while i < len(keys):
        key, count, found = keys[i], 0, 0
        while i < len(keys) and keys[i] == key:
            prefetch(cookies, events[min(i + LOOKAHEAD, len(keys) - 1)])
            count += 1 if weights is None else weights[events[i]]
            if found < min_cookies and cookies[events[i]] != NO_COOKIE:
                marks[at + found], owners[at + found] = np.uint32(cookies[events[i]]), key
                first = 0
                while marks[at + first] != marks[at + found]:
                    first += 1
                found += first == found
            i += 1
        distinct[size], counts[size], seen[size] = key, count, found * (min_cookies > 1)
        size, at = size + 1, at + found * (found < min_cookies)
    return (distinct[:size], counts[:size], seen[:size], marks[:at]), owners[:at]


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


@kernel
def rows_with(wanted: np.ndarray, rows: Counts, min_cookies: int) -> Counts:
    """The rows whose keys are among the wanted, which ascend. Each has its place there for a key."""
    keys, counts, cookies, marks = rows
    numbers, kept_counts = np.empty(len(wanted), np.int32), np.empty(len(wanted), np.int64)
    kept_cookies, kept_marks = np.empty(len(wanted), np.uint8), np.empty(len(marks), np.uint32)
    row = start = size = at = 0
    for number in range(len(wanted)):
        while row < len(keys) and keys[row] < wanted[number]:
            start += cookies[row] * (cookies[row] < min_cookies)
            row += 1
        if row < len(keys) and keys[row] == wanted[number]:
            numbers[size], kept_counts[size], kept_cookies[size] = number, counts[row], cookies[row]
            size += 1
            for place in range(start, start + cookies[row] * (cookies[row] < min_cookies)):
                kept_marks[at] = marks[place]
                at += 1
    return numbers[:size], kept_counts[:size], kept_cookies[:size], kept_marks[:at].copy()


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
        # Nearly all rows are in one part only, and have one mark. This loop takes them without a branch to mispredict.
        while (left_at < len(left_marks)) & (right_at < len(right_marks)) & (min_cookies > 1) and (
            left_keys[i] != right_keys[j]
        ) & (left_cookies[i] == 1) & (right_cookies[j] == 1):
            is_left = int(left_keys[i] < right_keys[j])
            keys[size], cookies[size] = min(left_keys[i], right_keys[j]), 1
            counts[size] = is_left * left_counts[i] + (1 - is_left) * right_counts[j]
            marks[at] = is_left * left_marks[left_at] + (1 - is_left) * right_marks[right_at]
            i, left_at, j, right_at = i + is_left, left_at + is_left, j + 1 - is_left, right_at + 1 - is_left
            size, at = size + 1, at + 1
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
