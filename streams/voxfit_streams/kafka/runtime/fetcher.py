"""Reading partitions from given offsets.

It sends its own fetch requests through aiokafka's connections. A read then names its offset, so there is no position
to go wrong in a rebalance, and `wire` decodes the answer.
"""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.offset import OffsetRequest

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.entries import NO_EPOCH
from voxfit_streams.kafka.protocol.log import Chunk, Place
from voxfit_streams.kafka.runtime.cluster import SECONDS_BETWEEN_TRIES, Cluster, raise_for
from voxfit_streams.kafka.runtime.wire import ENOUGH_BYTES, NOTHING, Unpacked, unpack

logger = logging.getLogger(__name__)

PARTITION_BYTES, RESPONSE_BYTES, FEWEST_BYTES = 4 << 20, 16 << 20, 16 << 10
FIRST_GUESS_BYTES, ROOM_TO_SPARE = 256, 1.25
MAX_WAIT_MS, MIN_BYTES = 20_000, 0
"""Asking for no bytes gets a prompt answer. Kafka 3.7 still takes the wait as its limit for reading tiered storage."""
READ_UNCOMMITTED, READ_COMMITTED = 0, 1
LATEST, EARLIEST = -1, -2
TRIES_PAST_THE_END = 20
SECONDS_UNTIL_STALLED = 60


class Answer(NamedTuple):
    """What a leader says of one partition."""

    out_of_range: bool
    stable_end: int
    aborted: list[tuple[int, int]]
    data: bytes


class Fetcher:
    """Fetches many partitions of a topic in one request to each leader."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._response_bytes = RESPONSE_BYTES
        self._served_at: dict[tuple[str, int], float] = {}
        self._starved_since: dict[str, float] = {}
        self._bytes_an_offset: dict[str, float] = {}
        self._was_throttled = False

    @property
    def stalled_topics(self) -> list[str]:
        """Those that have records to give, and have long given none."""
        now = time.monotonic()
        return [topic for topic, since in self._starved_since.items() if now - since > SECONDS_UNTIL_STALLED]

    async def fetch(self, topic: str, places: Sequence[Place]) -> list[Chunk]:
        # A leader fills its response in the order asked, so the partition that has waited longest goes first.
        places = sorted(places, key=lambda place: self._served_at.get((topic, place.partition), 0))
        answers, chunks, size = await self._answers(topic, places), [], 0
        for place in places:
            answer = answers[place.partition]
            if answer.out_of_range:
                chunks.append(await self._after_gap(topic, place))
            else:
                chunks.append(
                    await self._chunk(topic, place, answer._replace(data=b"") if size > ENOUGH_BYTES else answer)
                )
            size += len(chunks[-1].values.data)
        self._note_progress(topic, chunks)
        return chunks

    async def offsets(self, topic: str, partitions: Iterable[int], which: int) -> dict[int, int]:
        def request(led: list[int]) -> OffsetRequest:
            return OffsetRequest(-1, READ_UNCOMMITTED, [(topic, [(partition, which) for partition in led])])

        async def attempt() -> dict[int, int]:
            found = {}
            for response in await self._cluster.ask(topic, partitions, request):
                for partition, error, _, offset in response.topics[0][1]:
                    raise_for(error)
                    found[partition] = offset
            return dict(sorted(found.items()))

        return await self._cluster.retry(topic, attempt)

    async def _chunk(self, topic: str, place: Place, answer: Answer) -> Chunk:
        found = _unpacked(topic, place, answer) if answer.data else NOTHING._replace(end=place.offset)
        chunk = Chunk(
            place.partition, place.offset, place.offset, found.end, found.end >= answer.stable_end, *found[:4]
        )
        if found.bytes_an_offset:
            self._bytes_an_offset[topic] = found.bytes_an_offset
        chunk.epoch = found.epochs[1] if found.epochs else place.epoch
        if found.epochs and place.epoch not in (NO_EPOCH, found.epochs[0]):
            chunk.truncated = await self._was_rewritten(topic, place)
        return chunk

    async def _was_rewritten(self, topic: str, place: Place) -> bool:
        """After a change of leader: whether the last record that was read now comes from a later leader."""
        before = Place(place.partition, place.offset - 1, place.offset)
        answer = (await self._answers(topic, [before]))[place.partition]
        epochs = _unpacked(topic, before, answer).epochs
        return epochs is not None and epochs[0] != place.epoch

    async def _after_gap(self, topic: str, place: Place) -> Chunk:
        """An offset that is out of range lies before what retention has left, or past the end of a truncated log."""
        partition, offset = place.partition, place.offset
        for _ in range(TRIES_PAST_THE_END):
            start = (await self.offsets(topic, [partition], EARLIEST))[partition]
            moved = Place(partition, start, place.until) if start > offset else place
            if not (answer := (await self._answers(topic, [moved]))[partition]).out_of_range:
                chunk = await self._chunk(topic, moved, answer)
                chunk.requested = offset
                return chunk
            await asyncio.sleep(SECONDS_BETWEEN_TRIES)
        end = (await self.offsets(topic, [partition], LATEST))[partition]
        return Chunk(partition, offset, end, end, True, *NOTHING[:4], truncated=True)

    async def _answers(self, topic: str, places: Sequence[Place]) -> dict[int, Answer]:
        wanted = {place.partition: (place.partition, place.offset, self._bytes_for(topic, place)) for place in places}

        def request(led: list[int]) -> FetchRequest:
            partitions = [wanted[partition] for partition in led]
            return FetchRequest(MAX_WAIT_MS, MIN_BYTES, self._response_bytes, READ_COMMITTED, [(topic, partitions)])

        async def attempt() -> dict[int, Answer]:
            answers: dict[int, Answer] = {}
            while missing := [partition for partition in wanted if partition not in answers]:
                for response in await self._cluster.ask(topic, missing, request):
                    raise_for(getattr(response, "error_code", 0))
                    found = dict(_answer(*fields) for _, partitions in response.topics for fields in partitions)
                    await self._keep_to_quota(found, response.throttle_time_ms)
                    answers |= found
            return answers

        return await self._cluster.retry(topic, attempt)

    def _bytes_for(self, topic: str, place: Place) -> int:
        """Whatever is fetched past `until` is wasted, and counts against a quota."""
        if place.until is None:
            return PARTITION_BYTES
        expected = max(place.until - place.offset, 1) * self._bytes_an_offset.get(topic, FIRST_GUESS_BYTES)
        return min(int(ROOM_TO_SPARE * expected), PARTITION_BYTES)

    async def _keep_to_quota(self, answers: dict[int, Answer], throttle_ms: int) -> None:
        """A fetch that would exceed the client's quota gets an empty response, however often it is asked."""
        if not answers:
            if not self._was_throttled:
                logger.warning("Kafka's quota for this client holds the worker back. It goes on more slowly.")
            self._was_throttled, self._response_bytes = True, max(self._response_bytes // 2, FEWEST_BYTES)
            await asyncio.sleep(min(throttle_ms / 1000, SECONDS_BETWEEN_TRIES))
        elif 2 * sum(len(answer.data) for answer in answers.values()) > self._response_bytes:
            self._response_bytes = min(self._response_bytes * 9 // 8, RESPONSE_BYTES)

    def _note_progress(self, topic: str, chunks: list[Chunk]) -> None:
        served = [chunk.partition for chunk in chunks if chunk.has_news]
        self._served_at |= {(topic, partition): time.monotonic() for partition in served}
        if served or all(chunk.caught_up for chunk in chunks):
            self._starved_since.pop(topic, None)
        else:
            self._starved_since.setdefault(topic, time.monotonic())


def _answer(partition: int, error: int, _high_watermark: int, stable_end: int, *rest: Any) -> tuple[int, Answer]:
    _log_start, aborted, *_, data = rest
    out_of_range = error == errors.OffsetOutOfRangeError.errno
    if not out_of_range:
        raise_for(error)
    return partition, Answer(out_of_range, stable_end, aborted or [], data or b"")


def _unpacked(topic: str, place: Place, answer: Answer) -> Unpacked:
    try:
        return unpack(answer.data, place.offset, place.until, answer.aborted)
    except VoxfitError as error:
        raise VoxfitError(f"Cannot read partition {place.partition} of topic {topic}: {error}.") from None
