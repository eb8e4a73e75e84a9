import gzip
from datetime import date, timedelta
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import vocabulary_oracle as oracle
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.coverage import Coverage
from voxfit_models.vocabulary.days import Window, day_number
from voxfit_models.vocabulary.findings import GOALS
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.logs import blocks, reader
from voxfit_streams.logs.formats import tables
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.synthetic import make_days
from voxfit_streams.replay.jobs import check, replay
from voxfit_streams.replay.trials import paper_trials, recent_trials


def day(offset):
    return oracle.FIRST_DAY + timedelta(offset)


def table(log):
    return pl.DataFrame(log, {"date": pl.Date, "cookie": pl.String, "query": pl.String}, orient="row")


def log_days(queries):
    coverage = Coverage()
    for when, count in sorted(queries.items()):
        coverage.add(np.full(count, day_number(when)), np.full(count, day_number(when) * 86_400_000_000))
    return coverage.log_days()


EVERY_DAY = [(day(offset), "a", "pizza") for offset in range(4)]


@given(oracle.events, st.integers(3, 50), st.integers(1, 3), st.sampled_from([0, 0.01, 0.3, 0.5, 0.8]))
def test_overlapping_windows_and_the_exact_answer_equal_the_oracle(log, section_rows, min_cookies, target):
    log, rules = log + EVERY_DAY, Rules((4, 1), min_cookies, target, "strict", allow_rare_words=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "SECTION_ROWS", section_rows)
        findings = replay(
            table(log), [f"{day(0)}..{day(1)}", f"{day(1)}..{day(2)}"], f"{day(2)}..{day(3)}", rules=rules
        )
    for row in findings.results:
        typed = [token for when, _, query in log if when == row.test_day for token in oracle.tokens(query)]
        assert row.dropped_tokens == sum(not oracle.is_word(token) for token in typed)

    def expected(window, test_day, threshold):
        return oracle.score(log, test_day, oracle.vocabulary(log, *window, threshold, min_cookies), target)

    assert len(findings.results) == 6
    for row in findings.results + findings.exact:
        assert oracle.figures(row.vocabulary_size, row.score) == expected(row.window, row.test_day, row.threshold)
    for window, ranked in findings.vocabularies.items():
        assert list(zip(ranked.words, ranked.counts, strict=True)) == [
            *oracle.vocabulary(log, *window, 1, min_cookies).items()
        ]

    highest = max(oracle.vocabulary(log, day(0), day(1), 1, 1).values())
    curve = [expected((day(0), day(1)), day(2), threshold) for threshold in range(highest, 0, -1)]
    assert [answer.goal for answer in findings.answers] == list(GOALS)
    for answer, percent in zip(findings.answers, GOALS.values(), strict=True):
        if percent:
            good = [point for point in curve if 100 * point["cookies_within_target"] >= percent * point["cookies"]]
        else:
            good = [point for point in curve if point["oov_words"] <= Fraction(str(target)) * point["words"]]
        assert (answer.reached, answer.result.vocabulary_size) == (
            bool(good),
            (good or curve[-1:])[0]["vocabulary_size"],
        )


def test_tables_that_grow_while_other_threads_count_stay_exact(monkeypatch):
    monkeypatch.setattr(tables, "SECTION_ROWS", 500)
    frame = pl.concat(make_days(20_000, 3)).sample(fraction=1, shuffle=True, seed=0)
    log = [(date.fromisoformat(time[:10]), cookie, query) for cookie, time, query in frame.rows()]
    [row] = replay(frame, rules=Rules((1,), 2, normalizer="strict")).results
    known = oracle.vocabulary(log, day(0), day(1), 1, 2)
    assert oracle.figures(row.vocabulary_size, row.score) == oracle.score(log, day(2), known)


@pytest.mark.parametrize("name", ["log.tsv", "log.parquet"])
def test_a_long_log_is_read_in_larger_sections_with_the_same_figures(tmp_path, monkeypatch, name):
    frame, path = pl.concat(make_days(4000, 3)), tmp_path / name
    frame.write_csv(path, separator="\t") if name == "log.tsv" else frame.write_parquet(path)
    monkeypatch.setattr(tables, "SECTION_ROWS", 500)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 27_000)

    def sections_and_rows():
        return len(list(reader.LogReader(path, LogOptions()).batches())), replay(path).results

    usual, rows = sections_and_rows()
    monkeypatch.setattr(reader, "BYTES_A_SECTION_SCALE", 1)
    assert sections_and_rows() == (pytest.approx(usual / reader.LARGEST_SECTION_SCALE, abs=1), rows)


def test_the_last_day_is_found_in_the_middle_of_a_compressed_log(tmp_path):
    log = oracle.small_log() * 2000
    log[len(log) // 2 : len(log) // 2] = [(day(5), "late", "pizza unheard")] * 20_000
    text = oracle.write_tsv(tmp_path / "log.tsv", log).read_bytes()
    (tmp_path / "log.gz").write_bytes(gzip.compress(text, 1))
    for name in ("log.tsv", "log.gz"):
        findings = replay(tmp_path / name)
        row = findings.results[0]
        assert (row.window, row.test_day, row.score.oov_words) == (Window(day(-2), day(4)), day(5), 20_000)
        assert findings.account.rows == len(log)


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        (f"{day(0)}..{day(2)}", day(2), "test day 2011-10-06 is inside the training window"),
        (f"{day(0)}..{day(3)}", (), "test day 2011-10-07 is inside the training window"),
        (f"{day(1)}..{day(2)}", day(0), "before the training window"),
        ((), day(9), "test day 2011-10-13 has no queries. The log covers 2011-10-04..2011-10-07"),
        ((), day(0), "window 2011-09-27..2011-10-03 has no queries. The log covers 2011-10-04..2011-10-07"),
    ],
)
def test_days_that_cannot_be_scored(train, test, message):
    with pytest.raises(VoxfitError, match=message):
        replay(table(EVERY_DAY), train, test)


@pytest.mark.parametrize("days", ["yesterday", "04/10/2011", "2011-10-07..2011-10-05", "2011-10-05..2011-10-07/0"])
def test_days_that_cannot_be_read(days):
    with pytest.raises(UsageError, match="--test"):
        replay(table(EVERY_DAY), test=days)


def test_a_long_log_gets_the_papers_windows_whatever_a_wrong_clock_says():
    plan = paper_trials(log_days({day(-15_000): 900, day(-3): 1} | {day(offset): 500 for offset in range(112)}))
    freshness = [(Window(day(0), day(6)), day(7 * week)) for week in range(1, 15)]
    frames = [(Window(day(start), day(27)), day(28)) for start in (21, 14, 7, 0)]
    assert list(plan.pairs) == freshness + frames
    assert plan.notes == (f"Stray or partly covered days were left out: {day(-15_000)}, {day(-3)}.",)


def test_a_short_log_says_which_experiments_it_lacks():
    plan = paper_trials(log_days({day(0): 9, day(1): 9, day(2): 9}))
    assert plan.pairs == ((Window(day(0), day(1)), day(2)),)
    assert all(name in note for name, note in zip(("size", "freshness", "time frame"), plan.notes, strict=True))
    with pytest.raises(VoxfitError, match="covers 2011-10-04"):
        paper_trials(log_days({day(0): 9}))


@given(st.sets(st.integers(0, 150), min_size=7), st.sampled_from([paper_trials, recent_trials]))
def test_every_chosen_trial_can_be_scored(offsets, choose):
    days = {day(offset): 10 ** (offset % 4) for offset in offsets}
    plan = choose(log_days(days))
    plan.check_against(days)
    assert all(window.end < test_day for window, test_day in plan.pairs)


def test_check_scores_a_list_and_names_only_missing_words_above_the_floor(tmp_path):
    log = [*oracle.small_log() * 2, *[(day(2), "one", "obsession")] * 100]
    (tmp_path / "words").write_text("pizza\nbaby\nunused\n")
    findings = check(tmp_path / "words", table(log), rules=Rules(normalizer="strict"))
    [row] = findings.results
    assert oracle.figures(row.vocabulary_size, row.score) == oracle.score(log, day(2), {"pizza", "baby", "unused"})
    common = oracle.vocabulary(log, day(2), day(2), 15, 5)
    assert findings.missing.words == [word for word in common if word not in ("pizza", "baby")] != []


EXCITE = (
    "excite.log",
    LogOptions(columns="cookie,timestamp,query", time_format="%y%m%d%H%M%S"),
    "1997-09-16",
    "1997-09-17",
)
BING = ("bing_covid_2020-01.tsv", LogOptions(no_cookies=True), "2020-01-24..2020-01-30", "2020-01-31")
UBI_OPTIONS = LogOptions(cookie_field="client_id", where="action_name IS NULL")
UBI = ("ubi_queries_events.ndjson", UBI_OPTIONS, "2024-12-10..2024-12-14", "2024-12-15")


@pytest.mark.parametrize(
    ("log", "threshold", "min_cookies", "expected"),
    [
        (EXCITE, 1, 1, [2374, 38, 11, 4, 1]),
        (EXCITE, 15, 1, [64, 38, 38, 4, 0]),
        (EXCITE, 15, 5, [20, 38, 38, 4, 0]),
        (BING, 960, 5, [8, 13707, 7038, 0, 0]),
        (BING, 60, 5, [127, 13707, 3242, 0, 0]),
        (BING, 15, 5, [433, 13707, 1625, 0, 0]),
        (UBI, 2, 1, [73, 49, 24, 28, 13]),
        (UBI, 2, 5, [11, 49, 38, 28, 4]),
    ],
)
def test_real_logs(shared_data, log, threshold, min_cookies, expected):
    name, options, train, test = log
    findings = replay(
        shared_data / "queries" / name,
        train,
        test,
        rules=Rules((threshold,), min_cookies, normalizer="strict"),
        options=options,
    )
    [row] = findings.results
    assert list(oracle.figures(row.vocabulary_size, row.score).values()) == expected
    assert findings.account.rejected == 0
