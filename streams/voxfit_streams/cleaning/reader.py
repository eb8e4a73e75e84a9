"""Reading logs without the keystrokes and the machines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from voxfit_models.errors import UsageError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary import keystrokes
from voxfit_models.vocabulary.cookie_days import CookieDays, cookie_day_keys
from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.cleaning.options import Cleaning
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader
from voxfit_streams.logs.sources import Logs
from voxfit_streams.logs.zones import zone_named
from voxfit_streams.parallel import ordered_map

Prepared = TypeVar("Prepared")

SAMPLE_EVENTS = 1000


class CleanReader(LogReader):
    """A reader that honours `as_you_type`, and then `max_per_cookie`."""

    def __init__(self, logs: Logs, options: LogOptions, cleaning: Cleaning) -> None:
        super().__init__(logs, options)
        self.cleaning, self.has_cookies = cleaning, not options.no_cookies
        self.zone, self._secret = zone_named(options.timezone), Secret()
        self._cookie_days: CookieDays | None = None
        if options.no_cookies and cleaning.max_per_cookie:
            raise UsageError("--max-per-cookie and --no-cookies contradict each other. Drop one.")
        if cleaning.max_per_cookie and not self.can_read_again:
            raise UsageError("--max-per-cookie reads the log twice, so it needs files and not a pipe.")

    def read(self, prepare: Callable[[Batch], Prepared], progress: Progress = silent) -> Iterator[Prepared]:
        if limit := self.cleaning.max_per_cookie:
            machines = self.cookie_days(progress).over(limit)
            return ordered_map(prepare, self._without(machines, self._finished_queries(progress)))
        if self.cleaning.as_you_type:
            return ordered_map(prepare, self._finished_queries(progress))
        return super().read(prepare, progress)

    def cookie_days(self, progress: Progress) -> CookieDays:
        """Counting them takes a reading of its own."""
        if self._cookie_days is None:
            self._cookie_days = CookieDays()
            for batch in self._finished_queries(progress):
                queries = None if self.cleaning.max_per_cookie else self._secret.quick_hashes(batch.events.queries)
                self._cookie_days.add(self._keys(batch), batch.events.weights, queries)
        return self._cookie_days

    def shows_keystrokes(self) -> bool:
        """Judged by the two ends of the logs, and by the last events of each, in case such logging began lately."""
        ends = [batch for batch in self.glimpse() if len(batch.events)]
        return any(
            keystrokes.are_mostly_keystrokes(
                self._secret.quick_hashes(some.events.cookies), some.micros, some.events.queries
            )
            for batch in ends
            for some in (batch, _take(batch, slice(-SAMPLE_EVENTS, None)))
        )

    def _finished_queries(self, progress: Progress) -> Iterator[Batch]:
        """A cookie's next keystroke may stand anywhere in the logs, so `as_you_type` holds them all in memory."""
        if not self.cleaning.as_you_type:
            yield from super().read(lambda batch: batch, progress)
            return
        if not (batches := list(super().read(_compact, progress))):
            return
        finished = keystrokes.are_finished(
            np.concatenate([self._secret.quick_hashes(batch.events.cookies) for batch in batches]),
            np.concatenate([batch.micros for batch in batches]),
            Texts.concatenate([batch.events.queries for batch in batches]),
        )
        self.account.keystrokes = int(np.count_nonzero(~finished))
        yield from map(_take, batches, np.split(finished, np.cumsum([len(batch.events) for batch in batches])))

    def _without(self, machines: np.ndarray, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in batches:
            is_machine = np.isin(self._keys(batch), machines)
            self.account.over_cookie_limit += int(np.count_nonzero(is_machine))
            yield _take(batch, ~is_machine)

    def _keys(self, batch: Batch) -> np.ndarray:
        return cookie_day_keys(batch.events.days, self._secret.quick_hashes(batch.events.cookies))


def _take(batch: Batch, wanted: np.ndarray | slice) -> Batch:
    return replace(batch, events=batch.events.take(wanted), micros=batch.micros[wanted], rows=batch.rows[wanted])


def _compact(batch: Batch) -> Batch:
    """Lets go of the rest of the rows' text."""
    events = batch.events
    return replace(batch, events=replace(events, cookies=events.cookies.packed(), queries=events.queries.packed()))
