"""Choosing among several identifiers. The one that lives longest wins, so that one person cannot pass for many."""

from collections.abc import Mapping

import numpy as np

from voxfit_models.native.compiled import kernel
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
_SECRET = Secret()
_ZERO = Texts.of(["0", "0.0"])

Values = Mapping[str, np.ndarray]
"""For each identifier, a hash of its value in each sampled query, or 0 where it has none."""


def sampled(offer: Offer, identifiers: list[str], query: str | None) -> Values:
    return {
        name: _SECRET.quick_hashes(without_guests(texts) if _zero_dominates(texts) else texts)
        for name, texts in zip(identifiers, first_values(offer, identifiers, query), strict=True)
    }


def first_values(offer: Offer, identifiers: list[str], query: str | None) -> list[Texts]:
    """Those of each identifier in the first rows that have a query."""
    records = offer.sample([None, None, query, None, *identifiers])
    queries = records.fields[QUERY]
    rows = (records.status == GOOD) & ((queries.ends > queries.starts) | (query is None))
    return [as_cookies(texts.take(rows)) for texts in records.fields[FIRST_FILTERED:]]


def has_guests(cookies: Texts) -> bool:
    """Some sites write 0 for whoever is not logged in. Others count their visitors from 0."""
    return _zero_dominates(cookies) and distinct(_SECRET.quick_hashes(cookies)) > MANY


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
    has_many = max(map(distinct, values.values())) >= MANY
    return [
        name
        for name in usable
        if name in lasting
        and not any(outlives(values[other], values[name]) for other in lasting if other != name)
        and not (has_many and distinct(values[name]) == 1)
    ]


def outlives(longer: np.ndarray, shorter: np.ndarray) -> bool:
    """Whether some value of one identifier goes with several values of the other."""
    both = (longer != 0) & (shorter != 0)
    order = longer[both].argsort()
    longer, shorter = longer[both][order], shorter[both][order]
    return bool(((longer[1:] == longer[:-1]) & (shorter[1:] != shorter[:-1])).any())


def _zero_dominates(cookies: Texts) -> bool:
    if not (zeros := np.count_nonzero(is_one_of(_ZERO, cookies))):
        return False
    others = _SECRET.quick_hashes(without_guests(cookies))
    return bool(zeros > MANY * max(1, commonest(others)))


def commonest(column: np.ndarray) -> int:
    """How often its commonest value occurs."""
    return _repeats(np.sort(column))[1]


def distinct(column: np.ndarray) -> int:
    return _repeats(np.sort(column))[0]


@kernel
def _repeats(ascending: np.ndarray) -> tuple[int, int]:
    """How many values there are other than 0, and the longest run of one. Every small file of a folder needs both."""
    values = run = longest = 0
    for row in range(len(ascending)):
        if ascending[row]:
            is_new = row == 0 or ascending[row] != ascending[row - 1]
            values, run = values + is_new, 1 if is_new else run + 1
            longest = max(longest, run)
    return values, longest
