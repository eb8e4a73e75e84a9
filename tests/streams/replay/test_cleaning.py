from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxfit as api
from tests import vocabulary_oracle as oracle
from voxfit_streams.logs.formats import tables

START = datetime(2024, 3, 4)
EVERYTHING = {"thresholds": [1], "min_cookies": 1, "allow_rare_words": True}
QUERIES = ["batman", "rocksmith guitar", "red shoes", "télé", "blue socks"]


def table(rows):
    return pl.DataFrame(rows, {"timestamp": pl.Datetime, "cookie": pl.String, "query": pl.String}, orient="row")


def counted(rows, **options):
    """The counts of a day with these (second, cookie, query) rows."""
    log = [(START + timedelta(seconds=second), *rest) for second, *rest in [*rows, (86_400, "z", "z")]]
    [ranked] = api.replay(table(log), test="2024-03-05", **EVERYTHING | options).vocabularies.values()
    return dict(zip(ranked.at(1).words, ranked.at(1).counts.tolist(), strict=True))


def shop(days=16):
    random = np.random.default_rng(0)
    return [
        (START + timedelta(days=day, minutes=14 * visit), f"c{day}-{visit // 2}", QUERIES[random.integers(5)])
        for day in range(days)
        for visit in range(100)
    ]


def keystrokes(rows, seconds):
    return [
        (time + timedelta(seconds=int(length * seconds)), cookie, query[:length])
        for time, cookie, query in rows
        for length in range(1, len(query) + 1)
    ]


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / f"list{len(list(tmp_path.iterdir()))}"
        path.write_text(text, "utf-8")
        return path

    return write


@pytest.mark.parametrize("seconds", [0.2, 2])
def test_keystrokes_in_any_order_leave_the_finished_queries(seconds, monkeypatch):
    monkeypatch.setattr(tables, "SECTION_ROWS", 700)
    typed = table(keystrokes(shop(3), seconds)).sample(fraction=1, shuffle=True, seed=0)
    clean, found = api.replay(table(shop(3)), **EVERYTHING), api.replay(typed, as_you_type=True, **EVERYTHING)
    assert found.records() == clean.records() and found.document["skipped"]["keystrokes"] == len(typed) - 300


def test_corrections_go_and_later_searches_stay():
    typing = list(enumerate(["b", "Bat", "batmn", "batm", "batman", "batman"]))
    rows = [(second, "a", query) for second, query in [*typing, (60, "batman two"), (62, "red")]]
    others = [(1, "b", "ba"), (1, None, "x"), (2, None, "xy")]
    assert counted(rows + others, as_you_type=True) == {"batman": 2, "two": 1, "red": 1, "ba": 1, "xy": 1}


@given(oracle.events, st.integers(1, 4))
def test_the_limit_leaves_out_whole_days_of_a_cookie(log, limit):
    log = [*log, *((oracle.FIRST_DAY + timedelta(offset), None, "pizza") for offset in range(4))]
    queries = Counter((day, cookie) for day, cookie, query in log if query.strip(" \t\n\r\v\f\x1c\x1d\x1e\x1f"))
    kept = [event for event in log if not event[1] or queries[event[:2]] <= limit]
    frame, test = pl.DataFrame(log, ["date", "cookie", "query"], orient="row"), oracle.FIRST_DAY + timedelta(3)
    [row] = api.replay(frame, test=test, max_per_cookie=limit, normalizer="strict", **EVERYTHING).results
    known = oracle.vocabulary(kept, oracle.FIRST_DAY, test - timedelta(1), 1, 1)
    assert oracle.figures(row.vocabulary_size, row.score) == oracle.score(kept, test, known)


def test_study_notices_a_monitor_and_keystrokes_by_itself():
    monitor = [(START + timedelta(minutes=10 * beat), "monitor", "healthcheck") for beat in range(16 * 144)]
    clean = api.study(table(shop()))
    assert not clean.notes
    for rows, options in (
        (shop() + monitor, ["--max-per-cookie"]),
        (keystrokes(shop(), 0.3), ["--as-you-type"]),
        (keystrokes(shop(), 0.3) + monitor, ["--as-you-type", "--max-per-cookie"]),
    ):
        found = api.study(table(rows).sort("timestamp", maintain_order=True))
        assert found.records() == clean.records()
        assert all(option in note for option, note in zip(options, found.notes, strict=True))
    assert api.study(table(shop() + monitor), max_per_cookie=1000).document["recommendation"]["oov_rate"] > 0.3


@pytest.mark.parametrize("normalizer", ["strict", "spoken"])
def test_rewrites_of_tokens_words_and_phrases(file, normalizer):
    rewrite = file("MW3\tmodern warfare\narkam\tarkham\nrock smith\trocksmith\nrock\tstone\nstone\trock\numm\t\n")
    rows = [(0, "a", "Mw3 umm ARKAM"), (1, "a", "rock  Smith rock"), (2, "a", "smith stone stone")]
    assert counted(rows, rewrite=rewrite, normalizer=normalizer) == {
        **dict.fromkeys(["modern", "warfare", "arkham", "rocksmith", "stone", "smith"], 1),
        "rock": 2,
    }


def test_a_phrase_with_a_number_is_rewritten_or_refused(file):
    rewrite, rows = file("fifa 12\tfifa twenty twelve\n"), [(0, "a", "FIFA 12"), (1, "a", "fifa")]
    assert counted(rows, rewrite=rewrite) == {"fifa": 2, "twenty": 1, "twelve": 1}
    with pytest.raises(api.VoxfitError, match="drops a part"):
        counted(rows, rewrite=rewrite, normalizer="strict")


def test_a_token_that_the_base_holds_stays_one_word_and_its_rare_count_stays_unknown(file):
    base, rows = file("wi-fi\nps3\nzebra\n手机价格\n"), [(0, "a", "Wi-Fi ps3 ps4 手机价格")]
    assert counted(rows, base=base) == {"wi-fi": 1, "ps3": 1, "ps": 1, "four": 1, "手机价格": 1, "zebra": 0}
    assert list(counted(rows, base=base, allow_rare_words=False).items()) == [
        (word, 0) for word in ("ps3", "wi-fi", "zebra", "手机价格")
    ]


def test_a_blocked_word_is_nowhere_and_still_counts_as_missed(voxfit, file, tmp_path):
    log, block, base = tmp_path / "log.csv", file("Batman\nzebra\n"), file("zebra\nred\n")
    table(shop() + [(START + timedelta(15), f"fan{n}", "batman") for n in range(200)]).write_csv(log)
    for command in (["replay", "--base", base], ["study", "--base", base], ["check", file("red\n")]):
        outcome = voxfit(*command, log, "--block", block, "--out", tmp_path / "out", "--json")
        written = outcome.out + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
        assert "shoes" in written and "batman" not in written and "zebra" not in written
        assert outcome.json["results"][0]["oov_words"] > 200


@pytest.mark.parametrize("queries", [["x1", "y2"], ["y2", "x1"]])
def test_what_a_rewrite_gives_does_not_change_what_that_token_means(file, queries, monkeypatch):
    monkeypatch.setattr(tables, "SECTION_ROWS", 1)
    rows = [(second, "a", query) for second, query in enumerate(queries)]
    assert counted(rows, rewrite=file("x1\ty2\n"), normalizer="strict") == {"y2": 1}


def test_lists_match_through_punctuation_and_the_longest_rewrite_wins(file):
    rewrite = file("from\tof\nps3\tplaystation 3\nps3 slim\tslimline\n")
    rows = [(0, "a", '"ps3", wi-fi? from'), (1, "a", "PS3 slim")]
    found = counted(rows, rewrite=rewrite, base=file("wi-fi\n"))
    assert found == dict.fromkeys(["playstation", "three", "wi-fi", "of", "slimline"], 1)


@pytest.mark.parametrize(
    ("typing", "finished"),
    [
        ("r re red reds reds red re r", "reds"),
        ("b ba bat batz batzz batz bat batm batma batman", "batman"),
        ("b ba bat batt bat", "bat"),
        ("ㅎ 하 한 한ㄱ 한그 한글", "한글"),
    ],
)
@pytest.mark.parametrize("cookie", ["a", None])
def test_ways_of_typing_with_several_keys_a_second(typing, finished, cookie):
    if cookie is None and not typing.isascii():
        typing = typing[2:]  # without a cookie, a typist is known by the first letter
    rows = [(place // 3, cookie, query) for place, query in enumerate(typing.split())]
    assert counted(rows, as_you_type=True) == {finished: 1}


def test_study_notices_a_slow_monitor_and_keystrokes_that_began_lately():
    monitor = [(START + timedelta(minutes=30 * beat), "monitor", "healthcheck") for beat in range(16 * 48)]
    clean = api.study(table(shop()))
    for rows in (shop() + monitor, shop()[:-150] + keystrokes(shop()[-150:], 0.3)):
        assert api.study(table(rows).sort("timestamp", maintain_order=True)).records() == clean.records()
