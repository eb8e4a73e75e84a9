"""The tree by which PocketSphinx finds a triphone's HMM. Its levels are position, phone, left and right neighbour.

Siblings stand in a row, and the first four nodes are the positions. A node without children is a leaf at any level,
and its target is an HMM. Any other node's target is its first child, so two nodes can have the same children.
"""

import numpy as np

from voxfit_tools.recognition.sphinx.definition import MISSING, POSITIONS, no_triphones

NODE = np.dtype([("context", "<i2"), ("children", "<i2"), ("target", "<i4")])
Branch = tuple[int, int]
"""A node's children and target."""


def build_tree(triphones: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The nodes for a table of triphones. Only `neighbours` are ever asked for, to the left and right."""
    nodes: list[tuple[int, int, int]] = [(0, 0, MISSING)] * len(POSITIONS)
    rows_written: dict[tuple, int] = {}
    branches: dict[bytes, Branch] = {}

    def branch(table: np.ndarray) -> Branch:
        if (content := bytes([table.ndim]) + table.tobytes()) not in branches:
            branches[content] = new_branch(table)
        return branches[content]

    def new_branch(table: np.ndarray) -> Branch:
        if table.min() == table.max():
            return 0, int(table.min())
        contexts = range(len(table)) if table.ndim == 3 else neighbours.tolist()
        below = [(0, hmm) for hmm in table.tolist()] if table.ndim == 1 else map(branch, table)
        row = tuple((context, *child) for context, child in zip(contexts, below, strict=True) if child[1] != MISSING)
        if row not in rows_written:
            rows_written[row] = len(nodes)
            nodes.extend(row)
        return len(row), rows_written[row]

    for position, table in enumerate(triphones[:, :, neighbours][:, :, :, neighbours]):
        nodes[position] = (position, *branch(table))
    return np.array(nodes, NODE)


def walk_tree(nodes: np.ndarray, phones: int) -> np.ndarray:
    """The table of triphones that the nodes stand for. Raises ValueError or IndexError if they are damaged."""
    triphones = no_triphones(phones)
    level = nodes[: len(POSITIONS)]
    paths = level["context"][:, None].astype(np.int16)
    for _ in range(triphones.ndim):
        if (paths < 0).any() or (level["children"] > phones * (paths.shape[1] < triphones.ndim)).any():
            raise ValueError
        is_leaf = level["children"] == 0
        hmms = np.maximum(level["target"][is_leaf], MISSING)
        triphones[tuple(paths[is_leaf].T)] = hmms.reshape(-1, *[1] * (triphones.ndim - paths.shape[1]))
        counts = level["children"].astype(np.int64)
        places_among_siblings = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        level = nodes[np.repeat(level["target"], counts) + places_among_siblings]
        paths = np.column_stack([np.repeat(paths, counts, axis=0), level["context"]])
    return triphones
