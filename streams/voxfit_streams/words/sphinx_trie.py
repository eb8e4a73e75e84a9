"""The n-grams of PocketSphinx's binary language model. Its own converter crashes on the model that it ships.

After the header come tables of quantised values, the unigrams, and each longer level packed in bits.
An n-gram hangs below its last word, so a child adds a word in front.
"""

from typing import NamedTuple

import numpy as np

MARK = b"Trie Language Model"
TO_LOG10 = np.log10(1.0001)
"""Values are logarithms to the base 1.0001."""
VALUE_BITS = 16
_UNIGRAM = np.dtype([("probability", "<f4"), ("backoff", "<f4"), ("children", "<u4")])


class Entries(NamedTuple):
    """The n-grams of one length, with logarithms to the base 10."""

    rows: np.ndarray
    log_probabilities: np.ndarray
    log_backoffs: np.ndarray


def entries(content: bytes) -> list[Entries]:
    """Raises ValueError or IndexError if the content is damaged."""
    order = content[len(MARK)]
    sizes = np.frombuffer(content, "<u4", order, len(MARK) + 1).tolist()
    at = len(MARK) + 1 + 4 * order + (4 if order > 1 else 0)
    tables = np.frombuffer(content, "<f4", max(0, 2 * order - 3) << VALUE_BITS, at).reshape(-1, 1 << VALUE_BITS)
    unigrams = np.frombuffer(content, _UNIGRAM, sizes[0] + 1, at + tables.nbytes)
    at += tables.nbytes + unigrams.nbytes
    rows, children = np.arange(sizes[0])[:, None], unigrams["children"].astype(np.int64)
    levels = [Entries(rows, unigrams["probability"][:-1] * TO_LOG10, unigrams["backoff"][:-1] * TO_LOG10)]
    for level in range(1, order):
        is_last = level == order - 1
        widths = [sizes[0].bit_length(), 0 if is_last else VALUE_BITS, VALUE_BITS]
        widths.append(0 if is_last else sizes[level + 1].bit_length())
        size = ((sizes[level] + 1) * sum(widths) + 7) // 8 + 8
        if children[-1] > sizes[level] or at + size > len(content):
            raise ValueError
        words, backoffs, probabilities, next_children = _fields(content[at : at + size], children[-1] + 1, widths)
        rows = np.column_stack([words[:-1], np.repeat(rows, np.diff(children), axis=0)])
        log_backoffs = np.zeros(len(rows)) if is_last else tables[2 * level - 1][backoffs[:-1]] * TO_LOG10
        levels.append(Entries(rows, tables[2 * level - 2][probabilities[:-1]] * TO_LOG10, log_backoffs))
        at, children = at + size, next_children
    return levels


def _fields(packed: bytes, count: int, widths: list[int]) -> list[np.ndarray]:
    at_each_byte = np.ndarray(len(packed) - 7, "<i8", packed, strides=(1,))
    starts, fields = np.arange(count) * sum(widths), []
    for width in widths:
        fields.append((at_each_byte[starts >> 3] >> (starts & 7)) & ((1 << width) - 1))
        starts += width
    return fields
