"""Folders named key=value."""

import json
import logging
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

import voxfit
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_date
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader

START = datetime(2024, 2, 20, tzinfo=UTC)
EVENTS = [
    {"cookie": f"c{n % 7}", "timestamp": START + timedelta(hours=3 * n), "query": f"w{'abcde'[n % 5] * (n % 11)} shoes"}
    for n in range(8 * 16)
]
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda rows, path: rows.write_csv(path, separator="\t"),
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
}
WEEK = {"train": "2024-02-26..2024-02-28", "test": "2024-02-29", "thresholds": [2, 1], "min_cookies": 1}


def write(root, folder_of, kind="csv", without=(), events=EVENTS):
    files = defaultdict(list)
    for event in events:
        files[folder_of(event)].append(event)
    for folder, rows in files.items():
        (root / folder).mkdir(parents=True)
        WRITERS[kind](pl.DataFrame(rows).drop(without), root / folder / f"part-0.{kind}")
    return root


def by_day(event):
    return f"dt={event['timestamp']:%Y-%m-%d}"


def read(log, **options):
    return sorted(
        row
        for batch in LogReader(log, LogOptions(**options)).batches()
        for row in zip(
            map(day_date, batch.events.days),
            batch.events.cookies.strings(),
            batch.events.queries.strings(),
            strict=True,
        )
    )


def expected(events=EVENTS):
    return sorted((event["timestamp"].date(), event["cookie"], event["query"]) for event in events)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("layout", ["dt=%Y-%m-%d", "ds=%Y%m%d/hour=%H", "year=%Y/month=%-m/day=%-d"])
def test_keys_give_the_day_in_any_zone(tmp_path, kind, layout):
    write(tmp_path, lambda event: event["timestamp"].strftime(layout), kind, "timestamp", EVENTS[70:90])
    assert read(tmp_path) == read(tmp_path, timezone="Asia/Tokyo") == expected(EVENTS[70:90])


def test_a_file_of_queries_alone_takes_its_cookie_and_day_from_keys(tmp_path):
    write(tmp_path, lambda event: f"{by_day(event)}/who={event['cookie']}", "csv", ["timestamp", "cookie"], EVENTS[:9])
    assert read(tmp_path, cookie_field="who") == expected(EVENTS[:9])
    with pytest.raises(VoxfitError, match=r"no field looks like the cookie.*keys 'dt', 'who'"):
        read(tmp_path)


def test_the_header_of_a_file_without_times(tmp_path):
    (folder := tmp_path / "dt=2024-02-20").mkdir()
    (folder / "log").write_text("Search\ncookie,query\na,shoes\n")
    assert read(tmp_path, no_cookies=True) == [(START.date(), "", "shoes")]
    (folder / "log").write_text("cookie,words\na,shoes\n")
    with pytest.raises(VoxfitError, match="no field looks like the query"):
        read(tmp_path)


def test_a_row_keeps_its_own_time_and_cookie_unless_a_key_is_named(tmp_path):
    write(tmp_path, lambda event: "account_id=7/date=2020-01-01")
    assert read(tmp_path) == expected()
    assert {day for day, *_ in read(tmp_path, time_field="date")} == {date(2020, 1, 1)}


def test_a_key_that_need_not_be_the_day_of_the_events_must_be_named(tmp_path):
    write(tmp_path, lambda event: "export_date=13.03.2024", without="timestamp")
    with pytest.raises(VoxfitError, match=r"no field looks like the time.*'export_date'"):
        read(tmp_path)
    assert read(tmp_path, time_field="export_date", time_format="%d.%m.%Y")[0][0] == date(2024, 3, 13)


def test_rows_of_the_partition_without_a_day_are_rejected(tmp_path):
    write(tmp_path, lambda event: "dt=__HIVE_DEFAULT_PARTITION__", without="timestamp")
    with pytest.raises(VoxfitError, match="128 rows are without a readable time"):
        read(tmp_path)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize(
    ("where", "holds"),
    [
        ("shop = 'a/b' AND cookie <> 'c0'", lambda event: event["cookie"] in ("c1", "c2")),
        ("shop IS NULL OR cookie = 'c0'", lambda event: event["cookie"] not in ("c1", "c2")),
        ("NOT (shop = 'x' AND cookie = 'c1')", lambda event: True),
        ("dt BETWEEN '2024-02-21' AND '2024-02-21'", lambda event: event["timestamp"].day == 21),
    ],
)
def test_keys_serve_where(tmp_path, kind, where, holds):
    def folder(event):
        return f"{by_day(event)}/shop={'a%2Fb' if event['cookie'] < 'c3' else '__HIVE_DEFAULT_PARTITION__'}"

    write(tmp_path, folder, kind, events=EVENTS[:24])
    assert read(tmp_path, where=where) == expected(filter(holds, EVENTS[:24]))


def test_a_partition_that_where_rules_out_is_not_opened(tmp_path):
    write(tmp_path, lambda event: "kind=search")
    (tmp_path / "kind=click").mkdir()
    (tmp_path / "kind=click" / "part-0").write_bytes(b"PAR1 and no more")
    assert read(tmp_path, where="kind = 'search' AND cookie <> ''") == expected()
    with pytest.raises(VoxfitError, match="rules out every partition"):
        read(tmp_path, where="kind = 'view'")


def test_equal_files_are_no_copies_if_where_tells_them_apart(tmp_path):
    for shop in "ab":
        write(tmp_path, lambda event, shop=shop: f"shop={shop}")
    assert read(tmp_path) == read(tmp_path, where="shop = 'b' OR cookie = 'none'") == expected()


def figures(log, **options):
    found = voxfit.replay(log, **{**WEEK, **options})
    return json.dumps(found.document["results"]), found.document["input"]["rows"]


@pytest.mark.parametrize("zone", ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_skipping_loses_no_event_that_is_filed_under_another_day(tmp_path, kind, zone):
    late = EVENTS[8 * 7 + 3]
    write(tmp_path, lambda event: "dt=2024-03-06" if event is late else by_day(event), kind)
    results, rows = figures(tmp_path, timezone=zone)
    assert results == figures(pl.DataFrame(EVENTS), timezone=zone)[0]
    assert rows == (8 * 7 if kind == "parquet" else len(EVENTS))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("options", [{}, {"time_field": "dt"}])
def test_days_that_no_window_needs_are_skipped(tmp_path, kind, options, caplog):
    events = [event for event in EVENTS if event["timestamp"].day != 27]
    write(tmp_path, by_day, kind, "timestamp", events)
    with caplog.at_level(logging.INFO, "voxfit_streams"):
        assert figures(tmp_path, **options) == (figures(pl.DataFrame(events))[0], 8 * 3)
    assert "Skipped 12 of 15 files" in caplog.text


def test_default_test_days_and_errors_know_every_day(tmp_path):
    write(tmp_path, by_day, without="timestamp")
    assert figures(tmp_path, test=()) == figures(pl.DataFrame(EVENTS), test=())
    for train in (WEEK["train"], "2025-01-01"):
        with pytest.raises(VoxfitError, match=r"2025-01-02 has no queries. The log covers 2024-02-20.*2024-03-06"):
            figures(tmp_path, train=train, test="2025-01-02")


def test_patterns(tmp_path):
    write(tmp_path, lambda event: f"shop=a/{by_day(event)}")
    assert read(f"{tmp_path}/**/*.csv") == read(f"{tmp_path}/**") == expected()
    assert read(f"{tmp_path}/*/dt=2024-02-2[01]") == expected(EVENTS[:16])
    with pytest.raises(VoxfitError, match="no such file or folder"):
        read(f"{tmp_path}/*.csv")
