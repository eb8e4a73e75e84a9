"""The likeliest path of an utterance's frames through the graph of what was said."""

from typing import NamedTuple

import numpy as np

from voxfit_models.mixture.margin.graph import JUNCTION, Graph
from voxfit_models.native.compiled import inlined, kernel

NO_PATH = np.float32(-1e30)
MOST_ARCS_INTO_A_NODE = 256
"""The way back is kept in one byte for each frame and node. Further arcs, of absurdly many variants, are ignored."""


class SentenceGraph(NamedTuple):
    """One utterance's graph, laid out for the kernel: states first, then junctions."""

    labels: np.ndarray
    """For each state, the number that the graph gave it as a senone."""
    bounds: np.ndarray
    """The arcs into a node are those from bounds[node] to bounds[node + 1]."""
    sources: np.ndarray
    log_weights: np.ndarray
    starts: np.ndarray
    finals: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "SentenceGraph":
        order = np.argsort(graph.senones == JUNCTION, kind="stable")
        places, arcs = np.argsort(order).astype(np.int32), graph.arcs.tocoo()
        by_target = np.argsort(places[arcs.col], kind="stable")
        bounds = np.searchsorted(places[arcs.col][by_target], np.arange(len(order) + 1)).astype(np.int32)
        return cls(
            graph.senones[graph.senones != JUNCTION].astype(np.int32),
            bounds,
            places[arcs.row][by_target],
            np.log(arcs.data[by_target]).astype(np.float32),
            places[graph.start[:, 0] > 0],
            places[graph.final[:, 0] > 0],
        )


@inlined
def _best_arc(graph: SentenceGraph, node: int, scores: np.ndarray) -> tuple[np.float32, int]:
    best, choice, first = NO_PATH, 0, graph.bounds[node]
    for arc in range(first, min(graph.bounds[node + 1], first + MOST_ARCS_INTO_A_NODE)):
        score = scores[np.uintp(graph.sources[np.uintp(arc)])] + graph.log_weights[np.uintp(arc)]
        if score > best:
            best, choice = score, arc - first
    return best, choice


@kernel
def best_path(graph: SentenceGraph, log_likelihoods: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each frame's state, or no states if the frames are too few. A state scores log_likelihoods[frame, column]."""
    frames, states, nodes = len(log_likelihoods), len(graph.labels), len(graph.bounds) - 1
    before, now = np.full(nodes, NO_PATH), np.full(nodes, NO_PATH)
    choices = np.empty((frames, nodes), np.uint8)
    for start in graph.starts:
        before[start] = 0
    for frame in range(frames):
        for state in range(states):
            score, choices[frame, state] = _best_arc(graph, state, before)
            now[state] = score + log_likelihoods[frame, np.uintp(columns[state])]
        for junction in range(states, nodes):  # A junction takes no frame.
            now[junction], choices[frame, junction] = _best_arc(graph, junction, now)
        before, now = now, before

    node = graph.finals[0]
    for final in graph.finals:
        if before[final] > before[node]:
            node = final
    if not before[node] > NO_PATH / 2:
        return np.empty(0, np.int32)
    path = np.empty(frames, np.int32)
    for frame in range(frames - 1, -1, -1):
        if node >= states:
            node = graph.sources[graph.bounds[node] + choices[frame, node]]
        path[frame] = node
        node = graph.sources[graph.bounds[node] + choices[frame, node]]
    return path
