"""Counting each cookie's queries of a day, and leaving out the days of machines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary.cookie_days import CookieDays, cookie_day_keys
from voxfit_models.vocabulary.hashing import NO_COOKIE, Secret
from voxfit_models.vocabulary.shards import deal
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.batch import Batch

Searches = tuple[np.ndarray, np.ndarray | None, np.ndarray | None]
"""The arguments of `CookieDays.of`."""


class Machines(NamedTuple):
    """The days of cookies that are over the limit."""

    keys: np.ndarray
    secret: Secret

    def removed_from(self, batches: Iterator[Batch], account: RowAccount) -> Iterator[Batch]:
        for batch in batches:
            is_machine = np.isin(_keys(batch, self.secret), self.keys)
            account.over_cookie_limit += int(np.count_nonzero(is_machine))
            if not is_machine.all():
                yield batch.take(~is_machine)


def searches_by_shard(
    shards: int, secret: Secret, with_queries: bool, batches: Iterator[Batch]
) -> list[list[Searches]]:
    dealt: list[list[Searches]] = [[] for _ in range(shards)]
    for batch in batches:
        keys, weights = _keys(batch, secret), batch.events.weights
        queries = secret.quick_hashes(batch.events.queries) if with_queries else None
        for shard, rows in zip(dealt, deal(keys, shards), strict=True):
            rows = rows[keys[rows] != NO_COOKIE]
            shard.append(
                (keys[rows], None if weights is None else weights[rows], None if queries is None else queries[rows])
            )
    return dealt


def count_cookie_days(parts: Sequence[Sequence[Searches]]) -> CookieDays:
    searches = [one for some in parts for one in some] or [(np.zeros(0, np.uint64), None, None)]
    keys, weights, queries = zip(*searches, strict=True)
    return CookieDays.of(
        np.concatenate(keys), *(None if some[0] is None else np.concatenate(some) for some in (weights, queries))
    )


def _keys(batch: Batch, secret: Secret) -> np.ndarray:
    return cookie_day_keys(batch.events.days, secret.quick_hashes(batch.events.cookies))
