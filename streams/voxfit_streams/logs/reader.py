"""Reading many logs as one stream of batches, on all cores."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TypeVar

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.index import KeyIndex
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.batch import Batch, Interpreter
from voxfit_streams.logs.copies import EVENTS_COMPARED, Copies
from voxfit_streams.logs.discovery import find_sources
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.overlaps import EventSample, Overlaps
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, QUERY, Records, Section
from voxfit_streams.logs.sources import Days, Logs, NotNeeded, Source, explained
from voxfit_streams.parallel import ordered_map

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class _Work:
    source: Source
    section: Section
    time_format: str | None


class LogReader:
    """Reads logs into batches, as often as asked, and keeps account of their rows."""

    def __init__(self, logs: Logs, options: LogOptions) -> None:
        self._options, self._interpreter = options, Interpreter(options)
        self._unfiltered = Interpreter(replace(options, where=None))
        self._sources = self._not_ruled_out(find_sources(logs))
        self._days: Days = None
        self._chooser, self._copies = FieldChooser(options, self._interpreter.filtered_fields), Copies()
        self.account = RowAccount()
        """Of the latest reading."""
        self.skipped = 0
        """How many logs the latest reading passed over, as outside `only_days`."""

    @property
    def names(self) -> list[str]:
        return [source.name for source in self._sources]

    @property
    def can_read_again(self) -> bool:
        return all(source.size is not None for source in self._sources)

    def glimpse(self) -> list[Batch]:
        """The two ends of the first and last logs, for a cheap guess at the span of them all."""
        in_order = sorted(self._sources, key=lambda source: source.partition.day or date.min)
        ends = in_order[:: max(1, len(in_order) - 1)]
        return [self._batch(work)[1] for work in self._works(ends, only_ends=True)]

    @contextmanager
    def only_days(self, days: Days) -> Iterator[None]:
        """Within it, readings pass over partitions that are certain to have no event on these days."""
        self._days = days
        try:
            yield
        finally:
            self._days = None
        if self.skipped:
            _tell_of_skipping(self.skipped, len(self._sources), "they hold no day that is needed")

    def batches(self, progress: Progress = silent) -> Iterator[Batch]:
        return self.read(lambda batch: batch, progress)

    def read(self, prepare: Callable[[Batch], Prepared], progress: Progress = silent) -> Iterator[Prepared]:
        """Every batch in order, after `prepare`, which runs in parallel. Too many rejected rows fail it at the end."""
        self.account, self.skipped = RowAccount(), 0
        if self._options.distinct:
            return ordered_map(prepare, self._without_repeats(self._read(lambda batch: batch, progress)))
        return self._read(prepare, progress)

    def warn_of_rejected_rows(self) -> None:
        for sentence in self.account.warnings():
            logging.getLogger(__name__).warning("%s", sentence)

    def _not_ruled_out(self, sources: list[Source]) -> list[Source]:
        kept = [source for source in sources if not self._interpreter.rules_out(source.partition)]
        if not kept:
            raise VoxfitError(f"--where rules out every partition, such as that of {sources[0].name}. Check it.")
        if len(kept) < len(sources):
            _tell_of_skipping(len(sources) - len(kept), len(sources), "--where rules out their partitions")
        return kept

    def _read(self, prepare: Callable[[Batch], Prepared], progress: Progress) -> Iterator[Prepared]:
        def process(work: _Work) -> tuple[_Work, Records, Batch, Prepared]:
            records, batch = self._batch(work)
            return work, records, batch, prepare(batch)

        total = sum(source.size or 0 for source in self._sources) if self.can_read_again else None
        source, line, bytes_before, absent = None, 0, 0, set(self._interpreter.filtered_fields)
        overlaps = Overlaps() if len(self._sources) > 1 and not self._options.distinct else None
        for work, records, batch, prepared in ordered_map(process, self._works(self._sources, days=self._days)):
            if work.source is not source:
                bytes_before += source.size or 0 if source else 0
                source, line = work.source, work.section.lines_skipped + 1
            self.account.record(batch, source.name, records, line)
            if overlaps and len(batch.events):
                overlaps.add(source, EventSample.of(batch, overlaps.secret))
            line += records.line_count
            for name, values in zip(self._interpreter.filtered_fields, records.fields[FIRST_FILTERED:], strict=True):
                if not work.section.is_json or values.ends.any():
                    absent.discard(name)
            done = bytes_before + int(work.section.share * (source.size or 0)) if total else self.account.rows
            progress("Reading", done, total)
            yield prepared
        if overlaps:
            overlaps.refuse_any()
        self._check(absent)

    def _works(self, sources: list[Source], only_ends: bool = False, days: Days = None) -> Iterator[_Work]:
        for source in sources:
            with explained(source.name):
                sections = source.sections(self._chooser, only_ends, days)
                try:
                    first = next(sections, None)
                except NotNeeded:
                    self.skipped += 1
                    continue
                if first:
                    sample = first.scan()
                    time_format = self._interpreter.time_format(sample)
                    if self._is_copy(source, sample, time_format):
                        continue
                    yield _Work(source, first._replace(scan=partial(replace, sample)), time_format)
                    yield from (_Work(source, section, time_format) for section in sections)

    def _is_copy(self, source: Source, sample: Records, time_format: str | None) -> bool:
        if len(self._sources) == 1 or self._options.distinct:
            return False
        queries = sample.fields[QUERY]
        rows = np.flatnonzero((sample.status == GOOD) & (queries.ends > queries.starts))[:EVENTS_COMPARED]
        keys = self._interpreter.filtered_keys(source.partition).values()
        return self._copies.is_copy(source, self._unfiltered.batch(sample.take(rows), time_format), keys)

    def _batch(self, work: _Work) -> tuple[Records, Batch]:
        with explained(work.source.name):
            records = work.section.scan()
            return records, self._interpreter.batch(records, work.time_format)

    def _without_repeats(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        seen, secret = KeyIndex(), Secret()
        for batch in batches:
            cookies, queries = (secret.quick_hashes(texts) for texts in (batch.events.cookies, batch.events.queries))
            searches = secret.pair_keys(cookies + batch.micros.view(np.uint64), queries)
            firsts = seen.add(searches)[1]
            self.account.duplicates += len(searches) - len(firsts)
            yield Batch(batch.events.take(firsts), batch.micros[firsts], batch.rows[firsts], batch.status)

    def _check(self, absent: set[str]) -> None:
        account = self.account
        if account.rejected and account.rejected / account.rows > self._options.max_rejected:
            raise VoxfitError(
                f"{account.rejected:,} of {account.rows:,} rows were rejected, more than --max-rejected "
                f"{self._options.max_rejected:g} allows. {' '.join(account.rejections())}"
            )
        if account.reasons["bad_count"]:  # one such row may stand for most of the queries
            raise VoxfitError(" ".join(account.rejections()))
        if absent and account.rows:
            raise VoxfitError(f"--where names {min(absent)!r}, which no row has a value for. Check the name.")


def _tell_of_skipping(skipped: int, logs: int, reason: str) -> None:
    logging.getLogger(__name__).info("Skipped %s of %s files: %s.", f"{skipped:,}", f"{logs:,}", reason)
