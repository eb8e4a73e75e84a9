"""The study of recent days, against plain counts."""

import html
import json
import re
from collections import Counter
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl
import pytest

import voxfit as api
from benchmarks import study_forecast
from tests import vocabulary_oracle as oracle
from tests.tools.report.test_vocabulary_report import tables_of
from voxfit_streams.logs.demo.log import shop_days

DAYS = 40


def day(offset):
    return oracle.FIRST_DAY + timedelta(offset)


def spell(number):
    return "w" + str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def table(log):
    return pl.DataFrame(log, {"date": pl.Date, "cookie": pl.String, "query": pl.String}, orient="row")


@pytest.fixture(scope="module")
def log():
    """Cookies return, words drift, one day is missing, and one person repeats a secret under a daily cookie."""
    random, events = np.random.default_rng(0), []
    for offset in set(range(DAYS)) - {20}:
        ranks = random.zipf(1.4, (300, 2))
        ranks += 1000 * (ranks % 3 == 0) * ((offset + ranks) // 12)
        events += [(day(offset), f"c{random.integers(150)}", f"{spell(a)} {spell(b)} ?") for a, b in ranks]
        events += [(day(offset), f"one{offset}", "plantedsecret")] * 3
    return events + [(day(DAYS - 2), f"c{number}", "launch") for number in range(40)]


@pytest.mark.parametrize("base", [[], [spell(1), spell(5), spell(77), "unused"]])
def test_every_figure_equals_the_oracles(log, base, tmp_path):
    (tmp_path / "base").write_text("\n".join(base))
    out, thresholds = tmp_path / "out", [5000, 4000, 60, 30, 15, 2]
    found = api.study(table(log), base=[tmp_path / "base"] * bool(base), thresholds=thresholds, target=0.3, out=out)
    document, advice = found.document, found.document["recommendation"]
    counts = cache(lambda first, last: oracle.vocabulary(log, first, last, 1, 5))
    test_days = [day(offset) for offset in range(DAYS - 7, DAYS)]
    on = {when: [event for event in log if event[0] == when] for when in test_days}

    def known(first, last, threshold):
        return {word for word, count in counts(first, last).items() if count >= threshold} | set(base)

    def rate(length, age, threshold):
        ends = {when: when - timedelta(age) for when in test_days}
        scores = [
            oracle.score(on[when], when, known(max(end - timedelta(length - 1), day(0)), end, threshold))
            for when, end in ends.items()
        ]
        return sum(score["oov_words"] for score in scores) / sum(score["words"] for score in scores)

    assert advice["test_days"] == list(map(str, test_days))
    for row in document["results"]:
        first, last, when = (date.fromisoformat(row[key]) for key in ("train_start", "train_end", "test_day"))
        words = known(first, last, row["threshold"])
        assert row.items() >= oracle.score(on[when], when, words, 0.3).items()
        assert (row["new_words"], row["dropped_tokens"]) == (len(words) - len(base), 300)
        assert row["missing_days"] == [str(day(20))] * (first <= day(20)) and last + timedelta(1) == when
    distinct = [5000] * (not base) + [60, 30, 15]  # 4000 repeats 5000, whose one word is in the base
    assert {row["threshold"] for row in document["results"]} == set(distinct)
    for row in document.get("base", []):
        when = date.fromisoformat(row["test_day"])
        assert row.items() >= oracle.score(on[when], when, set(base), 0.3).items()

    threshold, whole_log = advice["threshold"], document["history"][-1]["window_days"]
    sizes = {t: len(known(day(0), day(DAYS - 2), t)) for t in (60, 30, 15)}
    enough = next(t for t in sizes if rate(whole_log, 1, t) * 1.01 * 1.025 <= 0.3)
    assert threshold == min(t for t in sizes if sizes[t] <= 1.25 * sizes[enough])
    for point in document["history"]:
        assert point["oov_rate"] == pytest.approx(rate(point["window_days"], 1, threshold))
    for point in document["freshness"]:
        assert point["oov_rate"] == pytest.approx(rate(point["window_days"], point["age_days"], threshold))
    rises = [point["oov_rate"] - document["freshness"][0]["oov_rate"] for point in document["freshness"]]
    cost = fmean(max(rises[age], rises[-1] * age / (len(rises) - 1)) for age in range(advice["refresh_days"]))
    assert advice["oov_rate"] == pytest.approx(rate(advice["window_days"], 1, threshold) + cost)

    shipped = oracle.vocabulary(log, day(DAYS - advice["window_days"]), day(DAYS - 1), threshold, 5)
    [file] = out.glob("vocabulary*")
    assert file == Path(advice["vocabulary_file"]) and advice["vocabulary_size"] == len(file.read_text().split())
    assert file.read_text().split() == [*shipped, *sorted(set(base) - set(shipped))]

    recent, earlier = counts(day(DAYS - 13), day(DAYS - 1)), counts(day(0), day(DAYS - 14))
    typed = Counter(when >= day(DAYS - 13) for when, _, query in log for _ in oracle.words(query))
    assert {"word": "launch", "count": 40, "growth": None} in document["rising_words"]
    for word, count, growth in (rising.values() for rising in document["rising_words"]):
        assert count == recent[word] >= 15
        before = earlier.get(word, 0) * typed[True] / typed[False]
        assert growth == (pytest.approx(count / before) if earlier.get(word, 0) >= 15 else None)

    page = html.unescape((out / "report.html").read_text())
    assert f"Expect it to lack {advice['oov_rate']:.2%}" in page and file.name in page
    assert [cells[0] for cells in tables_of(page)[2]] == [f"{threshold:,}" for threshold in distinct]
    assert [cells[-3] for cells in tables_of(page)[1]] == [
        f"{point['oov_rate']:.2%}" for point in document["history"] if point["vocabulary_size"]
    ]
    written = "".join(path.read_text() for path in out.iterdir()) + json.dumps(document)
    rare = {word for *_, query in log for word in oracle.words(query)} - known(day(0), day(DAYS - 1), 15)
    assert "plantedsecret" in rare and not rare & set(re.findall("[a-z]+", written)) - {"web", "wide"}


@pytest.mark.parametrize("drift", [0, 0.004, 0.05])
def test_the_advice_holds_on_later_days(drift):
    verdict = study_forecast.judge(drift, 3000, seed=0)
    assert verdict.later <= 1.1 * verdict.best
    assert verdict.later == pytest.approx(verdict.advice["oov_rate"], rel=0.1)
    assert (verdict.advice["refresh_days"] is None) == (drift == 0)


def test_a_small_site_with_new_products_is_never_told_that_age_does_not_matter():
    for seed in range(3):
        assert api.study(pl.concat(shop_days(300, 40, seed)), base="en-us").recommendation.refresh_days <= 7


def test_age_is_measured_after_the_last_gap(log):
    found = api.study(table([event for event in log if not day(22) <= event[0] < day(DAYS - 8)]))
    assert found.recommendation.refresh_days == 1 and len(found.document["freshness"]) == 1


def test_a_log_too_small_for_any_word_says_what_would_help(voxfit, tmp_path):
    log = oracle.write_tsv(tmp_path / "log.tsv", [(day(offset), "a", "pizza") for offset in range(3)])
    outcome = voxfit("study", log, "--out", tmp_path / "out")
    assert "nothing to ship" in outcome.out and "--base en-us" in outcome.out
    assert not list((tmp_path / "out").glob("vocabulary*"))
    (tmp_path / "base").write_text("pizza\npasta\n")
    advice = voxfit("study", log, "--base", tmp_path / "base", "--out", tmp_path / "out", "--json").json[
        "recommendation"
    ]
    assert (advice["oov_rate"], Path(advice["vocabulary_file"]).read_text()) == (0, "pasta\npizza\n")


def test_on_bing_the_recommendation_beats_the_base_and_the_logs_own_words(shared_data, tmp_path):
    bing, options = shared_data / "queries" / "bing_covid_2020-01.tsv", {"no_cookies": True}
    lists = {"base": "en-us"}
    for name, base in (("own", ()), ("both", "en-us")):
        found = api.study(bing, base=base, where="Date < '2020-01-31'", out=tmp_path / name, **options)
        lists[name] = found.document["recommendation"]["vocabulary_file"]
    rates = {name: api.check(words, bing, **options).results[0].score.oov_rate for name, words in lists.items()}
    assert rates["both"] < 0.5 * min(rates["base"], rates["own"]) and rates["both"] < 0.04, rates
