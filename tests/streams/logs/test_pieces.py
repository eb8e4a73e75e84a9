import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxfit_streams.logs import sources
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader
from voxfit_streams.logs.records import MAX_ROW_BYTES


def read(path, piece_bytes):
    """The events, what became of the rows, and how many batches there were."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "PIECE_BYTES", piece_bytes)
        reader = LogReader(path, LogOptions(max_rejected=1))
        batches = list(reader.batches())
    events = [
        event
        for batch in batches
        for event in zip(batch.events.cookies.strings(), batch.micros, batch.events.queries.strings(), strict=True)
    ]
    return (events, reader.account), len(batches)


cells = st.lists(st.sampled_from(["a", " ", '"', '""', '\\"', "\n", "\r\n", ",", "\t", "é"]), max_size=5).map("".join)


@settings(max_examples=150)
@given(st.lists(st.tuples(cells, st.booleans()), min_size=1, max_size=30), st.sampled_from(",\t"), st.integers(10, 200))
def test_a_file_cut_anywhere_reads_as_it_does_whole(tmp_path_factory, queries, separator, piece_bytes):
    rows = [
        ("cookie", "time", "query"),
        *(
            (f"c{row}", "2024-03-13T10:00:00Z", f'"{query}"' if quoted else query)
            for row, (query, quoted) in enumerate(queries)
        ),
    ]
    path = tmp_path_factory.getbasetemp() / "cut.txt"
    path.write_bytes(("\ufeffSearches\n" + "\n".join(map(separator.join, rows))).encode())
    assert read(path, piece_bytes)[0] == read(path, 1 << 30)[0]


@pytest.mark.parametrize("ending", ["", ',""'], ids=["few quotes", "every row ends in doubt"])
def test_no_cut_falls_inside_a_long_quoted_cell(tmp_path, ending):
    rows = [f"c{row},2024-03-13T10:00:00Z,pizza{ending}" for row in range(90_000)]
    rows[60_000] = 'long,2024-03-13T10:00:00Z,"' + "a line\n" * (MAX_ROW_BYTES // 8) + f'end"{ending}'
    for row in random.Random(0).sample(range(len(rows)), 4):
        rows[row] = "c,never,pizza"
    (tmp_path / "log.csv").write_text("cookie,time,query,note\n" + "\n".join(rows))
    (whole, _), (cut, batches) = read(tmp_path / "log.csv", 1 << 30), read(tmp_path / "log.csv", 200_000)
    assert cut == whole and len(whole[0]) == 89_996
    assert batches < 4 if ending else batches > 10


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ndjson])
def test_other_formats_are_cut_too(tmp_path, write):
    write(pl.DataFrame({"cookie": range(1, 5001), "ts": range(1710288000, 1710293000), "q": "x"}), tmp_path / "log")
    (whole, _), (cut, batches) = read(tmp_path / "log", 1 << 30), read(tmp_path / "log", 1000)
    assert cut == whole and len(whole[0]) == 5000 and batches > 3
