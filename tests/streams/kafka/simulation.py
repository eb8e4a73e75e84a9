"""The protocol without a broker: topics in memory, a clock that the test moves, and workers that may die anywhere."""

import asyncio
import json
import random
import shutil
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.kafka.protocol.entries import Begin, new_token
from voxfit_streams.kafka.protocol.journal import Journal, LedgerReader
from voxfit_streams.kafka.protocol.log import Chunk
from voxfit_streams.kafka.protocol.member import Member
from voxfit_streams.kafka.protocol.outputs import from_text, piece_keys, read_result
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.protocol.topics import Topics
from voxfit_streams.kafka.runtime.joining import Joining
from voxfit_streams.kafka.runtime.tables import WindowedTables

FIRST_DAY = date(2011, 10, 4)
RULES = Rules(thresholds=(40, 15, 3), min_cookies=3, target=0.2)
SHARDS = 2
OPTIONS = {
    "topic": "queries",
    "window": 3,
    "shards": SHARDS,
    "thresholds": [40, 15, 3],
    "min_cookies": 3,
    "target": 0.2,
}


def event(day, hour=12.0, query="word", cookie="c"):
    time = datetime.combine(FIRST_DAY + timedelta(day), datetime.min.time(), UTC) + timedelta(hours=hour)
    return {"cookie": cookie, "timestamp": time.isoformat(), "query": query}


def traffic(days, a_day, seed=0):
    """Events in time order, with words that come and go."""
    rng, events = random.Random(seed), []

    def word(day):
        rank = int(rng.paretovariate(0.6)) + day // 2
        return "w" + "".join(chr(97 + int(digit)) for digit in str(rank))

    for day in days:
        for place in range(a_day):
            query = " ".join(word(day) for _ in range(rng.randint(1, 3)))
            events.append(event(day, 24 * place / a_day, query, f"c{rng.randrange(a_day // 4)}"))
    return events


class MemoryLog:
    """Fetches are cut anywhere, appends may be repeated, and every step lets the other workers run."""

    def __init__(self, rng, partitions):
        self.rng, self.partitions = rng, partitions
        self.records = defaultdict(list)
        self.starts = defaultdict(int)
        self.max_value_bytes = rng.choice([300, 900_000])

    async def pause(self):
        for _ in range(self.rng.choice([1] * 50 + [3, 10, 300])):
            await asyncio.sleep(0)

    async def fetch(self, topic, places):
        await self.pause()
        chunks = [self._chunk(topic, *place[:3]) for place in places]
        await self.pause()
        return chunks

    def _chunk(self, topic, partition, offset, until):
        records, start = self.records[topic, partition], max(offset, self.starts[topic, partition])
        end = max(start, min(len(records), start + self.rng.randint(0, 150), until or len(records)))
        offsets = np.array([place for place in range(start, end) if records[place]], int)
        keys, values = (Texts.of_bytes([records[place][part] or b"" for place in offsets]) for part in (0, 1))
        return Chunk(partition, offset, start, end, end >= len(records), offsets, keys, values, 0 * offsets)

    async def append(self, topic, records):
        offsets = []
        for partition, key, value in records:
            for _ in range(self.rng.choice([1] * 20 + [2])):
                await self.pause()
                offsets.append(len(self.records[topic, partition]))
                self.records[topic, partition].append((key, value))
        await self.pause()
        return offsets[0] if offsets else -1

    async def ends(self, topic):
        partitions = range(self.partitions if topic == "queries" else 1)
        return {partition: len(self.records[topic, partition]) for partition in partitions}

    async def trim(self, topic, before):
        self.starts[topic, 0] = max(self.starts[topic, 0], before)

    def live(self, topic):
        """What compaction leaves."""
        latest = {
            (partition, record[0]): record[1]
            for (name, partition), records in self.records.items()
            if name == topic
            for record in records
        }
        return {key: value for key, value in latest.items() if value is not None}


class Simulation:
    def __init__(self, folder, seed=0, partitions=2, **options):
        self.folder, self.rng, self.time = folder, random.Random(seed), 1.8e9
        self.log = MemoryLog(self.rng, partitions)
        self.use(**OPTIONS | options)

    def use(self, **options):
        """What the workers are given when they next start."""
        lists = {name: options.pop(name) for name in ("base", "block", "check", "rewrite") if name in options}
        self.study = LiveStudy(Topics("app"), options, Secret(b"test"), lists)
        return self

    def send(self, events, partition=None):
        """Deal messages out, leaving gaps in the offsets as transactions do."""
        for place, message in enumerate(events):
            records = self.log.records["queries", place % self.log.partitions if partition is None else partition]
            records += [None] * (self.rng.random() < 0.05)
            records.append((None, json.dumps(message).encode() if isinstance(message, dict) else message))

    def run(self, seconds=None, workers=1, faults=0, meanwhile=None):
        """Run for this long, or until everything has been counted and every day that can close has its result."""
        asyncio.run(self._run(seconds, workers, faults, meanwhile))
        return self

    async def _run(self, seconds, workers, faults, meanwhile):
        tasks = [asyncio.create_task(self._worker(name, workers > 1)) for name in range(workers)]
        stop, reader = self.time + (seconds or 120), LedgerReader("app-ledger")
        for _ in range(100_000):
            for _ in range(40):
                await asyncio.sleep(0)
            self.time += 1
            for task in filter(asyncio.Task.done, tasks):
                task.result()
            if faults and self.rng.random() < 0.1:
                name, faults = self.rng.randrange(workers), faults - 1
                tasks[name].cancel()
                await asyncio.wait([tasks[name]])
                if self.rng.random() < 0.5:
                    shutil.rmtree(self.folder / str(name), ignore_errors=True)
                tasks[name] = asyncio.create_task(self._worker(name, workers > 1))
            for offset, (_, value) in list(enumerate(self.log.records["app-ledger", 0]))[reader.position :]:
                reader.read(offset, value)
            self.ledger = reader.ledger
            if meanwhile:
                meanwhile()
            if seconds is None and await self._is_busy():
                stop = self.time + 120
            if self.time > stop:
                break
        else:
            raise AssertionError("the workers make no progress")
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    async def _is_busy(self):
        if not self.ledger or self.ledger.pending():
            return True
        return any(self.ledger.partition(p).position < end for p, end in (await self.log.ends("queries")).items())

    async def _worker(self, name, shares):
        """With company, a worker claims partitions at random, so that they overlap as after a freeze."""
        journal = Journal(self.log, "app-ledger")
        joining = Joining(self.study, self.log, journal)
        await joining.begin_if_first(Begin(new_token(), {}))
        (self.folder / str(name)).mkdir(exist_ok=True)
        tables = WindowedTables(
            self.log, "app-changelog", self.folder / str(name), journal.ledger.study_id, self.study.secret
        )
        member = Member(self.study, self.log, journal, tables, joining.watch_source, lambda: self.time)
        try:
            await joining.apply_options(member.lists)
            while True:
                partitions, shards = (
                    {part for part in range(count) if not shares or self.rng.random() < 0.7}
                    for count in (self.log.partitions, journal.ledger.shards + 1)
                )
                for _ in range(self.rng.randint(1, 60)):
                    await member.counting.take(await member.counting.fetch(partitions))
                    await member.work(partitions, shards)
        finally:
            tables.close()

    def results(self):
        """By the day's number from `FIRST_DAY`. A result that was written twice must have the same figures."""
        results = {}
        for _, value in self.log.records["app-results", 0]:
            result = read_result(value, "app-results")
            earlier = results.get(day := (result.day - FIRST_DAY).days, result)
            assert [row.score for row in earlier.scores] == [row.score for row in result.scores]
            assert earlier.vocabulary.sha256 == result.vocabulary.sha256
            results[day] = result
        return results

    def text(self, result, kind=""):
        manifest, pieces = result.vocabulary, self.log.live("app-vocabularies")
        text = {"": manifest, "base": manifest.base, "phrases": manifest.phrases and manifest.phrases.text}[kind]
        return from_text(b"".join(pieces[0, key] for key in piece_keys(result.day, kind, text.pieces)))
