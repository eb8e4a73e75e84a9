"""Bringing each typist's events together, which is what it takes to find repeats and keystrokes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary import keystrokes
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_models.vocabulary.shards import deal
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.batch import EVENTS_A_SECTION, SECTIONS_A_PIECE, Batch

FEWEST_GROUP_BYTES, MOST_GROUP_BYTES, USUAL_GROUPS = 32 << 20, 256 << 20, 16
EVENTS_DEALT_TO_A_GROUP, BATCH_EVENTS = 1 << 12, 1 << 16
"""Events wait until each group gets about the first number at once."""
_SAME_EVERYWHERE = Secret(b"groups")
"""With this, the groups depend on the logs alone, and not on who reads them."""


class Loose(NamedTuple):
    """Events that have left their batches."""

    events: Events
    micros: np.ndarray
    places: np.ndarray
    """These give the order of the logs."""

    @classmethod
    def of(cls, batch: Batch) -> Loose:
        places = batch.place * EVENTS_A_SECTION + np.arange(len(batch.events))
        return cls(batch.events.packed(), batch.micros, places)

    @classmethod
    def concatenate(cls, parts: Sequence[Loose]) -> Loose:
        events, micros, places = zip(*parts, strict=True)
        return cls(Events.concatenate(events), np.concatenate(micros), np.concatenate(places))

    def take(self, rows: np.ndarray) -> Loose:
        return Loose(self.events.take(rows).packed(), self.micros[rows], self.places[rows])


def groups_for(text_bytes: int) -> int:
    return max(min(text_bytes // FEWEST_GROUP_BYTES, USUAL_GROUPS), 1 + text_bytes // MOST_GROUP_BYTES)


def by_typist(groups: int, batches: Iterator[Batch]) -> list[list[Loose]]:
    dealt: list[list[Loose]] = [[] for _ in range(groups)]
    waiting: list[Loose] = []
    events = 0
    for batch in batches:
        waiting.append(Loose.of(batch))
        if (events := events + len(batch.events)) >= EVENTS_DEALT_TO_A_GROUP * groups:
            _deal_out(waiting, dealt)
            waiting, events = [], 0
    if waiting:
        _deal_out(waiting, dealt)
    return dealt


def cleaned(
    group: int, parts: Sequence[Sequence[Loose]], distinct: bool, as_you_type: bool, account: RowAccount
) -> Iterator[Batch]:
    """One group's events in the order of the logs, without those that `account` is told of."""
    if not any(parts):
        return
    events, micros, places = Loose.concatenate([loose for some in parts for loose in some])
    secret, rows = Secret(), places.argsort(kind="stable")
    cookies = secret.quick_hashes(events.cookies)
    if distinct:
        searches = secret.pair_keys(cookies + micros.view(np.uint64), secret.quick_hashes(events.queries))
        rows = rows[KeyIndex(len(rows)).add(searches[rows])[1]]
        account.duplicates += len(searches) - len(rows)
    if as_you_type:
        finished = keystrokes.are_finished(cookies[rows], micros[rows], events.queries.take(rows))
        rows = rows[finished]
        account.keystrokes += len(finished) - len(rows)
    whole = Batch(events, micros, np.zeros(len(micros), np.uint8), np.zeros(0, np.uint8))
    for place, start in enumerate(range(0, len(rows), BATCH_EVENTS), group * SECTIONS_A_PIECE):
        yield replace(whole.take(rows[start : start + BATCH_EVENTS]), place=place)


def _deal_out(waiting: Sequence[Loose], dealt: Sequence[list[Loose]]) -> None:
    loose = Loose.concatenate(waiting)
    typists = keystrokes.typists_of(_SAME_EVERYWHERE.quick_hashes(loose.events.cookies), loose.events.queries)
    for group, rows in zip(dealt, deal(typists, len(dealt)), strict=True):
        if len(rows):
            group.append(loose.take(rows))
