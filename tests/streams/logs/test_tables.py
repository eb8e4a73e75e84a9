"""Parquet files and tables in memory."""

import subprocess
import sys
import tracemalloc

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


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize(("length", "rejected"), [(2**20 + 1, 2100), (2**20 - 100, 0)])
def test_a_small_file_that_repeats_a_long_query_takes_little_memory(length, rejected, store_schema, tmp_path):
    queries = pa.DictionaryArray.from_arrays([0] * 2100 + [1], ["x" * length, "short"])
    table = pa.table({"cookie": ["a"] * 2101, "date": ["2011-10-04"] * 2101, "query": queries})
    pq.write_table(table, tmp_path / "log", compression="zstd", store_schema=store_schema)
    list(LogReader(pl.DataFrame(table[-1:]), LogOptions()).batches())  # compiles the kernels
    reader = LogReader(tmp_path / "log", LogOptions(max_rejected=1))
    tracemalloc.start()
    events = sum(reader.read(lambda batch: len(batch.events)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (events, reader.account.rejected) == (2101 - rejected, rejected)
    assert peak < 200e6
