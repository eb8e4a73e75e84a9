"""Reading and writing the ledger's topic."""

import asyncio

import msgspec

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.formats import decode
from voxfit_streams.kafka.protocol.ledger import Begin, Entry, Ledger, Snapshot
from voxfit_streams.kafka.protocol.log import MAX_VALUE_BYTES, Log, Record, as_bytes


class LedgerReader:
    """Rebuilds the ledger from its entries: from the very first, or from a snapshot once that is deleted."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.position = 0
        self.ledger: Ledger | None = None
        self._before_snapshot: dict[int, Entry] = {}

    def read(self, offset: int, value: bytes | None) -> None:
        entry = decode(value, Entry, self.topic)
        if offset != self.position:
            self.ledger, self._before_snapshot = None, {}
        self.position = offset + 1
        if offset == 0 and isinstance(entry, Begin):
            self.ledger = Ledger(entry.study_id, entry.settings, entry.source_id)
        if self.ledger:
            self.ledger.apply(entry)
            return
        self._before_snapshot[offset] = entry
        if isinstance(entry, Snapshot) and entry.ledger.offset in self._before_snapshot:
            self.ledger = entry.ledger
            for later in range(entry.ledger.offset, self.position):
                self.ledger.apply(self._before_snapshot[later])
            self._before_snapshot = {}

    def result(self) -> Ledger:
        """The ledger, after the topic has been read to its end."""
        if self.ledger is None:
            raise VoxfitError(f"Topic {self.topic} has lost records that the study needs. Use a new --app-id.")
        return self.ledger


class Journal:
    """A worker's copy of the ledger, which changes only by what it reads back from the topic."""

    ledger: Ledger

    def __init__(self, log: Log, topic: str) -> None:
        self._log = log
        self._reader = LedgerReader(topic)
        self._reading = asyncio.Lock()

    async def is_empty(self) -> bool:
        return not (await self._log.ends(self._reader.topic))[0]

    async def sync(self, past: int = 0) -> None:
        """Read to the topic's end, which must lie past the given offset."""
        async with self._reading:
            while True:
                chunk = await self._log.fetch(self._reader.topic, 0, self._reader.position)
                for offset, value in zip(chunk.offsets.tolist(), as_bytes(chunk.values), strict=True):
                    self._reader.read(offset, value)
                if chunk.caught_up and chunk.end > past:
                    self.ledger = self._reader.result()
                    return

    async def append(self, *entries: Entry) -> None:
        """Propose entries. Whether they won shows in the ledger afterwards."""
        records = [Record(0, None, msgspec.json.encode(entry)) for entry in entries]
        await self.sync(past=await self._log.append(self._reader.topic, records) + len(records) - 1)

    async def shorten(self) -> None:
        """Replace the entries so far by a snapshot, unless a long backfill makes that too large for now."""
        offset, snapshot = self.ledger.offset, msgspec.json.encode(Snapshot(self.ledger))
        if len(snapshot) <= MAX_VALUE_BYTES:
            await self._log.append(self._reader.topic, [Record(0, None, snapshot)])
            await self._log.trim(self._reader.topic, offset)
