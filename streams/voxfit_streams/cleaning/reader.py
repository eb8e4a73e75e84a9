"""Reading logs without the repeats, the keystrokes and the machines."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from voxfit_models.errors import UsageError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary import keystrokes
from voxfit_models.vocabulary.cookie_days import CookieDays, limit_for_people
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.cleaning.machines import Machines, count_cookie_days, searches_by_shard
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.cleaning.regrouping import Loose, by_typist, cleaned, groups_for
from voxfit_streams.crews.crew import Crew, Kept
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import Consumer, LogReader
from voxfit_streams.logs.sources import Logs
from voxfit_streams.logs.zones import zone_named

SAMPLE_EVENTS = 1000
USUAL_ROW_BYTES = 64


class CleanReader(LogReader):
    """A reader that honours `distinct`, then `as_you_type`, and then `max_per_cookie`."""

    def __init__(self, logs: Logs, options: LogOptions, cleaning: Cleaning, crew: Crew | None = None) -> None:
        super().__init__(logs, options, crew)
        self.cleaning, self.has_cookies = cleaning, not options.no_cookies
        self.zone, self._secret = zone_named(options.timezone), Secret()
        self._cookie_days: list[Kept] | None = None
        if options.no_cookies and cleaning.max_per_cookie:
            raise UsageError("--max-per-cookie and --no-cookies contradict each other. Drop one.")
        if cleaning.max_per_cookie and not self.can_read_again:
            raise UsageError("--max-per-cookie reads the log twice, so it needs files and not a pipe.")

    def batches(self, progress: Progress = silent) -> Iterator[Batch]:
        """With `distinct` or `as_you_type`, they come typist by typist."""
        limit, removed = self.cleaning.max_per_cookie, RowAccount()
        machines = self.machines(limit, progress) if limit else None
        batches = self._in_groups(self._grouped(progress), removed) if self._regroups else super().batches(progress)
        yield from machines.removed_from(batches, removed) if machines else batches
        self.account.add(removed)

    def consume(self, parts: int, consumer: Consumer, progress: Progress = silent) -> list[list[Kept]]:
        if not (limit := self.cleaning.max_per_cookie):
            return self._consume_finished(parts, consumer, progress)
        without_machines = partial(_without_machines, self.machines(limit, progress), consumer)
        return self._accounted(self._consume_finished(1 + parts, without_machines, progress))

    def limit_for_people(self, usual_day: float, progress: Progress) -> int:
        return limit_for_people(self.crew.gather(CookieDays.habits, self._count_cookie_days(progress)), usual_day)

    def machines(self, limit: int, progress: Progress) -> Machines:
        over = self.crew.gather(partial(CookieDays.over, limit=limit), self._count_cookie_days(progress))
        return Machines(np.concatenate(over), self._secret)

    def shows_keystrokes(self) -> bool:
        """Judged by the two ends of the logs, and by the last events of each, in case such logging began lately."""
        ends = [batch for batch in self.glimpse() if len(batch.events)]
        return any(
            keystrokes.are_mostly_keystrokes(
                self._secret.quick_hashes(some.events.cookies), some.micros, some.events.queries
            )
            for batch in ends
            for some in (batch, batch.take(slice(-SAMPLE_EVENTS, None)))
        )

    @property
    def _regroups(self) -> bool:
        return self._options.distinct or self.cleaning.as_you_type

    def _count_cookie_days(self, progress: Progress) -> list[Kept]:
        """That takes a reading of its own."""
        if self._cookie_days is None:
            shards = self.crew.shards(self.text_bytes // USUAL_ROW_BYTES)
            deal = partial(searches_by_shard, shards, self._secret, not self.cleaning.max_per_cookie)
            self._cookie_days = self.crew.run(count_cookie_days, self._consume_finished(shards, deal, progress))
        return self._cookie_days

    def _grouped(self, progress: Progress) -> list[list[Kept]]:
        """A repeat or a cookie's next keystroke may stand anywhere in the logs, so the crew holds all the events."""
        groups = groups_for(self.text_bytes)
        return super().consume(groups, partial(by_typist, groups), progress)

    def _in_groups(self, groups: Sequence[Sequence[Kept]], removed: RowAccount) -> Iterator[Batch]:
        for number, group in enumerate(groups):
            yield from cleaned(
                number, self.crew.fetch(group), self._options.distinct, self.cleaning.as_you_type, removed
            )

    def _consume_finished(self, parts: int, consumer: Consumer, progress: Progress) -> list[list[Kept]]:
        if not self._regroups:
            return super().consume(parts, consumer, progress)
        groups = self._grouped(progress)
        clean = partial(_clean, self._options.distinct, self.cleaning.as_you_type, consumer)
        return self._accounted(self.crew.split(1 + parts, clean, range(len(groups)), groups))

    def _accounted(self, results: list[list[Kept]]) -> list[list[Kept]]:
        for removed in self.crew.fetch(results[0]):
            self.account.add(removed)
        return results[1:]


def _clean(
    distinct: bool, as_you_type: bool, consumer: Consumer, group: int, parts: Sequence[Sequence[Loose]]
) -> list[Any]:
    removed = RowAccount()
    return [removed, *consumer(cleaned(group, parts, distinct, as_you_type, removed))]


def _without_machines(machines: Machines, consumer: Consumer, batches: Iterator[Batch]) -> list[Any]:
    removed = RowAccount()
    return [removed, *consumer(machines.removed_from(batches, removed))]
