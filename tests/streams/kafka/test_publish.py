import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxfit_streams.kafka.runtime import sorting
from voxfit_streams.kafka.runtime.admin import administer


@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=40), min_size=1, max_size=12))
def test_frames_come_back_in_order_of_time_and_no_text_reaches_the_disk(batches):
    rows = [[(time, None, f"planted query {n} {m}") for m, time in enumerate(times)] for n, times in enumerate(batches)]
    with pytest.MonkeyPatch.context() as patch, sorting.TimeSorter() as sorter:
        patch.setattr(sorting, "RUN_BYTES", 2000)
        patch.setattr(sorting, "PIECE_BYTES", 300)
        for some in rows:
            sorter.add(pl.DataFrame(some, {"time": pl.Int64, "cookie": pl.String, "query": pl.String}, orient="row"))
        found = [row for frame in sorter.in_order() for row in frame.rows()]
        sorter._file.seek(0)
        assert b"planted" not in sorter._file.read()
    assert [row[0] for row in found] == sorted(time for times in batches for time in times)
    assert sorted(found, key=str) == sorted((row for some in rows for row in some), key=str)


def test_counts_and_the_cleaning_that_a_worker_cannot_do(rig, voxfit):
    rows = [("a", 3, "thrice", 3), ("machine", 2, "ping", 50), ("b", 1, "once", 1)]
    lines = [f"{cookie},2011-10-04T0{hour}:00:00Z,{query},{count}" for cookie, hour, query, count in rows]
    (log := rig.folder / "log.csv").write_text("\n".join(["cookie,timestamp,query,n", *lines]))
    options = ["--count-field", "n", "--max-per-cookie", 10, "--partitions", 1, "--json"]
    assert voxfit("publish", log, "--brokers", rig.kafka.address, "--topic", rig.topic, *options).json["events"] == 4
    with administer(rig.connection) as admin:
        assert [json.loads(value)["query"] for _, _, value in admin.read(rig.topic)] == ["once", *["thrice"] * 3]
