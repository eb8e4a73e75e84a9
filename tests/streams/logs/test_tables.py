"""Parquet files and tables in memory."""

import subprocess
import sys
import tracemalloc
from datetime import UTC, date, datetime
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader

WITHOUT_PYARROW = """
import sys
sys.modules["pyarrow"] = None
import pandas, polars, voxfit
rows = {"cookie": ["a", None, "b"], "day": ["2011-10-04", "2011-10-05", "2011-10-05"], "q": ["x", "x y", None]}
polars.DataFrame(rows).write_parquet(sys.argv[1])
frame = pandas.DataFrame(rows)
naive = frame.assign(day=pandas.to_datetime(frame.day))
zoned = naive.assign(day=naive.day.dt.tz_localize("Etc/GMT+1"), q=frame.q.astype("category"))
for log in (sys.argv[1], frame, naive, zoned):
    [row] = voxfit.replay(log, thresholds=[1], min_cookies=1, where="q <> 'z'").records()
    print(row["test_day"], row["words"], row["oov_words"])
"""


def test_parquet_and_pandas_need_no_pyarrow(tmp_path):
    done = subprocess.run([sys.executable, "-c", WITHOUT_PYARROW, tmp_path / "log"], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["2011-10-05 2 1"] * 4, done.stderr


def test_python_objects_in_a_table_are_read_as_text():
    columns = {"cookie": [UUID(int=1)] * 2, "date": ["2011-10-04"] * 2, "q": [360, "x"]}
    for table in (pd.DataFrame(columns), pl.DataFrame(columns, dict.fromkeys(columns, pl.Object))):
        [batch] = LogReader(table, LogOptions()).batches()
        assert (batch.events.cookies.strings(), batch.events.queries.strings()) == (
            [str(UUID(int=1))] * 2,
            ["360", "x"],
        )


def events_of(table, path, write=None, **options):
    pq.write_table(pa.table(table), path, **write or {})
    [batch] = LogReader(path, LogOptions(**options)).batches()
    return batch.events


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize(
    ("zone", "int96", "day"), [(None, False, 4), (None, True, 3), ("+05:30", False, 3), ("UTC", True, 3)]
)
def test_an_instant_is_told_from_a_time_on_the_wall_clock(zone, int96, day, store_schema, tmp_path):
    times = pa.array([datetime(2011, 10, 4, 1, tzinfo=UTC)], pa.timestamp("us", zone))
    write = {"use_deprecated_int96_timestamps": int96, "store_schema": store_schema}
    for column in (times, pa.StructArray.from_arrays([times], ["ts"])):
        events = events_of(
            {"cookie": ["a"], "time": column, "q": ["x"]}, tmp_path / "log", write, timezone="US/Pacific"
        )
        assert events.days.astype("M8[D]").tolist() == [date(2011, 10, day)]


def test_binary_cookies_are_read_as_a_text_log_writes_them(tmp_path):
    ids = [UUID(int=1), UUID(int=2**128 - 9), UUID(bytes=b" " + bytes(15))]
    rest = {"date": ["2011-10-04"] * 4, "q": [b"x"] * 4}
    uuids = pa.array([*(each.bytes for each in ids), None], pa.uuid())
    assert events_of({"cookie": uuids} | rest, tmp_path / "log").cookies.strings() == [*map(str, ids), ""]
    others = [b"plain", b"\xff\x00", b"NULL", b""]
    assert events_of({"cookie": others} | rest, tmp_path / "log").cookies.strings() == ["plain", "ff00", "", ""]


def test_a_selector_picks_from_a_map(tmp_path):
    pairs = pa.array([[("a", "no"), ("q", "x")], [("a", "no")]], pa.map_(pa.string(), pa.string()))
    table = {"cookie": ["a", "b"], "date": ["2011-10-04"] * 2, "tags": pairs}
    assert events_of(table, tmp_path / "log", query_field="tags[key=q].value").queries.strings() == ["x"]


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize(("length", "rejected"), [(2**20 + 1, 2100), (2**20 - 100, 0)])
def test_a_small_file_that_repeats_a_long_query_takes_little_memory(length, rejected, store_schema, tmp_path):
    queries = pa.DictionaryArray.from_arrays([0] * 2100 + [1], ["x" * length, "short"])
    table = pa.table({"cookie": ["a"] * 2101, "date": ["2011-10-04"] * 2101, "query": queries})
    pq.write_table(table, tmp_path / "log", compression="zstd", store_schema=store_schema)
    list(LogReader(pl.DataFrame(table[-1:]), LogOptions()).batches())  # compiles the kernels
    reader = LogReader(tmp_path / "log", LogOptions(max_rejected=1))
    tracemalloc.start()
    events = sum(len(batch.events) for batch in reader.batches())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (events, reader.account.rejected) == (2101 - rejected, rejected)
    assert peak < 200e6
