"""A beam search for the likeliest ways to say a word, under n-gram models of letters paired with their phones."""

from typing import NamedTuple

import numpy as np

from voxfit_models.language.model import LanguageModel
from voxfit_models.language.trie import END, START
from voxfit_models.native.compiled import inlined, kernel

_ROOT = 0
_NODE = np.dtype([("pair", "i4"), ("cost", "f4"), ("backoff", "f4"), ("children", "i4"), ("shorter", "i4")])


class Beam(NamedTuple):
    """How many paths are kept after each letter, and how much more than the best they may cost."""

    paths: int
    margin: float


def automaton(model: LanguageModel) -> np.ndarray:
    """A node for the empty history, then one for each n-gram, then one to end the last one's children.

    Costs are negative logarithms. A node's children run up to the next node's.
    """
    trie = model.trie
    firsts = np.cumsum([1, *map(len, trie.keys)])
    nodes = np.zeros(firsts[-1] + 1, _NODE)
    nodes["children"], nodes["children"][_ROOT] = firsts[-1], firsts[0]
    for level in range(trie.order):
        here = nodes[firsts[level] : firsts[level + 1]]
        here["pair"], here["cost"] = trie.last_words(level), -np.log(np.maximum(model.probabilities[level], 1e-99))
        here["shorter"] = firsts[level - 1] + trie.suffixes[level] if level else _ROOT
        if level + 1 < trie.order:
            here["backoff"] = -np.log(model.backoffs[level])
            here["children"] = firsts[level + 1] + trie.histories(level + 1).searchsorted(np.arange(len(here)))
    return nodes


@kernel
def search(
    nodes: np.ndarray, first_pairs: np.ndarray, letters: np.ndarray, beam: Beam
) -> tuple[np.ndarray, np.ndarray]:
    """The best paths, each a pair for each letter, and their costs. A letter's pairs run up to the next letter's."""
    states, costs = np.empty((len(letters) + 1, beam.paths), np.int32), np.empty((len(letters) + 1, beam.paths))
    origins, offered = np.empty((len(letters) + 1, beam.paths), np.int32), np.full(first_pairs[-1], -1)
    states[0, 0], costs[0, 0], alive = 1 + START, 0, 1
    for i in range(len(letters)):
        low, high, found, limit = first_pairs[letters[i]], first_pairs[letters[i] + 1], 0, np.inf
        for path in range(alive):
            state, cost, visit = states[i, path], costs[i, path], i * beam.paths + path
            while cost < limit:
                child, end = _first_child(nodes, state, low), nodes[state + 1].children
                while child < end and nodes[child].pair < high:
                    # A longer history that lists a pair overrules the shorter ones.
                    if offered[nodes[child].pair] != visit and cost + nodes[child].cost < limit:
                        found = _insert(states, costs, origins, i + 1, found, child, cost + nodes[child].cost, path)
                        limit = costs[i + 1, 0] + beam.margin
                        if found == beam.paths:
                            limit = min(limit, costs[i + 1, found - 1])
                    offered[nodes[child].pair] = visit
                    child += 1
                if state == _ROOT:
                    break
                state, cost = nodes[state].shorter, cost + nodes[state].backoff
        alive = found
        while costs[i + 1, alive - 1] > limit:
            alive -= 1
    paths, totals = np.empty((alive, len(letters)), np.int32), np.empty(alive)
    for path in range(alive):
        totals[path], at = costs[len(letters), path] + _step(nodes, states[len(letters), path], END)[1], path
        for i in range(len(letters), 0, -1):
            paths[path, i - 1], at = nodes[states[i, at]].pair, origins[i, at]
    return paths, totals


@inlined
def backward_cost(nodes: np.ndarray, path: np.ndarray) -> float:
    """The cost of the path from its last pair to its first."""
    state, total = 1 + START, 0.0
    for i in range(len(path) - 1, -1, -1):
        state, cost = _step(nodes, state, path[i])
        total += cost
    return total + _step(nodes, state, END)[1]


@inlined
def _step(nodes: np.ndarray, state: int, pair: int) -> tuple[int, float]:
    cost = 0.0
    while state != _ROOT:
        child = _first_child(nodes, state, pair)
        if child < nodes[state + 1].children and nodes[child].pair == pair:
            return child, cost + nodes[child].cost
        state, cost = nodes[state].shorter, cost + nodes[state].backoff
    return 1 + pair, cost + nodes[1 + pair].cost


@inlined
def _first_child(nodes: np.ndarray, state: int, pair: int) -> int:
    """The first whose pair is not below `pair`."""
    low, high = nodes[state].children, nodes[state + 1].children
    while low < high:
        middle = (low + high) >> 1
        if nodes[middle].pair < pair:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _insert(
    states: np.ndarray, costs: np.ndarray, origins: np.ndarray, i: int, found: int, state: int, cost: float, origin: int
) -> int:
    """Keep row `i` in order of cost. If it is full, its worst path goes. Returns how many it holds."""
    at = min(found, states.shape[1] - 1)
    while at and costs[i, at - 1] > cost:
        states[i, at], costs[i, at], origins[i, at] = states[i, at - 1], costs[i, at - 1], origins[i, at - 1]
        at -= 1
    states[i, at], costs[i, at], origins[i, at] = state, cost, origin
    return min(found + 1, states.shape[1])
