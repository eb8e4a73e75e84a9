"""Choosing among several identifiers. The one that lives longest wins, so that one person cannot pass for many."""

from collections.abc import Mapping

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.logs.fields.names import Lifetime, lifetime
from voxfit_streams.logs.fields.offer import Offer
from voxfit_streams.logs.nulls import as_cookies, is_one_of, without
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, QUERY

NEARLY_ALL = 0.95
"""An identifier that this share of the queries has is no worse for missing the rest."""
ENOUGH = 0.5
"""With fewer, the vocabulary would be decided by the few who log in."""
MANY = 5
"""Beside an identifier with this many values, one with a single value names the site and not its users."""
MOST_OWNED = {Lifetime.SESSION: 200, Lifetime.DEVICE: 4}
"""A value with more sessions or devices than this in the first rows, on average, stands for a group."""
_ZERO = Texts.of(["0", "0.0"])

Values = Mapping[str, np.ndarray]
"""For each identifier, a hash of its value in each sampled query, or 0 where it has none."""


def sampled(offer: Offer, identifiers: list[str], time: str | None, query: str | None) -> Values:
    secret = Secret()
    return {
        name: secret.quick_hashes(without_guests(texts) if _zero_dominates(texts) else texts)
        for name, texts in zip(identifiers, first_values(offer, identifiers, time, query), strict=True)
    }


def first_values(offer: Offer, identifiers: list[str], time: str | None, query: str | None) -> list[Texts]:
    """Those of each identifier in the first rows that have a query."""
    records = offer.sample([None, time, query, None, *identifiers])
    queries = records.fields[QUERY]
    rows = (records.status == GOOD) & ((queries.ends > queries.starts) | (query is None))
    return [as_cookies(texts.take(rows)) for texts in records.fields[FIRST_FILTERED:]]


def has_guests(cookies: Texts) -> bool:
    """Some sites write 0 for whoever is not logged in. Others count their visitors from 0."""
    return _zero_dominates(cookies) and _distinct(Secret().quick_hashes(cookies)) > MANY


def without_guests(cookies: Texts) -> Texts:
    return without(_ZERO, cookies)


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


def could_own(owners: np.ndarray, owned: np.ndarray, kind: Lifetime) -> bool:
    """Whether a field behaves as a person does: a session or device keeps to one of its many values, which has others.

    A device is a usual cookie, so it is doubted only if devices were seen to come back with the same value.
    """
    both = (owners != 0) & (owned != 0)
    owners, owned = owners[both], owned[both]
    owner_count, owned_count = _distinct(owners), _distinct(owned)
    if not max(MANY, owned_count / MOST_OWNED[kind]) <= owner_count < owned_count:
        return False
    pairs, returns = _distinct(owners * np.uint64(3) + owned), len(owned) - owned_count
    if kind == Lifetime.DEVICE and len(owned) - pairs < max(MANY, ENOUGH * returns):
        return False
    return NEARLY_ALL * pairs <= owned_count


def _zero_dominates(cookies: Texts) -> bool:
    if not (zeros := np.count_nonzero(is_one_of(_ZERO, cookies))):
        return False
    others = Secret().quick_hashes(without_guests(cookies))
    return bool(zeros > MANY * np.unique(others[others != 0], return_counts=True)[1].max(initial=1))


def _distinct(column: np.ndarray) -> int:
    return len(np.unique(column[column != 0]))
