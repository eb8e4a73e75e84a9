"""Scanning JSON objects for the values at a few dotted paths."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.formats.json_values import INVALID, literal_end, next_byte, number_end, string_end
from voxfit_streams.logs.records import GOOD, MALFORMED, Records
from voxfit_streams.logs.scanning import QUOTE, same_bytes, trimmed

MAX_DEPTH = 62

_NOWHERE, _ROOT = -1, 0
_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_ARRAY, _CLOSE_ARRAY, _COMMA, _COLON = b"{}[],:"


class JsonObjects:
    """The wanted paths form a tree. A dot may also be part of a key, so an edge is any run of a path's parts."""

    def __init__(self, paths: Sequence[str | None], plain: Sequence[int]) -> None:
        """A row is malformed if it has a list, an object or a truth value at a path whose place is in `plain`."""
        numbers = count(1)
        nodes, edges = {"": _ROOT}, {}
        for parts in (path.split(".") for path in paths if path):
            prefixes = [".".join(parts[:end]) for end in range(len(parts) + 1)]
            for end in range(1, len(parts) + 1):
                if prefixes[end] not in nodes:
                    nodes[prefixes[end]] = next(numbers)
                for start in range(end):
                    edges[nodes[prefixes[start]], ".".join(parts[start:end])] = nodes[prefixes[end]]
        self._keys = Texts.of_bytes([key.encode(errors="replace") for _, key in edges])
        self._edges = np.array([(parent, child) for (parent, _), child in edges.items()], np.int64)
        self._nodes = len(nodes)
        self._wanted = [nodes[path or ""] for path in paths]
        self._is_text = np.isin(np.arange(len(nodes)), [self._wanted[place] for place in plain])

    def scan_spans(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray, status: np.ndarray) -> Records:
        """A list or an object gets the empty span at its opening bracket."""
        spans, parents = np.zeros((self._nodes, 2, len(starts)), np.int64), np.empty(MAX_DEPTH + 1, np.int64)
        _scan(data, starts, ends, *self._keys, self._edges, self._is_text, parents, spans, status)
        return Records.of_spans(
            data, [spans[node] for node in self._wanted], status, np.arange(len(starts)), len(starts)
        )


@inlined
def _follow(
    data: np.ndarray,
    start: int,
    end: int,
    parent: int,
    keys: np.ndarray,
    key_starts: np.ndarray,
    key_ends: np.ndarray,
    edges: np.ndarray,
) -> int:
    """The node that the key at `start` leads to from `parent`."""
    for edge in range(len(edges)):
        may_match = key_ends[edge] - key_starts[edge] == end - start and edges[edge, 0] == parent
        if may_match and same_bytes(data, start, keys, key_starts[edge], end - start):
            return edges[edge, 1]
    return _NOWHERE


@kernel
def _scan(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    keys: np.ndarray,
    key_starts: np.ndarray,
    key_ends: np.ndarray,
    edges: np.ndarray,
    is_text: np.ndarray,
    parents: np.ndarray,
    spans: np.ndarray,
    status: np.ndarray,
) -> None:
    """Each turn of the inner loop reads one value, the brackets that close after it, and the next key."""
    for row in range(len(starts)):
        if status[row] != GOOD:
            continue
        status[row], end = MALFORMED, ends[row]
        byte, at = next_byte(data, starts[row], end)
        node, depth, objects = _ROOT, 0, 0  # bit d of `objects`: the container at depth d is an object
        while depth or byte == _OPEN_OBJECT:
            # A value, or the bracket that opens one. Any break leaves the row malformed.
            start, stop, opened = at, at, byte in (_OPEN_OBJECT, _OPEN_ARRAY)
            if byte == QUOTE:
                stop, at = string_end(data, at + 1, end)
                start += 1
            elif opened:
                if depth == MAX_DEPTH or (node > _ROOT and is_text[node]):
                    break
                depth, at = depth + 1, at + 1
                objects = objects & ~(1 << depth) | (byte == _OPEN_OBJECT) << depth
                parents[depth] = node
            elif byte <= ord("9"):
                stop = at = number_end(data, at, end)
            else:
                at, is_null = literal_end(data, at, end)
                start, stop = (0, 0) if is_null else (start, at)
                if not is_null and node > _ROOT and is_text[node]:
                    break
            if at == INVALID:
                break
            if node > _ROOT:
                spans[np.uint64(node), 0, row], spans[np.uint64(node), 1, row] = trimmed(data, start, stop)
            # Closing brackets, and then the end of the row or a comma.
            byte, at = next_byte(data, at, end)
            while depth and byte == (_CLOSE_OBJECT if objects >> depth & 1 else _CLOSE_ARRAY):
                depth, opened = depth - 1, False
                byte, at = next_byte(data, at + 1, end)
            if not depth:
                status[row] = GOOD if at == end else MALFORMED
                break
            if not opened:
                if byte != _COMMA:
                    break
                byte, at = next_byte(data, at + 1, end)
            # In an object, the next key and its colon.
            node = _NOWHERE
            if objects >> depth & 1:
                stop, after = string_end(data, at + 1, end) if byte == QUOTE else (at, INVALID)
                if after == INVALID:
                    break
                node = _follow(data, at + 1, stop, parents[np.uint64(depth)], keys, key_starts, key_ends, edges)
                byte, at = next_byte(data, after, end)
                if byte != _COLON:
                    break
                byte, at = next_byte(data, at + 1, end)
