"""The likeliest path of an utterance's frames through the graph of what was said."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from voxfit_models.mixture.margin.graph import JUNCTION, Graph
from voxfit_models.native.compiled import inlined, kernel

NO_PATH = np.float32(-1e30)
MOST_ARCS_INTO_A_NODE = 256
"""The way back is kept in one byte for each frame and node. Further arcs, of absurdly many variants, are ignored."""
MOST_NODES_SEARCHED_WHOLE = 1000
"""About twenty words. A whole search costs nodes times frames, so a larger graph is searched in a moving window."""
BEAM = 500.0
"""The window holds every state whose log-likelihood is within this of the best."""
FRAMES_PER_WINDOW, SPARE_DEPTH = 16, 64
"""The window reaches so many arcs further each way. A path takes at most two in a frame."""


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
    depths: np.ndarray
    """How many arcs each node lies from the start, in rising order; zeros if the graph is small."""

    @classmethod
    def of(cls, graph: Graph) -> SentenceGraph:
        depths = np.zeros(len(graph.senones), np.int32)
        if len(depths) > MOST_NODES_SEARCHED_WHOLE:
            first = np.flatnonzero(graph.start[:, 0])
            depths[:] = dijkstra(graph.arcs, indices=first, unweighted=True, min_only=True).clip(max=len(depths))
        order = np.lexsort([depths, graph.senones == JUNCTION])
        places, arcs = np.argsort(order).astype(np.int32), graph.arcs.tocoo()
        by_target = np.argsort(places[arcs.col], kind="stable")
        bounds = np.searchsorted(places[arcs.col][by_target], np.arange(len(order) + 1)).astype(np.int32)
        return cls(
            graph.senones[order][: np.count_nonzero(graph.senones != JUNCTION)].astype(np.int32),
            bounds,
            places[arcs.row][by_target],
            np.log(arcs.data[by_target]).astype(np.float32),
            places[graph.start[:, 0] > 0],
            places[graph.final[:, 0] > 0],
            depths[order],
        )


@inlined
def _best_arc(graph: SentenceGraph, node: int, scores: np.ndarray) -> tuple[np.float32, int]:
    best, choice, first = NO_PATH, 0, graph.bounds[node]
    for arc in range(first, min(graph.bounds[node + np.uintp(1)], first + MOST_ARCS_INTO_A_NODE)):
        score = scores[np.uintp(graph.sources[np.uintp(arc)])] + graph.log_weights[np.uintp(arc)]
        if score > best:
            best, choice = score, arc - first
    return best, choice


def best_path(graph: SentenceGraph, log_likelihoods: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each frame's state, or no states if the frames are too few. A state scores log_likelihoods[frame, column]."""
    path = _search(graph, log_likelihoods, columns, BEAM)
    return path if len(path) else _search(graph, log_likelihoods, columns, np.inf)


@kernel
def _window(graph: SentenceGraph, scores: np.ndarray, beam: float) -> tuple[int, int, int, int]:
    """The range of the states that are worth searching next, then that of the junctions."""
    states, limit = len(graph.labels), max(scores.max() - beam, NO_PATH / 2)
    lowest, highest = len(scores), 0
    for node in range(len(scores)):
        if scores[node] >= limit:
            lowest, highest = min(lowest, graph.depths[node]), max(highest, graph.depths[node])
    ends = np.array([lowest - SPARE_DEPTH, highest + SPARE_DEPTH])
    own, others = np.searchsorted(graph.depths[:states], ends), states + np.searchsorted(graph.depths[states:], ends)
    return own[0], own[1], others[0], others[1]


@kernel
def _search(graph: SentenceGraph, log_likelihoods: np.ndarray, columns: np.ndarray, beam: float) -> np.ndarray:
    frames, states, nodes = len(log_likelihoods), len(graph.labels), len(graph.bounds) - 1
    before, now = np.full(nodes, NO_PATH), np.full(nodes, NO_PATH)
    choices = np.empty((frames, nodes), np.uint8)
    for start in graph.starts:
        before[start] = 0
    for first_frame in range(0, frames, FRAMES_PER_WINDOW):
        first_state, end_state, first_junction, end_junction = _window(graph, before, beam)
        now[:] = before[:first_state] = before[end_state:first_junction] = before[end_junction:] = NO_PATH
        for frame in range(first_frame, min(first_frame + FRAMES_PER_WINDOW, frames)):
            for state in range(np.uintp(first_state), np.uintp(end_state)):
                score, choices[frame, state] = _best_arc(graph, state, before)
                now[state] = score + log_likelihoods[frame, np.uintp(columns[state])]
            for junction in range(np.uintp(first_junction), np.uintp(end_junction)):  # A junction takes no frame.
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
