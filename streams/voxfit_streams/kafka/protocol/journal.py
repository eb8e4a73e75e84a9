"""Reading and writing the ledger's topic."""

import asyncio
import zlib
from collections import defaultdict

import msgspec

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.kafka.protocol import format_1
from voxfit_streams.kafka.protocol.entries import NO_EPOCH, Begin, Change, Entry, SnapshotPiece, new_token
from voxfit_streams.kafka.protocol.formats import LEDGER_FORMAT, decode, foreign_record
from voxfit_streams.kafka.protocol.ledger import Ledger
from voxfit_streams.kafka.protocol.log import Log, Place, Record, as_bytes, pieces
from voxfit_streams.kafka.protocol.settings import Settings

BYTES_BETWEEN_SNAPSHOTS = 2 << 20
"""About all that `status` and a starting worker must read."""


class LedgerReader:
    """Rebuilds the ledger from its entries: from the very first, or from a snapshot once that is deleted."""

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.position = 0
        self.ledger: Ledger | None = None
        self.bytes_since_snapshot = 0
        self._before_snapshot: dict[int, Entry | Ledger] = {}
        self._pieces: dict[str, dict[int, bytes]] = defaultdict(dict)

    def read(self, offset: int, value: bytes | None) -> None:
        entry = self._decode(value)
        if offset != self.position:
            self.ledger, self._before_snapshot = None, {}
        self.position = offset + 1
        self.bytes_since_snapshot += len(value or b"")
        if isinstance(entry, SnapshotPiece):
            self.bytes_since_snapshot = 0
        if offset == 0 and isinstance(entry, Begin):
            self.ledger = Ledger.of(entry)
        if self.ledger:
            _apply(self.ledger, entry)
            return
        self._before_snapshot[offset] = entry
        snapshot = self._joined(entry) if isinstance(entry, SnapshotPiece) else entry
        if isinstance(snapshot, Ledger) and snapshot.offset in self._before_snapshot:
            for later in range(snapshot.offset, self.position):
                _apply(snapshot, self._before_snapshot[later])
            self.ledger, self._before_snapshot = snapshot, {}
            self._pieces.clear()

    def result(self) -> Ledger:
        """The ledger, after the topic has been read to its end."""
        if self.ledger is None:
            raise VoxfitError(f"Topic {self.topic} has lost records that the study needs. Use a new --app-id.")
        return self.ledger

    def _decode(self, value: bytes | None) -> Entry | Ledger:
        entry = decode(value, {1: format_1.Stored, LEDGER_FORMAT: Entry}, self.topic)
        try:
            entry = format_1.upgraded(entry) if isinstance(entry, dict) else entry
            _require_settings(entry)
        except LookupError, TypeError, ValueError, AttributeError, UsageError:
            raise foreign_record(self.topic) from None
        return entry

    def _joined(self, piece: SnapshotPiece) -> Ledger | None:
        found = self._pieces[piece.token]
        found[piece.place] = piece.data
        if len(found) < piece.pieces:
            return None
        try:
            return msgspec.json.decode(zlib.decompress(b"".join(found[place] for place in sorted(found))), type=Ledger)
        except zlib.error, msgspec.DecodeError:
            raise foreign_record(self.topic) from None


def _require_settings(entry: Entry | Ledger) -> None:
    """Settings are stored as a plain mapping, so decoding has not checked them."""
    if isinstance(entry, Change):
        Settings.of({"topic": "any"} | entry.settings)
    elif isinstance(entry, Begin | Ledger):
        first = entry.settings if isinstance(entry, Begin) else entry.revisions.first
        Settings.of(first)
        if not first.keys() >= {"secret", "shards", "start", "thresholds", "window"}:
            raise KeyError


def _apply(ledger: Ledger, entry: Entry | Ledger) -> None:
    if isinstance(entry, Ledger):
        ledger.offset += 1  # a snapshot changes nothing
    else:
        ledger.apply(entry)


class Journal:
    """A worker's copy of the ledger, which changes only by what it reads back from the topic."""

    ledger: Ledger

    def __init__(self, log: Log, topic: str) -> None:
        self._log = log
        self._reader = LedgerReader(topic)
        self._epoch = NO_EPOCH
        self._reading = asyncio.Lock()

    @property
    def is_long(self) -> bool:
        return self._reader.bytes_since_snapshot > BYTES_BETWEEN_SNAPSHOTS

    async def is_empty(self) -> bool:
        return not (await self._log.ends(self._reader.topic))[0]

    async def sync(self, past: int = 0) -> None:
        """Read to the topic's end, which must lie past the given offset."""
        topic = self._reader.topic
        async with self._reading:
            while True:
                [chunk] = await self._log.fetch(topic, [Place(0, self._reader.position, epoch=self._epoch)])
                if chunk.truncated:
                    raise VoxfitError(f"Kafka has lost the newest records of topic {topic}. Restart every worker.")
                for offset, value in zip(chunk.offsets.tolist(), as_bytes(chunk.values), strict=True):
                    self._reader.read(offset, value)
                self._epoch = chunk.epoch
                if chunk.caught_up and chunk.end > past:
                    self.ledger = self._reader.result()
                    return

    async def append(self, *entries: Entry) -> None:
        """Propose entries. Whether they won shows in the ledger afterwards."""
        records = [Record(0, None, msgspec.json.encode(entry)) for entry in entries]
        await self.sync(past=await self._log.append(self._reader.topic, records) + len(records) - 1)

    async def shorten(self) -> None:
        """Replace the entries so far by a snapshot."""
        offset, token = self.ledger.offset, new_token()
        # JSON holds bytes as Base64, which makes them a third longer.
        parts = pieces(zlib.compress(msgspec.json.encode(self.ledger), 1), self._log.max_value_bytes * 2 // 3)
        await self.append(*(SnapshotPiece(token, offset, place, len(parts), data) for place, data in enumerate(parts)))
        await self._log.trim(self._reader.topic, offset)
