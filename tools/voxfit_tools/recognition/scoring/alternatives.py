"""NIST's alternatives in a reference: `{ ann / anne }` allows either, and `{ um / @ }` the word or nothing."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

ALTERNATIVES = re.compile(r"\{[^{}]*/[^{}]*\}")
_TOKEN = re.compile(r"\{[^\s{}/]+\}|[{}]|[^\s{}]+")
"""A mark such as {noise} is one word."""
MOST_READINGS = 1000
"""Of one pair of braces, with those that are nested in it."""
MOST_NESTING = 10
MOST_CELLS = 50_000_000
"""The search keeps eight bytes for each pair of braces and word of the hypothesis."""
# Fewest errors first, then fewest substitutions, then most hits. No line has 2²⁰ words.
GAP, SUBSTITUTION, HIT = 1 << 41, (1 << 41) + (1 << 20), -1

Readings = list[list[str]]
"""The word sequences that one place of a reference allows."""


def parse(text: str) -> list[Readings]:
    """Raises ValueError if the braces do not pair up."""
    return _places(iter(_TOKEN.findall(text)))


def closest_reading(places: Sequence[Readings], heard: Sequence[str]) -> list[str]:
    """The choice among the alternatives that is nearest to what was heard."""
    if sum(len(place) > 1 for place in places) * len(heard) > MOST_CELLS:
        raise ValueError("it has too many alternatives for one line")
    forwards = np.array(heard, dtype=object)
    no_words = np.arange(len(heard) + 1) * GAP

    # From the end: for each choice, the cost of all that follows it, against each tail of the hypothesis.
    costs, costs_after = no_words, []
    for place in reversed(places):
        if len(place) > 1:
            costs_after.append(costs[::-1])
        costs = np.min([_extended(costs, reading[::-1], forwards[::-1]) for reading in place], axis=0)

    costs, chosen = no_words, []
    for place in places:
        extended = [_extended(costs, reading, forwards) for reading in place]
        after = costs_after.pop() if len(place) > 1 else 0
        best = int(np.argmin([(each + after).min() for each in extended]))
        costs = extended[best]
        chosen += place[best]
    return chosen


def _extended(costs: np.ndarray, words: Sequence[str], heard: np.ndarray) -> np.ndarray:
    """costs[n] is that of aligning a reference with the first n words heard. Returns the same with `words` added."""
    gaps = np.arange(len(costs)) * GAP
    for word in words:
        paired = costs[:-1] + np.where(heard == word, HIT, SUBSTITUTION)
        costs = costs + GAP
        costs[1:] = np.minimum(costs[1:], paired)
        costs = np.minimum.accumulate(costs - gaps) + gaps  # Any run of insertions.
    return costs


def _places(tokens: Iterator[str]) -> list[Readings]:
    places = []
    for token in tokens:
        if token == "}":
            raise ValueError("it closes a brace that was never opened")
        places.append(_braced(tokens) if token == "{" else [[token]])
    return places


def _braced(tokens: Iterator[str], depth: int = 1) -> Readings:
    """Reads up to the closing brace."""
    finished: Readings = []
    current: Readings = [[]]
    for token in tokens:
        if token == "}":
            return finished + current
        if token == "{" and depth < MOST_NESTING:
            inner = _braced(tokens, depth + 1)
            current = [start + end for start in current for end in inner]
        else:
            for piece in re.split("(/)", token):
                if piece == "/":
                    finished, current = finished + current, [[]]
                elif piece not in ("", "@"):
                    current = [[*start, piece] for start in current]
        if len(finished) + len(current) > MOST_READINGS or (token == "{" and depth == MOST_NESTING):
            raise ValueError("it has too many alternatives in one pair of braces")
    raise ValueError("it opens a brace that is never closed")
