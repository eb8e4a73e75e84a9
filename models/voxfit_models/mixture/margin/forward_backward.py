"""Senone posteriors over all the paths of a graph, for LANES utterances at a time."""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voxfit_models.mixture.margin.graph import JUNCTION, Graph
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.lanes import LANES, load, splat, store

Table = NDArray[np.float32]
Arcs = tuple[NDArray[np.uint32], NDArray[np.uint32], Table]

FLOOR = 1e-18
"""Added to every state's share of a frame. It keeps float32 clear of denormals, which are slow, and of zero totals."""


class Trellis(NamedTuple):
    """A graph laid out for the kernels: states first, then junctions."""

    senones: NDArray[np.uint32]
    incoming: Arcs
    outgoing: Arcs
    start: Table
    final: Table

    @classmethod
    def of(cls, graph: Graph) -> Trellis:
        # Runs of nodes with equally many arcs let the processor predict the inner loops.
        arcs_out, arcs_in = np.diff(graph.arcs.indptr), np.diff(graph.reversed().arcs.indptr)
        order = np.lexsort([arcs_out, arcs_in, graph.senones == JUNCTION])
        arcs, senones = graph.arcs[order][:, order], graph.senones[order]
        incoming, outgoing = (
            (rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data.astype(np.float32))
            for rows in (arcs.T.tocsr(), arcs)
        )
        start, final = (
            ends[order].take(range(LANES), 1, mode="clip").astype(np.float32) for ends in (graph.start, graph.final)
        )
        return cls(senones[senones != JUNCTION].astype(np.uint32), incoming, outgoing, start, final)


def forward_backward(trellis: Trellis, likelihoods: Table, lengths: NDArray[np.integer]) -> NDArray[np.float64]:
    """Replace `likelihoods` (frames x senones x LANES, at most about 1) by posteriors; return each lane's log total.

    Past a lane's length, likelihoods must be positive, and posteriors mean nothing. Forward values are kept at every
    square-root-th frame and recomputed in between, so a long utterance on a large graph needs little memory.
    """
    frames, nodes = len(likelihoods), len(trellis.start)
    stride = isqrt(frames) + 1
    blocks = [slice(first, first + stride) for first in range(0, frames, stride)]
    is_last = (np.arange(frames)[:, None] == lengths - 1).astype(np.float32)
    checkpoints, alphas = _aligned(len(blocks), nodes + 1), _aligned(stride + 1, nodes + 1)
    scales, finals = np.empty((2, frames, LANES), np.float32)

    alphas[-1, :-1], alphas[-1, -1] = trellis.start, 1
    for checkpoint, block in zip(checkpoints, blocks, strict=True):
        alphas[0] = checkpoint[:] = alphas[-1]
        _forward(trellis, likelihoods[block], alphas, scales[block], finals[block])
    endings, betas = is_last / (finals + FLOOR), _aligned(2, nodes)
    betas[:] = 0
    for checkpoint, block in zip(checkpoints[::-1], blocks[::-1], strict=True):
        alphas[0] = checkpoint
        _forward(trellis, likelihoods[block], alphas, scales[block], finals[block])
        _backward(trellis, likelihoods[block], alphas, scales[block], endings[block], betas, block.start)
    spoken = np.arange(frames)[:, None] < lengths
    return (is_last * np.log(finals + FLOOR) - spoken * np.log(scales)).sum(axis=0, dtype=np.float64)


def _aligned(tables: int, rows: int) -> Table:
    """Empty tables whose rows each fill one cache line."""
    memory = np.empty((tables * rows + 1) * LANES, np.float32)
    skip = -memory.ctypes.data // memory.itemsize % LANES
    return memory[skip : skip - LANES].reshape(tables, rows, LANES)


@inlined
def _gather(arcs: Arcs, node: int, values: Table) -> Table:
    bounds, others, weights = arcs
    total = splat(0)
    for arc in range(bounds[node], bounds[node + 1]):
        total = total + splat(weights[arc]) * load(values, others[arc], 0)
    return total


@kernel
def _forward(trellis: Trellis, likelihoods: Table, alphas: Table, scales: Table, finals: Table) -> None:
    """Fill alphas[1:] from alphas[0]. A frame is scaled by the sum of the one before, kept in a last row."""
    senones, incoming, _, start, final = trellis
    for frame in range(len(likelihoods)):
        before, now, emitted = alphas[frame], alphas[frame + 1], likelihoods[frame]
        scale = splat(1) / load(before, len(start), 0)
        total = ended = splat(0)
        for state in range(len(senones)):
            value = _gather(incoming, state, before) * scale * load(emitted, senones[state], 0) + splat(FLOOR)
            store(now, state, 0, value)
            total = total + value
        for junction in range(len(senones), len(start)):
            value = _gather(incoming, junction, now)
            store(now, junction, 0, value)
            ended = ended + value * load(final, junction, 0)
        store(now, len(start), 0, total)
        store(scales, frame, 0, scale)
        store(finals, frame, 0, ended)


@kernel
def _backward(
    trellis: Trellis, likelihoods: Table, alphas: Table, scales: Table, endings: Table, betas: Table, first_frame: int
) -> None:
    """The two `betas` take turns. A state's row includes its frame's likelihood, ready for the frame before."""
    senones, _, outgoing, start, final = trellis
    posteriors = np.empty_like(likelihoods[0])
    for frame in range(len(likelihoods) - 1, -1, -1):
        turn = (first_frame + frame) % 2
        later, now, alpha, emitted = betas[turn], betas[1 - turn], alphas[frame + 1], likelihoods[frame]
        ending, scale = load(endings, frame, 0), load(scales, frame, 0)
        for junction in range(len(senones), len(start)):
            store(later, junction, 0, _gather(outgoing, junction, later) + ending * load(final, junction, 0))
        posteriors.fill(0)
        total = splat(0)
        for state in range(len(senones)):
            senone, beta = senones[state], _gather(outgoing, state, later) + splat(FLOOR)
            share = beta * load(alpha, state, 0)
            store(posteriors, senone, 0, load(posteriors, senone, 0) + share)
            total = total + share
            store(now, state, 0, beta * load(emitted, senone, 0) * scale)
        for row in range(len(posteriors)):
            store(emitted, row, 0, load(posteriors, row, 0) / total)
