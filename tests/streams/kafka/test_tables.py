import asyncio
import contextlib
import random

from tests.streams.kafka.simulation import MemoryLog
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.kafka.protocol.rows import Table, row_name
from voxfit_streams.kafka.runtime.tables import WindowedTables


def test_a_large_row_leaves_the_disk_when_it_is_deleted_and_its_neighbour_stays(tmp_path):
    log, rows = MemoryLog(random.Random(0), 1), [bytes([day]) * 50_000 for day in range(2)]
    log.max_value_bytes = 900_000

    def opened():
        return contextlib.closing(WindowedTables(log, "changelog", tmp_path, "study", Secret(b"test")))

    def on_disk(suffix):
        stored = b"".join(file.read_bytes() for file in tmp_path.glob(f"*/*{suffix}"))
        return [value[:100] in stored for value in sealed]

    with opened() as tables:
        asyncio.run(tables.write((0, row_name(Table.DAY_PHRASE_COUNTS, day, "t"), rows[day]) for day in range(2)))
        asyncio.run(tables.catch_up([0]))
        tables.reclaim()
    sealed = list(log.live("changelog").values())
    assert on_disk(".blob") == [True, True]
    with opened() as tables:
        asyncio.run(tables.delete_before([0], {Table.DAY_PHRASE_COUNTS: 1}))
        tables.reclaim()
        assert on_disk("") == [False, True]
        assert list(tables.read(0, Table.DAY_PHRASE_COUNTS, 1, "t")) == [rows[1]]
