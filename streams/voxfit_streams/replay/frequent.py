"""From the portions of a census to one history of the words that are frequent enough to matter."""

from collections.abc import Collection
from functools import partial
from itertools import accumulate

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxfit_models.vocabulary import portions
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.history import History
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_streams.replay.census import Census


class FrequentWords:
    """The words that reach `lowest` over these days, and those of the `listed` that occur. Each gets a slot."""

    def __init__(self, census: Census, days: Collection[int], lowest: int, listed: Collection[str] = ()) -> None:
        crew, counted, min_cookies, self._secret = census.crew, census.portions, census.rules.min_cookies, census.secret
        shards, days = crew.shards(census.distinct_words), sorted(days)
        total = partial(
            portions.total_by_shard, days=days, listed=self._keys(listed), secret=self._secret, shards=shards
        )
        numbers, *totals = crew.split(1 + shards, total, counted)
        sizes, *answers = crew.split(1 + len(counted), partial(portions.agree, lowest=max(lowest, min_cookies)), totals)
        *first_slots, slots = accumulate(crew.fetch(sizes), initial=1)

        groups = [days[first::shards] for first in range(min(shards, len(days)))]
        renumber = partial(portions.renumber, first_slots=first_slots, day_groups=groups, min_cookies=min_cookies)
        self.slots_by_portion, spelt, *by_group = crew.split(2 + len(groups), renumber, counted, numbers, answers)
        merged = crew.gather(partial(portions.merge_days, min_cookies=min_cookies), by_group)
        self.history = History({day: counts for some in merged for day, counts in some.items()}, slots, min_cookies)
        self._spellings = portions.spellings_by_slot(crew.fetch(spelt))

    def among(self, words: Collection[str]) -> np.ndarray:
        """By slot, whether each word is one of these."""
        if not words:
            return np.zeros(self.history.slots, np.bool_)
        return KeyIndex.of(self._keys(words)).find(self._secret.quick_hashes(self._spellings)) >= 0

    def spell(self, slots: np.ndarray) -> list[str]:
        return str(self._spellings.take(slots).joined(b" ").data, "utf-8").split()

    def roughly_sorted(self, slots: np.ndarray) -> np.ndarray:
        """By their first eight bytes, after which Python sorts their spellings several times faster."""
        data, starts, ends = self._spellings.take(slots)
        firsts = sliding_window_view(data, 8)[starts] * (np.arange(8) < (ends - starts)[:, None])
        return slots[firsts.view(">u8")[:, 0].astype(np.uint64).argsort()]

    def _keys(self, words: Collection[str]) -> np.ndarray:
        return self._secret.quick_hashes(Texts.of(list(words)))
