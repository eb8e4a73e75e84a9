"""Reading many logs into batches: in order on this machine, or in any order by a crew."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from itertools import islice
from operator import attrgetter
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_models.native.allocator import reuse_freed_memory
from voxfit_models.progress import Progress, silent
from voxfit_streams.crews.crew import Crew, Kept
from voxfit_streams.crews.parallel import ordered_map
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.audit import Audit, Receipt, add_receipt
from voxfit_streams.logs.batch import Batch, Interpreter
from voxfit_streams.logs.discovery import find_sources
from voxfit_streams.logs.event_sample import FAR_SMALLER, Sampler
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.routes import Reading, Route, Work, routes_through, stretches_of
from voxfit_streams.logs.sources import Days, Logs, NotNeeded, Source, explained

Consumer = Callable[[Iterator[Batch]], Sequence[Any]]
"""Turns a share of the batches into some parts."""

FEWEST_ROUTE_BYTES, MOST_ROUTE_BYTES = 8 << 20, 512 << 20
"""Of text. Less is not worth a thread, and more would take too much of a worker's memory."""
MOST_LOGS_JUDGED = 20
BYTES_A_SECTION_SCALE, LARGEST_SECTION_SCALE = 1 << 30, 4
"""Each section takes some Python, for which threads queue. Larger ones take memory that only long logs repay."""


class LogReader:
    """Reads logs into batches, as often as asked, and keeps account of their rows."""

    def __init__(self, logs: Logs, options: LogOptions, crew: Crew | None = None) -> None:
        self.crew, self._options, self._interpreter = crew or Crew(), options, Interpreter(options)
        self._sources = self._not_ruled_out(find_sources(logs))
        scale = min(max(1, self.text_bytes // BYTES_A_SECTION_SCALE), LARGEST_SECTION_SCALE)
        self._sources = [replace(source, section_scale=scale) for source in self._sources]
        if self.crew.is_remote:
            self._sources = [source.for_workers() for source in self._sources]
        self._logs = {log.first_piece: log for log in stretches_of(self._sources)}
        """Without those that have turned out to be copies."""
        self._days: Days = None
        self._chooser = FieldChooser(options, self._interpreter.filtered_fields)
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

    @cached_property
    def text_bytes(self) -> int:
        """About how large the logs would be as plain text, as far as that is known."""
        return sum(source.text_bytes for source in self._sources)

    def glimpse(self) -> list[Batch]:
        """The two ends of the first and last logs, for a cheap guess at the span of them all."""
        in_order, batches = sorted(self._sources, key=lambda source: source.partition.day or date.min), []
        for source in in_order[:: max(1, len(in_order) - 1)]:
            with explained(source.name), source.opened(self._chooser) as log:
                ends = [section.scan() for section in log.ends()]
                time_format = self._interpreter.time_format(ends[0]) if ends else None
                batches += [self._interpreter.batch(records, time_format) for records in ends]
        return batches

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
        """Every batch in order. Too many rejected rows fail the reading at its end."""
        audit, advance = self._new_audit(), self._advancing(progress)
        works = iter(Route(self._reading(), list(self._logs.values())))
        for work, batch, receipt in ordered_map(lambda work: (work, *work()), works):
            advance(work)
            if audit.admit(receipt) and batch:
                yield batch
        self._close(audit)

    def consume(self, parts: int, consumer: Consumer, progress: Progress = silent) -> list[list[Kept]]:
        """Share the batches out among calls of the consumer, as `Crew.split` does."""
        routes, takers = self._routes()
        advance = self._advancing(progress)
        with self.crew.feeding(routes, takers, advance) as feeds:
            kept_receipts, *results = self.crew.split(1 + parts, partial(_read, consumer), feeds)
        receipts = self.crew.fetch(kept_receipts, lambda place: advance(routes[place]))
        audit = self._new_audit()
        for receipt in sorted((one for some in receipts for one in some), key=attrgetter("place")):
            audit.admit(receipt)
        if audit.copies and not self.can_read_again:
            raise VoxfitError("Some of the files are copies of others, which would count twice. Leave those out.")
        self._close(audit)
        if not audit.copies:
            return results
        results.clear()
        return LogReader.consume(self, parts, consumer, progress)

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

    def _reading(self) -> Reading:
        self._settle_fields()
        reading = Reading(self._interpreter, self._chooser, self._days)
        if len(self._logs) == 1 or self._options.distinct:
            return reading
        largest, ahead = max(source.text_bytes for source in self._sources), replace(reading, sampler=Sampler())
        small = [log for log in self._logs.values() if log.size and log.source.text_bytes * FAR_SMALLER <= largest]
        receipts = (work()[1] for log in small for work in islice(Route(ahead, [log]), 1))
        return replace(reading, sampler=Sampler(receipt.sample for receipt in receipts if receipt.sample))

    def _routes(self) -> tuple[list[Route], int]:
        """And how many threads they can keep busy. A pipe or a table in memory may be of any size."""
        routes = max(1, min(self.crew.threads, self.text_bytes // FEWEST_ROUTE_BYTES))
        takers = routes if all(source.text_bytes for source in self._sources if source.size != 0) else self.crew.threads
        if self.text_bytes < FEWEST_ROUTE_BYTES or not self.can_read_again:
            return [Route(self._reading(), list(self._logs.values()))], takers
        if self.crew.is_remote:
            routes *= -(-self.text_bytes // (routes * MOST_ROUTE_BYTES))
        return routes_through(list(self._logs.values()), routes, self._reading()), takers

    def _settle_fields(self) -> None:
        """The first logs decide for all, so that it does not matter which are opened next."""
        if self._chooser.is_settled or not self.can_read_again:
            return
        for count, source in enumerate(self._sources if len(self._sources) > 1 else ()):
            if self._chooser.has_chosen and (self._chooser.has_judged or count >= MOST_LOGS_JUDGED):
                break
            with explained(source.name), suppress(NotNeeded), source.opened(self._chooser, self._days):
                pass
        self._chooser.settle()

    def _advancing(self, progress: Progress) -> Callable[[Work | Route], None]:
        done, total = 0, sum(source.size or 0 for source in self._sources) if self.can_read_again else None

        def advance(step: Work | Route) -> None:
            nonlocal done
            done += step.size if total else 1
            progress("Reading", done, total)

        return advance

    def _new_audit(self) -> Audit:
        return Audit({first: log.source for first, log in self._logs.items()}, self._interpreter, self._chooser)

    def _close(self, audit: Audit) -> None:
        self.account, self.skipped = audit.account, audit.skipped
        self._logs = {first: log for first, log in self._logs.items() if first not in audit.copies}
        audit.close()


def _read(consumer: Consumer, works: Iterable[Work]) -> list[Any]:
    reuse_freed_memory()
    receipts: list[Receipt] = []

    def batches() -> Iterator[Batch]:
        for work in works:
            batch, receipt = work()
            add_receipt(receipts, receipt)
            if batch and len(batch.events):
                yield batch

    return [receipts, *consumer(batches())]


def _tell_of_skipping(skipped: int, logs: int, reason: str) -> None:
    logging.getLogger(__name__).info("Skipped %s of %s files: %s.", f"{skipped:,}", f"{logs:,}", reason)
