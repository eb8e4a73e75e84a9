"""The alignment of two word sequences with the fewest errors and, among those, the most hits.

Hits are (both lengths - errors - substitutions) / 2, so the most hits are the fewest substitutions: an error
costs `ERROR` and a substitution one more. Only a band of diagonals that must hold the best path is searched, and
only a block of its rows is kept at a time, so time is length x errors and memory sqrt(length) x errors.
"""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel

Pair = tuple[str | None, str | None]
"""A reference word and the word heard in its place. None stands for an insertion's or a deletion's gap."""

HIT, SUBSTITUTION, DELETION, INSERTION = range(4)
ERROR = 1 << 30
UNREACHABLE = 1 << 61
FIRST_SLACK = 16
FEWEST_BLOCK_ROWS = 256


@inlined
def _next_row(above: np.ndarray, row: np.ndarray, word: int, heard: np.ndarray, first: int) -> None:
    """Cell `at` stands for the first `first + at` words of `heard`. The last cell stays unreachable."""
    start, stop = max(0, -first), min(len(row) - 1, len(heard) - first + 1)
    left = UNREACHABLE
    if first <= 0:
        left = row[start] = above[start + 1] + ERROR
        start += 1
    for at in range(start, stop):
        across = above[at] + (0 if heard[first + at - 1] == word else ERROR + 1)
        left = row[at] = min(across, above[at + 1] + ERROR, left + ERROR)


@kernel
def _edit_path(said: np.ndarray, heard: np.ndarray, steps: np.ndarray, end: int) -> int:
    """Write the path into `steps` so that it ends at `end`, and return where it starts."""
    surplus = len(heard) - len(said)
    block = max(1, min(len(said), max(FEWEST_BLOCK_ROWS, int(len(said) ** 0.5))))
    blocks = max(1, -(-len(said) // block))
    slack = min(FIRST_SLACK, len(said), len(heard))
    while True:
        lowest, width = min(0, surplus) - slack, abs(surplus) + 2 * slack + 1
        rows = np.full((block + 1, width + 1), UNREACHABLE)
        block_starts = np.full((blocks, width + 1), UNREACHABLE)
        for at in range(-lowest, width):
            rows[0, at] = (at + lowest) * ERROR
        for done in range(len(said)):
            if done % block == 0:
                for at in range(width):
                    block_starts[done // block, at] = rows[0, at] = rows[block if done else 0, at]
            _next_row(rows[done % block], rows[done % block + 1], said[done], heard, done + 1 + lowest)
        errors = rows[len(said) - (blocks - 1) * block, surplus - lowest] // ERROR
        # A path that strays this far from the diagonals between the corners has more errors than the one found.
        enough = min((errors - abs(surplus)) // 2, len(said), len(heard))
        if enough <= slack:
            break
        slack = min(enough, 8 * slack)

    done, used = len(said), len(heard)
    for number in range(blocks - 1, -1, -1):
        top = number * block
        if number < blocks - 1:
            for at in range(width):
                rows[0, at] = block_starts[number, at]
            for row in range(block):
                _next_row(rows[row], rows[row + 1], said[top + row], heard, top + row + 1 + lowest)
        while done > top:
            row, at = done - top, used - done - lowest
            same = used > 0 and said[done - 1] == heard[used - 1]
            end -= 1
            if used > 0 and rows[row, at] == rows[row - 1, at] + (0 if same else ERROR + 1):
                steps[end] = HIT if same else SUBSTITUTION
                done, used = done - 1, used - 1
            elif rows[row, at] == rows[row - 1, at + 1] + ERROR:
                steps[end] = DELETION
                done -= 1
            else:
                steps[end] = INSERTION
                used -= 1
    for at in range(end - used, end):
        steps[at] = INSERTION
    return end - used


@kernel
def edit_paths(
    said: np.ndarray, said_bounds: np.ndarray, heard: np.ndarray, heard_bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The steps of every pair of sequences, one after another, and the bounds between them."""
    steps = np.empty(len(said) + len(heard), np.uint8)
    bounds = np.full(len(said_bounds), len(steps))
    for pair in range(len(bounds) - 2, -1, -1):
        reference = said[said_bounds[pair] : said_bounds[pair + 1]]
        hypothesis = heard[heard_bounds[pair] : heard_bounds[pair + 1]]
        bounds[pair] = _edit_path(reference, hypothesis, steps, bounds[pair + 1])
    return steps, bounds
