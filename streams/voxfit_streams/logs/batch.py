"""From records to events: the same filter, clock and accounting for every format."""

from dataclasses import dataclass, replace

import numpy as np

from voxfit_models.vocabulary.events import Events, Texts
from voxfit_streams.logs.compact_times import refuse_compact_dates
from voxfit_streams.logs.fields.names import named
from voxfit_streams.logs.local_times import localise
from voxfit_streams.logs.nulls import NO_VALUE, as_cookies, without
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.records import (
    BAD_COUNT,
    BAD_TIME,
    COOKIE,
    COUNT,
    EMPTY,
    FILTERED,
    FIRST_FILTERED,
    GOOD,
    QUERY,
    REASONS,
    TIME,
    Records,
    Times,
)
from voxfit_streams.logs.times import DAY, parse_standard

SECTIONS_A_PIECE, EVENTS_A_SECTION = 1 << 20, 1 << 23
"""The places that a piece of a log has for its batches, and that a batch has for its events."""

# From the year 1000, so that no window before a day leaves the calendar. Earlier times are placeholders.
_FIRST_MICROS, _LAST_MICROS = -354_285 * DAY, 2_932_000 * DAY


@dataclass(frozen=True, repr=False)
class Batch:
    """The events of one section of a log, or of one run of messages."""

    events: Events
    micros: np.ndarray
    """Each event's time since 1970, in UTC."""
    rows: np.ndarray
    """Each event's place among the rows or messages."""
    status: np.ndarray
    """What became of each row."""
    place: int = 0
    """Orders the batches of a reading, whoever read them."""

    def take(self, wanted: np.ndarray | slice) -> Batch:
        return replace(self, events=self.events.take(wanted), micros=self.micros[wanted], rows=self.rows[wanted])

    def packed(self) -> Batch:
        """Lets go of the rest of the rows' text."""
        return replace(self, events=self.events.packed())

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def rejected(self) -> dict[str, int]:
        return {reason: count for status, reason in REASONS.items() if (count := self.count(status))}


class Interpreter:
    """Applies the options to records: it filters them and places them in days."""

    def __init__(self, options: LogOptions) -> None:
        self.options = options
        self._where = None
        if options.where:
            from voxfit_streams.logs.where import Where

            self._where = Where(options.where)

    def __reduce__(self) -> tuple[type, tuple[LogOptions]]:
        return Interpreter, (self.options,)

    @property
    def filtered_fields(self) -> list[str]:
        return self._where.names if self._where else []

    def filtered_keys(self, partition: Partition) -> dict[str, str]:
        """The values of the fields in --where that are keys of the partition."""
        keys = {name: named(name, list(partition.values)) for name in self.filtered_fields}
        return {name: (partition.values[found[0]] or "").strip() for name, found in keys.items() if found}

    def rules_out(self, partition: Partition) -> bool:
        """Whether --where fails for every row of the partition."""
        known = {name: without(NO_VALUE, Texts.of([value])) for name, value in self.filtered_keys(partition).items()}
        return bool(self._where and known and self._where.rules_out(known))

    def batch(self, records: Records, time_format: str | None) -> Batch:
        """Sets the status of the records that are no events."""
        status, queries = records.status, without(NO_VALUE, records.fields[QUERY])
        status[(status == GOOD) & (queries.ends == queries.starts)] = EMPTY
        if self._where:
            rows = np.flatnonzero(status == GOOD)
            fields = [without(NO_VALUE, field.take(rows)) for field in records.fields[FIRST_FILTERED:]]
            status[rows[~self._where.holds(fields, len(rows))]] = FILTERED
        counts = _counts(records) if self.options.has_counts else None
        rows, kept = _select(status == GOOD)
        if records.times:
            times = Times(*(part[kept] for part in records.times))
        else:
            times = _parse(records.fields[TIME].take(kept), time_format)
        valid = times.valid & (times.micros >= _FIRST_MICROS) & (times.micros <= _LAST_MICROS)
        if not valid.all():
            status[rows[~valid]] = BAD_TIME
            times, (rows, kept) = Times(*(part[valid] for part in times)), _select(status == GOOD)
        is_utc = self.options.timezone == "UTC"
        utc, wall = (times.micros, times.micros) if is_utc else localise(times, self.options.zone)
        cookies = as_cookies(records.fields[COOKIE].take(kept))
        weights = None if counts is None else counts[kept]
        return Batch(Events((wall // DAY).astype(np.int32), cookies, queries.take(kept), weights), utc, rows, status)

    def time_format(self, sample: Records) -> str | None:
        """The format given, or one that a sample of the log plainly has. None means ISO 8601 and epochs."""
        if self.options.time_format or sample.times:
            return self.options.time_format
        texts = sample.fields[TIME]
        texts = texts.take((sample.status == GOOD) & (texts.ends > texts.starts))
        if 2 * parse_standard(texts).valid.sum() >= len(texts.ends):
            refuse_compact_dates(texts)
            return None
        from voxfit_streams.logs.columns import series_of
        from voxfit_streams.logs.time_formats import guess_format

        return guess_format(series_of(texts))


def _counts(records: Records) -> np.ndarray:
    """Each good row's count. One with a count of 0 becomes empty, and one without a count is rejected."""
    from voxfit_streams.logs.counts import parse_counts

    counts, good = np.ones(len(records.status), np.int64), records.status == GOOD
    counts[good] = parse_counts(records.fields[COUNT].take(good))
    records.status[counts == 0] = EMPTY
    records.status[counts < 0] = BAD_COUNT
    return counts


def _select(wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
    """The wanted rows, and the cheapest index that takes them."""
    if wanted.all():
        return np.arange(len(wanted)), slice(None)
    rows = np.flatnonzero(wanted)
    return rows, rows


def _parse(texts: Texts, time_format: str | None) -> Times:
    if time_format is None:
        return parse_standard(texts)
    from voxfit_streams.logs.columns import series_of
    from voxfit_streams.logs.time_formats import parse_with

    return parse_with(series_of(texts), time_format)
