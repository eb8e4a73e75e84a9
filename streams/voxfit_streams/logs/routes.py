"""Reading a run of pieces. Routes share nothing, so each can be taken by another thread or machine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.audit import Receipt
from voxfit_streams.logs.batch import SECTIONS_A_PIECE, Batch, Interpreter
from voxfit_streams.logs.copies import EVENTS_COMPARED
from voxfit_streams.logs.event_sample import Sampler
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, QUERY, Records, Section
from voxfit_streams.logs.sources import Days, NotNeeded, Source, explained


class Stretch(NamedTuple):
    """Some pieces of one log."""

    source: Source
    pieces: range
    first_piece: int
    """How many pieces the logs before it have. That also tells the logs apart."""

    @property
    def size(self) -> int:
        return (self.source.size or 0) * len(self.pieces) // self.source.pieces


@dataclass(frozen=True)
class Reading:
    """What all routes of one reading share."""

    interpreter: Interpreter
    chooser: FieldChooser
    days: Days = None
    sampler: Sampler | None = None
    """Given if the logs are to be compared with each other."""


@dataclass(frozen=True)
class Work:
    """A section, which any thread may turn into a batch. Without one, it stands for a log that was not needed."""

    reading: Reading
    stretch: Stretch
    place: int
    section: Section | None = None
    time_format: str | None = None
    size: int = 0
    """The bytes of the log that it accounts for."""

    def __call__(self) -> tuple[Batch | None, Receipt]:
        if not self.section:
            return None, Receipt(self.stretch.first_piece, self.place, is_skipped=True)
        interpreter, sampler, start = self.reading.interpreter, self.reading.sampler, None
        with explained(self.stretch.source.name):
            records = self.section.scan()
            if sampler and self.place == self.stretch.first_piece * SECTIONS_A_PIECE:
                start = self._start(records)
            batch = replace(interpreter.batch(records, self.time_format), place=self.place)
        filtered = zip(interpreter.filtered_fields, records.fields[FIRST_FILTERED:], strict=True)
        return batch, Receipt(
            self.stretch.first_piece,
            self.place,
            account=RowAccount.of(batch, self.stretch.source.name, records),
            lines_skipped=self.section.lines_skipped,
            lines=records.line_count,
            filled={name for name, values in filtered if not self.section.is_json or values.ends.any()},
            announced=self.reading.chooser.announced,
            start=start,
            sample=sampler.sample(batch) if sampler else None,
        )

    def _start(self, records: Records) -> Batch:
        """The log's first events, whatever --where says of them."""
        queries = records.fields[QUERY]
        rows = np.flatnonzero((records.status == GOOD) & (queries.ends > queries.starts))[:EVENTS_COMPARED]
        unfiltered = Interpreter(replace(self.reading.interpreter.options, where=None))
        return unfiltered.batch(records.take(rows), self.time_format).packed()


@dataclass(frozen=True)
class Route:
    """Stretches that are read one after another."""

    reading: Reading
    stretches: Sequence[Stretch]

    @property
    def size(self) -> int:
        return sum(stretch.size for stretch in self.stretches)

    def __iter__(self) -> Iterator[Work]:
        for stretch in self.stretches:
            with explained(stretch.source.name):
                try:
                    yield from self._works(stretch)
                except NotNeeded:
                    if not stretch.pieces.start:
                        yield Work(self.reading, stretch, stretch.first_piece * SECTIONS_A_PIECE, size=stretch.size)

    def _works(self, stretch: Stretch) -> Iterator[Work]:
        source, time_format = stretch.source, None
        with source.opened(self.reading.chooser, self.reading.days) as log:
            share = stretch.pieces.start / log.pieces
            if log.pieces > 1 and (opening := next(log.ends(), None)):
                time_format = self.reading.interpreter.time_format(opening.scan())
            for piece in stretch.pieces[: max(0, log.pieces - stretch.pieces.start)]:
                sections = log.piece(piece)
                if log.pieces == 1 and (opening := next(sections, None)):
                    time_format = self.reading.interpreter.time_format(records := opening.scan())
                    sections = chain([opening._replace(scan=partial(replace, records))], sections)
                for place, section in enumerate(sections, (stretch.first_piece + piece) * SECTIONS_A_PIECE):
                    size, share = int((section.share - share) * (source.size or 0)), section.share
                    yield Work(self.reading, stretch, place, section, time_format, size)


def stretches_of(sources: Sequence[Source]) -> list[Stretch]:
    """Each log, whole."""
    firsts = np.cumsum([0, *(source.pieces for source in sources)]).tolist()
    return [Stretch(source, range(source.pieces), first) for source, first in zip(sources, firsts, strict=False)]


def routes_through(logs: Sequence[Stretch], routes: int, reading: Reading) -> list[Route]:
    """At most so many, of about equal size. Each keeps to one span of the logs, and so to a few days."""
    total, done, shares = sum(log.size for log in logs) or 1, 0.0, [list[Stretch]() for _ in range(routes)]
    for log in logs:
        for piece in log.pieces:
            size = log.size / len(log.pieces)
            share = shares[min(int((done + size / 2) * routes / total), routes - 1)]
            first = share.pop().pieces.start if share and share[-1].source is log.source else piece
            share.append(log._replace(pieces=range(first, piece + 1)))
            done += size
    return [Route(reading, share) for share in shares if share]
