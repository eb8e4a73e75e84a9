"""The windowed tables: rows by day in a compacted changelog, and a copy of this worker's shards of it in RocksDB.

Rows reach RocksDB only by way of the changelog, in one write with their offset. The copy is therefore never ahead of
the changelog, and losing any of it costs only the time to read it again.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import rocksdict
from cryptography.exceptions import InvalidTag

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_date
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.kafka.protocol.log import Chunk, Log, Place, Record, as_bytes, pieces
from voxfit_streams.kafka.protocol.rows import MissingRows, Table, row_name
from voxfit_streams.kafka.runtime.row_cipher import RowCipher

LAYOUT = 1
"""Of the RocksDB copy. One of another layout is deleted, and read again from the changelog."""
WRITE_BUFFER_BYTES = 32 << 20
BLOB_FILES = {"enable_blob_files": "true", "min_blob_size": "4096", "blob_garbage_collection_age_cutoff": "1"}
"""Large values are kept in files that only `reclaim` rewrites, and not each of RocksDB's own compactions."""


class WindowedTables:
    """The protocol's `Tables`. The agent that copies the changelog calls `fetch` and `store`."""

    def __init__(self, log: Log, topic: str, folder: Path, study_id: str, secret: Secret) -> None:
        self._log, self._topic, self._folder, self._cipher = log, topic, folder, RowCipher(secret)
        path = folder / f"tables-{LAYOUT}-{study_id}"
        options = rocksdict.Options(raw_mode=True)
        options.set_write_buffer_size(WRITE_BUFFER_BYTES)
        options.set_compression_type(rocksdict.DBCompressionType.none())
        options.set_keep_log_file_num(1)
        options.set_max_log_file_size(1 << 18)
        options.set_max_manifest_file_size(1 << 18)
        with self._explained():
            self._db: Any = rocksdict.Rdict(str(path), options)
            self._db.set_options(BLOB_FILES)  # an existing copy would otherwise keep the options that it was made with
        self._holds_deleted = True
        self._unlogged = rocksdict.WriteOptions()
        self._unlogged.disable_wal = True  # type: ignore[method-assign,assignment]
        for outdated in set(folder.glob("tables-*")) - {path}:
            shutil.rmtree(outdated)

    def close(self) -> None:
        with self._explained():
            self._db.close()

    def position(self, partition: int) -> int:
        return int(self._db.get(_key(partition, "")) or 0)

    def store(self, chunk: Chunk) -> None:
        if chunk.truncated:
            raise VoxfitError(f"Kafka has lost the newest records of topic {self._topic}. Use a new --app-id.")
        if not chunk.has_news or chunk.requested != self.position(chunk.partition):
            return
        batch, prefix = rocksdict.WriteBatch(raw_mode=True), _key(chunk.partition, "")
        for key, value in zip(as_bytes(chunk.keys), as_bytes(chunk.values), strict=True):
            if not value:
                batch.delete(prefix + key)
                self._holds_deleted = True
            else:
                batch.put(prefix + key, value)
        batch.put(prefix, b"%d" % chunk.end)
        with self._explained():
            self._db.write(batch, self._unlogged)

    async def fetch(self, partitions: Iterable[int]) -> list[Chunk]:
        return await self._log.fetch(self._topic, [Place(number, self.position(number)) for number in partitions])

    async def catch_up(self, partitions: Iterable[int]) -> None:
        behind = set(partitions)
        while behind:
            for chunk in await self.fetch(behind):
                self.store(chunk)
                if chunk.caught_up and self.position(chunk.partition) >= chunk.end:
                    behind.remove(chunk.partition)

    async def write(self, rows: Iterable[tuple[int, str, bytes]]) -> None:
        await self._log.append(self._topic, (record for row in rows for record in self._records(*row)))

    def read(
        self, partition: int, table: Table, day: int, token: str, numbers: range = range(1), expected: int | None = None
    ) -> Iterator[bytes]:
        first, stop = (row_name(table, day, token, number) for number in (numbers.start, numbers.stop))
        found = 0
        for name, row in groupby(self._scan(partition, first, stop), lambda item: item[0].rpartition(b"/")[0]):
            keys, values = zip(*row, strict=True)
            if len(keys) == int(keys[0].rpartition(b"of")[2]):
                found += 1
                yield self._opened(name.decode(), b"".join(values))
        if found != (len(numbers) if expected is None else expected):
            raise MissingRows(f"{table} of {day_date(day)} in partition {partition} of topic {self._topic}")

    async def delete_before(self, partitions: Iterable[int], first_kept: dict[Table, int]) -> None:
        tombstones = [
            Record(partition, key, None)
            for partition in partitions
            for table, day in first_kept.items()
            for key, _ in self._scan(partition, f"{table}/", f"{table}/{day_date(day)}")
        ]
        if tombstones:
            await self._log.append(self._topic, tombstones)
            await self.catch_up(record.partition for record in tombstones)

    def forget(self, partition: int) -> None:
        if self.position(partition):
            with self._explained():
                self._db.delete_range(_key(partition, ""), _key(partition + 1, ""), self._unlogged)
            self._holds_deleted = True

    def reclaim(self) -> None:
        if self._holds_deleted:
            whole = rocksdict.CompactOptions()
            whole.set_bottommost_level_compaction(rocksdict.BottommostLevelCompaction.force_optimized())
            with self._explained():
                self._db.set_options({"enable_blob_garbage_collection": "true"})
                self._db.compact_range(None, None, whole)
                self._db.set_options({"enable_blob_garbage_collection": "false"})
                self._db.flush()  # unlike the compaction, it reports a failure
            self._holds_deleted = False

    def _records(self, partition: int, name: str, data: bytes) -> Iterator[Record]:
        values = pieces(self._cipher.seal(name, data), self._log.max_value_bytes)
        for place, value in enumerate(values, 1):
            yield Record(partition, f"{name}/{place:05}of{len(values)}".encode(), value)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """RocksDB's errors all have one type, so only their text tells them apart."""
        try:
            yield
        except Exception as error:
            if "No space left" in str(error) or "quota exceeded" in str(error):
                problem = "its disk is full. Free some space and start again; nothing is lost"
            elif "lock" in str(error).replace("block", ""):
                problem = "another worker has it. Each worker needs its own --state"
            else:
                problem = f"{error}. It is safe to delete"
            raise VoxfitError(f"Cannot use the state in {self._folder}: {problem}.") from error

    def _opened(self, name: str, sealed: bytes) -> bytes:
        try:
            return self._cipher.open(name, sealed)
        except InvalidTag:
            raise VoxfitError(
                f"Row {name} of topic {self._topic} is damaged. Delete --state, which Kafka restores; "
                "if that does not help, use a new --app-id."
            ) from None

    def _scan(self, partition: int, first: str, stop: str) -> Iterator[tuple[bytes, bytes]]:
        options: Any = rocksdict.ReadOptions()
        prefix = _key(partition, "")
        options.set_iterate_upper_bound(_key(partition, stop))
        options.fill_cache(False)
        options.set_verify_checksums(False)  # decrypting a row verifies it, and faster
        for key, value in self._db.items(from_key=_key(partition, first), read_opt=options):
            yield key[len(prefix) :], value


def _key(partition: int, name: str) -> bytes:
    return f"{partition:05}/{name}".encode()
