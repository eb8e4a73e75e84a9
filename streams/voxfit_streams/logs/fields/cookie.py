"""Choosing among several identifiers. The one that lives longest wins, so that one person cannot pass for many."""

from collections.abc import Mapping

import numpy as np

from voxfit_streams.logs.fields.names import Lifetime, lifetime

NEARLY_ALL = 0.95
"""An identifier that this share of the queries has is no worse for missing the rest."""
ENOUGH = 0.5
"""With fewer, the vocabulary would be decided by the few who log in."""
MANY = 5
"""Beside an identifier with this many values, one with a single value names the site and not its users."""

Values = Mapping[str, np.ndarray]
"""For each identifier, a hash of its value in each sampled query, or 0 where it has none."""


def longest_lived(values: Values) -> list[str]:
    """The identifiers that are safe to use, the best first. Where there is none, the user must choose."""
    filled = {name: np.count_nonzero(column) for name, column in values.items()}
    lasting = [name for name in values if lifetime(name) != Lifetime.SESSION] or list(values)
    needed = max(NEARLY_ALL * max(filled[name] for name in lasting), ENOUGH * max(filled.values()))
    usable = [name for name in lasting if filled[name] >= needed]
    if any(lifetime(name) == Lifetime.PERSON for name in usable):  # that people share a device does not matter
        lasting = [name for name in lasting if lifetime(name) == Lifetime.PERSON]
    has_many = max(map(_distinct, values.values())) >= MANY
    return [
        name
        for name in usable
        if name in lasting
        and not any(outlives(values[other], values[name]) for other in lasting if other != name)
        and not (has_many and _distinct(values[name]) == 1)
    ]


def outlives(longer: np.ndarray, shorter: np.ndarray) -> bool:
    """Whether some value of one identifier goes with several values of the other."""
    both = (longer != 0) & (shorter != 0)
    order = longer[both].argsort()
    longer, shorter = longer[both][order], shorter[both][order]
    return bool(((longer[1:] == longer[:-1]) & (shorter[1:] != shorter[:-1])).any())


def _distinct(column: np.ndarray) -> int:
    return len(np.unique(column[column != 0]))
