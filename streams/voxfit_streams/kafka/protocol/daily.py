"""The four steps from a closed day to its result.

    merge     each shard merges the day's counts, sums the window and keeps the words that pass
    reread    each source partition is read again, to score the day and to spell the words that are new
    total     each shard merges its cookies' tallies
    publish   the vocabulary is written, and then the result that names it

A step reads only rows that the ledger names, and writes under its own token, so anyone may do it at any time.
"""

from collections.abc import AsyncIterator, Iterator
from compression import zstd
from functools import cached_property
from itertools import groupby
from operator import attrgetter

import numpy as np

from voxfit_models.vocabulary.block import Block
from voxfit_models.vocabulary.events import Events
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_streams.kafka.protocol.closed_day import ClosedDay
from voxfit_streams.kafka.protocol.entries import Done, Span, Step, new_token
from voxfit_streams.kafka.protocol.log import Log, Place, read
from voxfit_streams.kafka.protocol.messages import Messages
from voxfit_streams.kafka.protocol.publishing import Publishing
from voxfit_streams.kafka.protocol.rows import WORDS, Table, Units, row_name
from voxfit_streams.kafka.protocol.settings import Settings
from voxfit_streams.kafka.protocol.spellings import Spellings
from voxfit_streams.kafka.protocol.study import LiveStudy


class Steps:
    """Does parts of one day's steps."""

    def __init__(self, study: LiveStudy, log: Log, day: ClosedDay) -> None:
        self._study, self._log, self._day = study, log, day
        self._tables, self._rules = day.tables, day.settings.rules

    async def catch_up(self, step: Step, parts: list[int]) -> None:
        shards = parts if step in (Step.MERGE, Step.TOTAL) else []
        await self._tables.catch_up([*shards, self._day.shared])

    async def do(self, step: Step, part: int) -> Done:
        done = Done(self._day.number, step, part, new_token())
        match step:
            case Step.MERGE:
                await self._merge(done)
            case Step.REREAD:
                await self._reread(done)
            case Step.TOTAL:
                self._total(done)
            case Step.PUBLISH:
                await Publishing(self._study.topics, self._log, self._day).publish(done)
        return done

    async def _merge(self, done: Done) -> None:
        day, rows = self._day, []
        done.lowest = day.settings.lowest_kept
        blocked = day.lists.keys(day.lists.of(day.settings).blocked)
        for units in day.units:
            today = WordCounts.merge(self._block_counts(units, done.part), self._rules.min_cookies)
            window = [*self._earlier_counts(units, done.part), today]
            passing = WordCounts.vocabulary(window, self._rules.min_cookies, done.lowest).without(blocked.keys)
            rows.append((done.part, _name(units.day_counts, done), today.to_bytes()))
            rows.append((day.shared, _name(units.passing, done), passing.to_bytes()))
            if units is WORDS:
                done.tokens = sum(int(counts.counts.sum()) for counts in window)
        await self._tables.write(rows)

    def _block_counts(self, units: Units, shard: int) -> Iterator[WordCounts]:
        day = self._day
        for token, blocks in day.day.blocks.items():
            if day.was_counted(units, day.number, blocks.revision):
                numbers = range(blocks.first, blocks.stop)
                rows = self._tables.read(shard, units.block_counts, day.number, token, numbers, blocks.count)
                yield from map(WordCounts.from_bytes, rows)

    def _earlier_counts(self, units: Units, shard: int) -> Iterator[WordCounts]:
        for number in self._day.window[:-1]:
            if number in self._day.days and self._day.was_counted(units, number):
                token = self._day.days[number].done[Step.MERGE][shard].token
                yield from map(WordCounts.from_bytes, self._tables.read(shard, units.day_counts, number, token))

    async def _reread(self, done: Done) -> None:
        day, found = self._day, 0
        spans, spellings = day.day.spans[done.part], {units: dict[int, str]() for units in day.units}
        wanted = dict(self._unspelled)
        async for settings, events in self._read_again(done.part, spans):
            block = Block(events, day.lists.lexicon(settings, day.lists.of(settings)))
            for units in filter(wanted.get, day.units):
                spelled = (block if units is WORDS else block.phrases(settings.order)).spell(wanted[units])
                spellings[units] |= spelled
                wanted[units] = wanted[units].without(np.fromiter(spelled, np.uint64))
            await self._score(block, events, done)
            done.blocks, found = done.blocks + 1, found + len(events)
        done.incomplete = found != sum(span.events for span in spans)
        for units, spelled in spellings.items():
            await day.write_spellings(units.new_spellings, done, Spellings.of(spelled))

    async def _score(self, block: Block, events: Events, done: Done) -> None:
        day, tallies, dropped_in_check = self._day, {}, 0
        tallies[Table.TALLIES], dropped = block.score(day.number, self._yesterdays, self._rules.thresholds)
        if day.settings.check:
            # A list's own words, such as wi-fi, are read whole, so it sees other words than the study does.
            lists = day.lists.for_check(day.settings)
            block = Block(events, day.lists.lexicon(day.settings, lists))
            tallies[Table.CHECK_TALLIES], dropped_in_check = block.score(day.number, day.lists.keys(lists.checked), [1])
        done.dropped = (done.dropped[0] + dropped, done.dropped[1] + dropped_in_check)
        # Tallies are mostly zeros, and on a wide topic there is one for nearly every event.
        await self._tables.write(
            (shard, _name(table, done, done.blocks), zstd.compress(part.to_bytes(), level=1))
            for table, whole in tallies.items()
            for shard, part in enumerate(whole.split(day.shards))
        )

    def _total(self, done: Done) -> None:
        checks = [(Table.CHECK_TALLIES, 1)] if self._day.settings.check else []
        for table, thresholds in [(Table.TALLIES, len(self._rules.thresholds)), *checks]:
            rows = (
                zstd.decompress(row)
                for reread in self._day.done(Step.REREAD)
                for row in self._tables.read(done.part, table, done.day, reread.token, range(reread.blocks))
            )
            done.scores += CookieTallies.merge(map(CookieTallies.from_bytes, rows), thresholds).scores(self._rules)

    async def _read_again(self, partition: int, spans: list[Span]) -> AsyncIterator[tuple[Settings, Events]]:
        """Blocks of the day's events, each with the settings that it was counted by."""
        for revision, alike in groupby(spans, attrgetter("revision")):
            settings, messages = self._day.revisions.on(self._day.number, revision), Messages()
            for span in alike:
                async for chunk in read(self._log, settings.topic, Place(partition, span.start, span.end)):
                    if messages.add(chunk).fullness >= 1:
                        yield settings, self._events(messages, settings)
                        messages = Messages()
            if messages.count:
                yield settings, self._events(messages, settings)

    def _events(self, messages: Messages, settings: Settings) -> Events:
        events = messages.parse(settings).events
        return events.take(np.flatnonzero(events.days == self._day.number))

    @cached_property
    def _yesterdays(self) -> Vocabulary:
        return self._day.yesterdays_vocabulary()

    @cached_property
    def _unspelled(self) -> dict[Units, Vocabulary]:
        """What was not published yesterday. Only today's events can have brought it in."""
        day = self._day
        old = {units: Spellings.from_rows(day.old_spellings(units)) for units in day.units}
        return {units: day.showable(units).without(spelled.keys) for units, spelled in old.items()}


def _name(table: Table, done: Done, number: int = 0) -> str:
    return row_name(table, done.day, done.token, number)
