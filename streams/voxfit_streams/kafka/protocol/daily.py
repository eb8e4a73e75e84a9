"""The four steps from a closed day to its result.

    merge     each shard merges the day's counts, sums the window and keeps the words that pass
    reread    each source partition is read again, to score the day and to spell the words that are new
    total     each shard merges its cookies' tallies
    publish   the vocabulary is written, and then the result that names it

A step reads only rows that the ledger names, and writes under its own token, so anyone may do it at any time.
"""

from collections.abc import AsyncIterator, Iterator
from functools import cached_property, reduce
from itertools import chain
from operator import add

import msgspec
import numpy as np

from voxfit_models.vocabulary.block import Block
from voxfit_models.vocabulary.days import day_date
from voxfit_models.vocabulary.partials import CookieTallies, Vocabulary, WordCounts
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_streams.kafka.protocol.ledger import Day, Done, Ledger, Span, Step, new_token
from voxfit_streams.kafka.protocol.log import Log, Record, pieces
from voxfit_streams.kafka.protocol.messages import Messages, parse
from voxfit_streams.kafka.protocol.outputs import DayResult, Manifest, Scored, as_text, checksum, piece_key
from voxfit_streams.kafka.protocol.rows import Table, Tables, row_name
from voxfit_streams.kafka.protocol.spellings import Spellings
from voxfit_streams.kafka.protocol.study import LiveStudy


def first_days_kept(ledger: Ledger) -> dict[Table, int]:
    """What later days still need. Per-cookie tallies, for one, go as soon as their day's result is out."""
    day = ledger.published
    kept = {Table.DAY_COUNTS: ledger.window(day + 1).start, Table.VOCABULARY: day, Table.SPELLINGS: day}
    return {table: kept.get(table, day + 1) for table in Table}


class ClosedDay:
    """Does parts of one day's steps."""

    def __init__(self, study: LiveStudy, log: Log, tables: Tables, ledger: Ledger, number: int) -> None:
        self._study, self._log, self._tables, self._number = study, log, tables, number
        self._rules, self._shards = study.settings.rules, ledger.shards
        self._shared = ledger.shards
        self._caught_up: set[tuple[Step, int]] = set()
        # The ledger moves on while we wait for Kafka; these days stay as they are now.
        self._days = {earlier: msgspec.structs.replace(day) for earlier, day in ledger.days.items()}
        self._day = self._days.get(number) or Day()
        self._window, self._training = ledger.window(number), ledger.window(number - 1)

    async def do(self, step: Step, part: int) -> Done:
        done = Done(self._number, step, part, new_token())
        partition = part if step in (Step.MERGE, Step.TOTAL) else self._shared
        if (step, partition) not in self._caught_up:
            await self._tables.catch_up(partition)
            self._caught_up.add((step, partition))
        steps = {
            Step.MERGE: self._merge,
            Step.REREAD: self._reread,
            Step.TOTAL: self._total,
            Step.PUBLISH: self._publish,
        }
        await steps[step](done)
        return done

    async def _merge(self, done: Done) -> None:
        blocks = chain.from_iterable(
            self._tables.read(
                done.part, Table.BLOCK_COUNTS, done.day, span.token, range(span.start, span.end), span.blocks
            )
            for span in chain.from_iterable(self._day.spans.values())
        )
        today = WordCounts.merge(map(WordCounts.from_bytes, blocks), self._rules.min_cookies)
        earlier = chain.from_iterable(
            self._tables.read(done.part, Table.DAY_COUNTS, day, self._days[day].done[Step.MERGE][done.part].token)
            for day in self._window[:-1]
            if day in self._days
        )
        window = WordCounts.vocabulary(
            chain([today], map(WordCounts.from_bytes, earlier)), self._rules.min_cookies, self._rules.thresholds[-1]
        )
        rows = [
            (done.part, _name(Table.DAY_COUNTS, done), today.to_bytes()),
            (self._shared, _name(Table.VOCABULARY, done), window.to_bytes()),
        ]
        if done.part == 0 and self._study.check_list is not None:
            # Stored with the day, so that every worker scores the same list while a new one is rolled out.
            done.checked = True
            rows.append((self._shared, _name(Table.CHECK_LIST, done), self._study.check_list.to_bytes()))
        await self._tables.write(rows)

    async def _reread(self, done: Done) -> None:
        spans, found = self._day.spans[done.part], 0
        spellings: dict[int, str] = {}
        async for messages in self._read_again(done.part, spans):
            events = parse(messages.values(), self._study).events
            events = events.take(np.flatnonzero(events.days == done.day))
            block = Block(self._rules, self._study.secret).add(events)
            spellings |= block.spell(self._unspelled)
            await self._tables.write(
                (shard, _name(table, done, done.blocks), tallies.to_bytes())
                for table, vocabulary, thresholds in self._to_score
                for shard, tallies in enumerate(block.score(done.day, vocabulary, thresholds).split(self._shards))
            )
            done.blocks, found = done.blocks + 1, found + len(events)
        done.incomplete = found < sum(span.events for span in spans)
        await self._write_spellings(Table.NEW_SPELLINGS, done, Spellings.of(spellings, spellings.values()))

    async def _total(self, done: Done) -> None:
        checks = [(Table.CHECK_TALLIES, 1)] if self._day.done[Step.MERGE][0].checked else []
        for table, thresholds in [(Table.TALLIES, len(self._rules.thresholds)), *checks]:
            rows = chain.from_iterable(
                self._tables.read(done.part, table, done.day, reread.token, range(reread.blocks))
                for reread in self._done(Step.REREAD)
            )
            done.scores += CookieTallies.merge(map(CookieTallies.from_bytes, rows), thresholds).scores(self._rules)

    async def _publish(self, done: Done) -> None:
        known = chain(self._old_spellings(), self._shared_rows(Table.NEW_SPELLINGS, self._done(Step.REREAD)))
        spelled, words = Spellings.from_rows(known).spell(self._showable)
        await self._write_spellings(Table.SPELLINGS, done, Spellings.of(spelled.keys, words))
        text = as_text(RankedWords.of(words, spelled.strengths))

        day, topics = day_date(done.day), self._study.topics
        records = [Record(0, piece_key(day, place), piece) for place, piece in enumerate(pieces(text))]
        manifest = Manifest(
            train_start=day_date(self._window.start),
            train_end=day,
            thresholds=self._shown_thresholds,
            words=len(words),
            offset=await self._log.append(topics.vocabularies, records),
            pieces=len(records),
            sha256=checksum(text),
            complete=len(words) == len(self._showable) and self._is_whole(self._window),
        )
        complete = not (self._day.incomplete or any(reread.incomplete for reread in self._done(Step.REREAD)))
        has_cookies, scores = self._study.settings.has_cookies, self._scores(complete)
        result = DayResult(day, self._day.events, complete, self._rules, has_cookies, scores, manifest)
        await self._log.append(topics.results, [Record(0, str(day).encode(), msgspec.json.encode(result))])

    def _scores(self, complete: bool) -> list[Scored]:
        if not self._day.events:
            return []
        shards = (total.scores for total in self._done(Step.TOTAL))
        scores, rows = [reduce(add, parts) for parts in zip(*shards, strict=True)], []
        if any(self._days[day].events for day in self._training if day in self._days):
            first, last = day_date(self._training[0]), day_date(self._training[-1])
            both = complete and self._is_whole(self._training)
            for threshold, score in zip(self._rules.thresholds, scores, strict=False):
                rows.append(Scored(first, last, threshold, self._yesterdays.size(threshold), score, both))
        if self._check_list is not None:
            rows.append(Scored(None, None, None, len(self._check_list), scores[-1], complete))
        return rows

    async def _read_again(self, partition: int, spans: list[Span]) -> AsyncIterator[Messages]:
        messages = Messages()
        for span in spans:
            position = span.start
            while position < span.end:
                chunk = await self._log.fetch(self._study.settings.topic, partition, position, until=span.end)
                messages.add(chunk)
                position = chunk.end
                if messages.fullness >= 1:
                    yield messages
                    messages = Messages()
        if messages.count:
            yield messages

    @cached_property
    def _to_score(self) -> list[tuple[Table, Vocabulary, tuple[int, ...]]]:
        checks = [] if self._check_list is None else [(Table.CHECK_TALLIES, self._check_list, (1,))]
        return [(Table.TALLIES, self._yesterdays, self._rules.thresholds), *checks]

    @cached_property
    def _yesterdays(self) -> Vocabulary:
        return self._vocabulary(self._done(Step.MERGE, days_ago=1))

    @cached_property
    def _check_list(self) -> Vocabulary | None:
        merged = self._day.done[Step.MERGE][0]
        return Vocabulary.from_bytes(*self._shared_rows(Table.CHECK_LIST, [merged])) if merged.checked else None

    @property
    def _shown_thresholds(self) -> list[int]:
        return [threshold for threshold in self._rules.thresholds if threshold >= self._rules.floor]

    @cached_property
    def _showable(self) -> Vocabulary:
        """The part of the new vocabulary that is published as words."""
        words = self._vocabulary(self._done(Step.MERGE))
        return words.take(np.flatnonzero(words.strengths >= min(self._shown_thresholds, default=np.inf)))

    def _old_spellings(self) -> Iterator[bytes]:
        return self._shared_rows(Table.SPELLINGS, self._done(Step.PUBLISH, days_ago=1))

    @cached_property
    def _unspelled(self) -> Vocabulary:
        """Words that were not in yesterday's vocabulary. Only today's events can have brought them in."""
        return Spellings.from_rows(self._old_spellings()).lacking(self._showable)

    async def _write_spellings(self, table: Table, done: Done, spellings: Spellings) -> None:
        await self._tables.write([(self._shared, _name(table, done), spellings.to_bytes())])

    def _is_whole(self, days: range) -> bool:
        return not any(self._days[day].incomplete for day in days if day in self._days)

    def _done(self, step: Step, days_ago: int = 0) -> list[Done]:
        day = self._days.get(self._number - days_ago) or Day()
        return list(day.done.get(step, {}).values())

    def _vocabulary(self, merges: list[Done]) -> Vocabulary:
        return Vocabulary.merge(map(Vocabulary.from_bytes, self._shared_rows(Table.VOCABULARY, merges)))

    def _shared_rows(self, table: Table, writers: list[Done]) -> Iterator[bytes]:
        for done in writers:
            yield from self._tables.read(self._shared, table, done.day, done.token)


def _name(table: Table, done: Done, number: int = 0) -> str:
    return row_name(table, done.day, done.token, number)
