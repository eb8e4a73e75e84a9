"""Choosing among several identifiers. The one that lives longest wins, so that one person cannot pass for many."""

from collections.abc import Mapping

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.logs.fields.names import Lifetime, lifetime
from voxfit_streams.logs.fields.offer import Offer
from voxfit_streams.logs.nulls import as_cookies, is_one_of
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, QUERY

NEARLY_ALL = 0.95
"""An identifier that this share of the queries has is no worse for missing the rest."""
ENOUGH = 0.5
"""With fewer, the vocabulary would be decided by the few who log in."""
MANY = 5
"""Beside an identifier with this many values, one with a single value names the site and not its users."""
MOST_SESSIONS_EACH = 200
"""A value with more sessions than this in the first rows, on average, stands for a group."""
_ZERO = Texts.of(["0"])

Values = Mapping[str, np.ndarray]
"""For each identifier, a hash of its value in each sampled query, or 0 where it has none."""


def sampled(offer: Offer, identifiers: list[str], time: str | None, query: str | None) -> Values:
    records, secret = offer.sample([None, time, query, None, *identifiers]), Secret()
    queries = records.fields[QUERY]
    rows = (records.status == GOOD) & ((queries.ends > queries.starts) | (query is None))
    columns = (as_cookies(texts.take(rows)) for texts in records.fields[FIRST_FILTERED:])
    hashes = (_without_placeholder(secret.quick_hashes(texts), is_one_of(_ZERO, texts)) for texts in columns)
    return dict(zip(identifiers, hashes, strict=True))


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


def could_own(owners: np.ndarray, sessions: np.ndarray) -> bool:
    """Whether a field behaves as a person does: it has many values, and a session keeps to one, which has others."""
    both = (owners != 0) & (sessions != 0)
    owners, sessions = owners[both], sessions[both]
    owner_count, session_count = _distinct(owners), _distinct(sessions)
    pairs = _distinct(owners * np.uint64(3) + sessions)
    has_many = owner_count >= max(MANY, session_count / MOST_SESSIONS_EACH)
    return has_many and owner_count < session_count and NEARLY_ALL * pairs <= session_count


def _without_placeholder(column: np.ndarray, is_zero: np.ndarray) -> np.ndarray:
    """Some sites write 0 for whoever is not logged in. It is then far more common than any other value."""
    if not is_zero.any():
        return column
    others = np.unique(column[(column != 0) & ~is_zero], return_counts=True)[1]
    return np.where(is_zero, 0, column) if np.count_nonzero(is_zero) > MANY * others.max(initial=1) else column


def _distinct(column: np.ndarray) -> int:
    return len(np.unique(column[column != 0]))
