"""A phone network expanded to HMM states, with triphones across words as in the decoder."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from voxfit_models.mixture.margin.network import Network

JUNCTION = -1


@dataclass(frozen=True)
class Hmms:
    """An acoustic model without its Gaussians."""

    look_up: Callable[[str, str, str, str], tuple[Sequence[int], int]]
    """(phone, left, right, position) to the senone of each state, and a transition matrix's number."""
    transitions: NDArray[np.floating]
    """Matrices x states x (states + 1); the last column leaves the phone."""
    silence: str


@dataclass(frozen=True)
class Graph:
    """States, which each take a frame, and junctions, which take none. No arc joins two junctions."""

    senones: NDArray[np.integer]
    """Per node: its senone, or JUNCTION."""
    arcs: sparse.csr_array
    """Weights, from row to column."""
    start: NDArray[np.float64]
    """Nodes x utterances; one column serves any utterance."""
    final: NDArray[np.float64]

    def reversed(self) -> Graph:
        return Graph(self.senones, self.arcs.T.tocsr(), self.final, self.start)


def expand(network: Network, hmms: Hmms, scale: float) -> Graph:
    """One HMM for each arc in each context, with every weight raised to the power `scale`."""
    contexts = [arc.phone if arc.position else hmms.silence for arc in network.arcs]
    before: dict[Hashable, dict[str, None]] = defaultdict(dict, {node: {hmms.silence: None} for node in network.starts})
    after: dict[Hashable, dict[str, None]] = defaultdict(dict, {node: {hmms.silence: None} for node in network.finals})
    for arc, context in zip(network.arcs, contexts, strict=True):
        before[arc.target][context] = after[arc.source][context] = None

    # A junction is a node of the network with the phones on either side of it.
    junctions: dict[tuple[Hashable, str, str], int] = defaultdict(lambda: len(junctions))
    units = []
    for arc, context in zip(network.arcs, contexts, strict=True):
        for left, right in product(before[arc.source], after[arc.target]):
            ends = junctions[arc.source, left, context], junctions[arc.target, context, right]
            units.append((*ends, arc.weight**scale, *hmms.look_up(arc.phone, left, right, arc.position)))
    entries, exits, scores, senones, matrices = map(np.array, zip(*units, strict=True))

    states = len(junctions) + np.arange(senones.size).reshape(senones.shape)
    unit, source, target = np.nonzero(hmms.transitions[matrices])
    weights = np.concatenate([scores, hmms.transitions[matrices[unit], source, target] ** scale])
    sources = np.concatenate([entries, states[unit, source]])
    targets = np.concatenate([states[:, 0], np.column_stack([states, exits])[unit, target]])
    size = len(junctions) + senones.size
    start, final = np.zeros((2, size, len(network.starts)))
    for column, (first, last) in enumerate(zip(network.starts, network.finals, strict=True)):
        start[[junctions[first, hmms.silence, right] for right in after[first]], column] = 1
        final[[junctions[last, left, hmms.silence] for left in before[last]], column] = 1
    labels = np.concatenate([np.full(len(junctions), JUNCTION), senones.ravel()])
    return Graph(labels, sparse.csr_array((weights, (sources, targets)), shape=(size, size)), start, final)


def minimise(graph: Graph) -> Graph:
    """A smaller graph that gives every sequence of senones the same total weight."""
    for _ in ("futures", "pasts"):
        while len((merged := _merge_equal_futures(graph)).senones) < len(graph.senones):
            graph = merged
        graph = graph.reversed()
    return graph


def _merge_equal_futures(graph: Graph) -> Graph:
    size = len(graph.senones)
    loops = graph.arcs.diagonal()
    onward = (graph.arcs - sparse.diags_array(loops)).tocsr().sorted_indices()
    fingerprints = onward @ np.random.default_rng(0).random(size)
    traits = np.column_stack([graph.senones, loops, graph.final, fingerprints])
    _, kept, group = np.unique(traits.view(f"V{traits[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    join = sparse.csr_array((np.ones(size), (np.arange(size), group)))
    return Graph(graph.senones[kept], graph.arcs[kept] @ join, join.T @ graph.start, graph.final[kept])
