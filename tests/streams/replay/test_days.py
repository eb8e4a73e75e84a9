from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import voxfit as api
from tests import vocabulary_oracle as oracle

START = datetime(2024, 3, 4)


def log_of(hours, extra=(), queries_a_day=200, seed=0):
    """Queries at random times for this many hours, and more at the extra hours."""
    random = np.random.default_rng(seed)
    offsets = [*np.sort(random.uniform(0, hours, int(hours / 24 * queries_a_day))), *extra]
    times = [START + timedelta(hours=float(offset)) for offset in offsets]
    return pl.DataFrame({"timestamp": times, "query": "red shoes"}).with_row_index("cookie")


@pytest.mark.parametrize(
    ("hours", "extra"),
    [
        (9 * 24, []),
        (9 * 24 + 1, []),
        (9 * 24 + 12, []),
        (9 * 24 + 21, []),
        (9 * 24 + 6, [9 * 24 + 23]),
        (9 * 24 + 6, [10 * 24 + 23, 11 * 24 + 23, 15 * 24]),
        (9 * 24, [40_000] * 500),
        (9 * 24, [-400_000] * 500),
    ],
)
def test_the_default_test_day_is_the_last_whole_one(hours, extra, tmp_path):
    log = log_of(hours, extra)
    (tmp_path / "words").write_text("red\n")
    for found in (api.replay(log), api.check(tmp_path / "words", log), api.study(log)):
        assert max(row["test_day"] for row in found.records()) == "2024-03-12"
        assert any("in part" in note for note in found.notes) == (max([hours, *extra]) > 9 * 24)


@pytest.mark.parametrize("queries_a_day", [10, 50, 5000])
def test_a_whole_last_day_is_seldom_doubted(queries_a_day):
    days = [api.replay(log_of(9 * 24, (), queries_a_day, seed)).records()[0]["test_day"] for seed in range(20)]
    assert days.count("2024-03-12") == 20


@pytest.mark.parametrize("hours", [(0, 20), (2, 23)])
def test_a_last_day_with_an_outage_is_not_whole(hours):
    time = pl.col("timestamp").dt
    log = log_of(10 * 24).filter((time.day() != 13) | ~time.hour().is_between(*hours, closed="left"))
    assert api.replay(log).records()[0]["test_day"] == "2024-03-12"


def test_without_times_of_day_a_small_last_day_is_not_whole():
    log = log_of(9 * 24 + 4).with_columns(pl.col("timestamp").dt.date())
    assert api.replay(log).records()[0]["test_day"] == "2024-03-12"


def test_quiet_weekends_and_a_day_after_a_long_gap_are_whole():
    weekends = log_of(28 * 24).filter((pl.col("timestamp").dt.weekday() < 6) | (pl.col("cookie") % 20 == 0))
    assert api.study(weekends).document["recommendation"]["test_days"][-1] == "2024-03-31"
    after_a_gap = log_of(60 * 24).filter(~pl.col("timestamp").dt.ordinal_day().is_between(80, 122))
    assert api.study(after_a_gap).document["recommendation"]["test_days"] == ["2024-05-02"]


def test_the_shipped_list_is_trained_on_a_partial_last_day_too():
    assert api.study(log_of(20 * 24 + 3)).document["recommendation"]["train_end"] == "2024-03-24"


def test_a_partial_day_is_tested_only_where_there_is_no_other():
    for found in (api.replay(log_of(27)), api.replay(log_of(51), train="2024-03-04..2024-03-05")):
        assert found.records()[0]["test_day"] > found.records()[0]["train_end"] and "only in part" in found.notes[0]


def test_days_missing_from_a_window_are_named(voxfit, tmp_path):
    log_of(9 * 24).filter(pl.col("timestamp").dt.day() != 7).write_csv(tmp_path / "log.csv")
    assert (
        voxfit("replay", tmp_path / "log.csv", "--json").json["results"][0].items()
        >= {
            "missing_days": ["2024-03-07"],
            "complete": False,
            "reasons": ["The window is short of days: it holds 6 of 7."],
        }.items()
    )
    assert "no query: 2024-03-07." in voxfit("replay", tmp_path / "log.csv").out


def test_check_headlines_all_of_its_days(voxfit, tmp_path):
    days = [oracle.FIRST_DAY, oracle.FIRST_DAY + timedelta(1)]
    log = oracle.write_tsv(tmp_path / "log.tsv", [(days[0], "a", "one two three"), (days[1], "a", "one")])
    (tmp_path / "words").write_text("one\n")
    printed = voxfit("check", tmp_path / "words", log, "--test", f"{days[0]}..{days[1]}").out
    assert "OoV rate of 50.00% on 2011-10-04..2011-10-05" in printed and "2011-10-04, with 66.67%" in printed


def test_a_goal_out_of_reach_names_its_window_and_any_better_one(voxfit, tmp_path):
    events = [(oracle.FIRST_DAY + timedelta(n), f"c{c}", q) for n, q in enumerate(["a", "b", "b c"]) for c in range(20)]
    log = oracle.write_tsv(tmp_path / "log.tsv", events)
    printed = voxfit("replay", log, "--train", "2011-10-04", "--train", "2011-10-05").out
    assert "Trained on 2011-10-04 and tested on 2011-10-06:\nAn OoV rate of 1% overall is out of reach" in printed
    assert "Trained on 2011-10-05 and tested on 2011-10-06, the rate falls to 50.00%." in printed
