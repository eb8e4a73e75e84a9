"""A block of source messages in, rows of counts and a ledger entry out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from voxfit_models.vocabulary.block import Block
from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.protocol.clock import recent_times
from voxfit_streams.kafka.protocol.entries import NEVER, Advance, Counted, Span
from voxfit_streams.kafka.protocol.ledger import RECENT_TIMES, Ledger
from voxfit_streams.kafka.protocol.log import Chunk
from voxfit_streams.kafka.protocol.marker import MAX_MARKER_BYTES, marked_day
from voxfit_streams.kafka.protocol.messages import Messages
from voxfit_streams.kafka.protocol.rows import PHRASES, WORDS, row_name
from voxfit_streams.kafka.protocol.stored_lists import StoredLists
from voxfit_streams.kafka.protocol.wild_times import believed_days, wild_run
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.records import BLANK, EMPTY, FILTERED, GOOD, REASONS

WILD = "wild_time"
SAMPLE_WITHOUT_QUERY = 256
"""Messages without a query may be most of a topic, so only this many of a block's have their time read."""


@dataclass
class Waiting:
    """A partition's messages that follow the ledger's position."""

    partition: int
    start: int
    end: int
    epoch: int
    since: float = 0
    caught_up: bool = False
    follows_gap: bool = False
    messages: Messages = field(default_factory=Messages)

    def add(self, chunk: Chunk, now: float) -> None:
        self.caught_up = chunk.caught_up
        if chunk.has_news:
            self.since = self.since or now
            self.end, self.epoch = chunk.end, chunk.epoch
            self.follows_gap |= chunk.follows_gap
            self.messages.add(chunk)


class BlockCounts:
    """Each day's events are those that its own settings find, so around a change a block is parsed twice."""

    def __init__(self, ledger: Ledger, waiting: Sequence[Waiting], now: float) -> None:
        self._ledger, self._waiting, self._now = ledger, waiting, now
        self.messages = Messages(chunk for part in waiting for chunk in part.messages.chunks)
        self._bounds = np.cumsum([0] + [part.messages.count for part in waiting])
        self._readings: list[tuple[Batch, range]] = [
            (self.messages.parse(settings), days) for days, settings in ledger.revisions.readings_after(ledger.closed)
        ]
        places, days, micros = self._events()
        self.events = len(places)
        last_days = days[np.maximum(places.searchsorted(self._bounds[1:]) - 1, 0)] if self.events else days
        believed = believed_days(days, last_days, ledger, now)
        self.open_days = list(filter(ledger.is_open, believed.tolist()))
        is_believed = np.isin(days, believed)
        self._wild_run = wild_run(days, is_believed, ledger)
        self._wild_places = places[~is_believed]
        kept = is_believed if len(self._wild_places) else slice(None)
        self._places, self._days, self._micros = places[kept], days[kept], micros[kept]

    @property
    def has_cookies(self) -> bool:
        cookies = (batch.events.cookies for batch, _ in self._readings)
        return any((texts.ends > texts.starts).any() for texts in cookies)

    def rows(self, token: str, number: int, lists: StoredLists) -> list[tuple[int, str, bytes]]:
        rows = []
        for day in self.open_days:
            settings = self._ledger.revisions.on(day)
            events = next(batch.events for batch, days in self._readings if day in days)
            block = Block(events.take(np.flatnonzero(events.days == day)), lists.lexicon(settings, lists.of(settings)))
            tables = {WORDS.block_counts: block.count()}
            if settings.order > 1:
                tables[PHRASES.block_counts] = block.phrases(settings.order).count(settings.rules.min_cookies)
            for table, counts in tables.items():
                name = row_name(table, day, token, number)
                rows += [(shard, name, part.to_bytes()) for shard, part in enumerate(counts.split(self._ledger.shards))]
        return rows

    def entry(self, token: str, number: int) -> Counted:
        offsets, firsts = self.messages.offsets(), self._places.searchsorted(self._bounds)
        advances = [
            self._advance(waiting, slice(first, stop), offsets)
            for waiting, first, stop in zip(self._waiting, firsts, firsts[1:], strict=False)
        ]
        entry = Counted(token, (number, number + 1), self._now, advances, self._ledger.revisions.number)
        status = self._status()
        self._find_markers(advances, status)
        self._account_for_the_rest(entry, status)
        return entry

    def _events(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each event's place among the messages, its day and its time."""
        if len(self._readings) == 1:
            batch = self._readings[0][0]
            return batch.rows, batch.events.days, batch.micros
        parts = []
        for batch, run in self._readings:
            kept = (batch.events.days >= run.start) & (batch.events.days < run.stop)
            parts.append((batch.rows[kept], batch.events.days[kept], batch.micros[kept]))
        places, days, micros = map(np.concatenate, zip(*parts, strict=True))
        order = places.argsort(kind="stable")
        return places[order], days[order], micros[order]

    def _status(self) -> np.ndarray:
        """What became of each message. One that no reading uses has the first fault that any of them finds."""
        status = np.full(self.messages.count, FILTERED, np.uint8)
        for batch, _ in reversed(self._readings):
            status = np.where(batch.status == GOOD, status, batch.status)
        status[self._places] = status[self._wild_places] = GOOD
        return status

    def _advance(self, waiting: Waiting, events: slice, offsets: np.ndarray) -> Advance:
        ledger, advance = self._ledger, Advance(waiting.partition, waiting.start, waiting.end, waiting.epoch)
        places, days, micros = self._places[events], self._days[events], self._micros[events]
        for day in (np.flatnonzero(np.bincount(days - days.min())) + days.min()).tolist() if len(days) else []:
            own = places[days == day]
            advance.spans[day] = Span(
                int(offsets[own[0]]), int(offsets[own[-1]]) + 1, len(own), ledger.revisions.number
            )
        advance.recent = recent_times(micros[days >= max(ledger.closed + 1, ledger.start)], ledger, self._now)
        if waiting.follows_gap or (len(days) and ledger.partition(waiting.partition).awaits_events):
            advance.lost, advance.awaits_events = self._lost_days(waiting, micros[:RECENT_TIMES] / 1e6), not len(days)
        return advance

    def _lost_days(self, waiting: Waiting, first_times: np.ndarray) -> tuple[int, int]:
        """Removed events lie between the last ones before the gap and the first ones after it, give or take grace."""
        before, clock = self._ledger.partition(waiting.partition), self._ledger.revisions.latest.clock
        first = clock.day(min(before.recent) - clock.grace) if before.recent else NEVER
        if before.lost and before.lost[1] > self._ledger.closed:
            first = min(first, before.lost[0])
        last = clock.day(np.median(first_times) + clock.grace if len(first_times) else self._now)
        if before.lost and not waiting.follows_gap:
            last = min(last, before.lost[1])  # they were already gone when the gap was found
        return first, last

    def _find_markers(self, advances: list[Advance], status: np.ndarray) -> None:
        lengths = np.concatenate([chunk.values.ends - chunk.values.starts for chunk in self.messages.chunks])
        places = np.flatnonzero((status != GOOD) & (lengths <= MAX_MARKER_BYTES) & (lengths > 0))
        plausible = max([self._ledger.revisions.latest.clock.day(self._now), *self.open_days, *self._ledger.days])
        for place, message in zip(places, self.messages.picked(places), strict=True):
            if (day := marked_day(message)) and day_number(day) <= plausible:
                advance = advances[self._bounds.searchsorted(place, side="right") - 1]
                advance.finished, status[place] = max(advance.finished, day_number(day)), BLANK

    def _account_for_the_rest(self, entry: Counted, status: np.ndarray) -> None:
        """Messages that are in no span: empty, filtered out, rejected or wild."""
        counts = np.bincount(status, minlength=max(REASONS) + 1).tolist()
        entry.empty, entry.filtered, entry.wild_run = counts[EMPTY], counts[FILTERED], self._wild_run
        rejected = {reason: counts[code] for code, reason in REASONS.items()} | {WILD: len(self._wild_places)}
        entry.rejected = {reason: count for reason, count in rejected.items() if count}
        if entry.rejected:
            places = np.concatenate([np.flatnonzero(status >= min(REASONS)), self._wild_places])
            entry.rejected_on = _by_day(self._days_near(places), 1)
        if without_query := entry.empty + entry.filtered:
            places = np.flatnonzero((status == EMPTY) | (status == FILTERED))
            sample = places[:: -(-without_query // SAMPLE_WITHOUT_QUERY)]
            entry.without_query_on = _by_day(self._days_of(sample), without_query / len(sample))

    def _days_near(self, places: np.ndarray) -> np.ndarray:
        """For messages without a time: the day of the next event, or else the day that the stream has reached."""
        if not len(self._places):
            return np.full(len(places), self._ledger.today if self._ledger.traffic.events else NEVER)
        return self._days[self._places.searchsorted(places).clip(max=len(self._places) - 1)]

    def _days_of(self, places: np.ndarray) -> np.ndarray:
        days = self._days_near(places)
        settings = self._ledger.revisions.on(self._ledger.closed + 1)
        timed = settings.time_parser.parse(self.messages.sample(places, settings))
        is_plausible = timed.events.days <= settings.clock.day(self._now) + 1
        days[timed.rows[is_plausible]] = timed.events.days[is_plausible]
        return days


def _by_day(days: np.ndarray, weight: float) -> dict[int, int]:
    return {int(day): round(count * weight) for day, count in zip(*np.unique_counts(days), strict=True)}
