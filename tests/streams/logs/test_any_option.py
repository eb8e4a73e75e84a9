"""Whatever a path, a folder's name or a time says, a log is read or it gives one of our errors."""

import json
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.damage import damaged
from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader

MANY = settings(max_examples=150)
ROW = {"cookie": "a", "ts": "2024-03-13", "p": [{"k": "a", "n": 1, "v": {"s": "red"}}], "q": "red"}


def mistyped(*texts):
    edited = st.sampled_from(texts).flatmap(lambda text: damaged(text.encode()))
    return edited.map(lambda content: content.decode("latin-1").replace("\0", "٣"))


def read(log, **options):
    with suppress(VoxfitError):
        for batch in LogReader(log, LogOptions(**options)).batches():
            assert batch.events.queries.strings() in ([], ["red"], ["a"], ["1"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    (folder / "log.json").write_text(json.dumps(ROW))
    return folder


@MANY
@given(mistyped("p[k=a].v.s", "p[n=1].k", "p[v=a].v", "p[k=a].v[s=red].s", "q[k=a].v"))
def test_selectors(folder, path):
    read(folder / "log.json", query_field=path)
    read(pl.DataFrame([ROW]), query_field=path)


@MANY
@given(mistyped("dt=2024-03-13/hour=23", "year=2024/month=3/day=13", "ds=20240313", "dt=2024-03-13%2010%3A00"))
def test_partitions(folder, name):
    partition = folder.joinpath("table", *(part for part in name.split("/") if part.strip(".")))
    partition.mkdir(parents=True, exist_ok=True)
    (partition / "log.csv").write_text("cookie,q\na,red\n")
    read(partition / "log.csv")


@MANY
@given(
    mistyped("2024-03-13T10:05:00.5+05:30", "1710288300", "13 Mar 2024 1:30 PM", "3/13/2024 10:05", "2024031310"),
    st.none() | mistyped("%Y%m%d%H", "%d %b %Y %I:%M %p", "%Y-%m-%dT%H:%M:%S.%f%z", "%s"),
    st.just("UTC") | mistyped("Europe/Berlin", "+05:30"),
)
def test_times(time, time_format, timezone):
    read(pl.DataFrame([ROW | {"ts": time}]), time_format=time_format, timezone=timezone)
