import csv
import html
import re
from bisect import bisect_left
from datetime import date
from fractions import Fraction
from functools import cache
from xml.etree import ElementTree

import polars as pl
import pytest

from tests import vocabulary_oracle as oracle
from voxfit_streams.logs.synthetic import Language, make_days
from voxfit_tools.pages.charts import Axis, Series, line_chart

THRESHOLDS = (120, 60, 30, 15)
TARGET = 0.1


def tables_of(page):
    def cells(row):
        return [html.unescape(cell) for cell in re.findall(r"<td>(.*?)</td>", row)]

    return [
        [cells(row) for row in body.split("</tr>")[:-1]] for body in re.findall(r"<tbody>(.*?)</tbody>", page, re.S)
    ]


def assert_drawn(svg, lines):
    """Read each point back through the axes' labels."""
    root = ElementTree.fromstring(svg)
    heights = {float(t.text[:-1]) / 100: float(t.get("y")) - 4 for t in root if t.get("text-anchor") == "end"}
    widths = {float(t.text.replace(",", "")): float(t.get("x")) for t in root if re.fullmatch(r"[\d,]+", t.text or "")}
    (low, bottom), *_, (high, top) = heights.items()
    (small, left), *_, (large, right) = widths.items()
    drawn = [[point.split(",") for point in line.get("points").split()] for line in root.findall(".//{*}polyline")]
    assert len(drawn) == len(lines)
    for points, expected in zip(drawn, lines, strict=True):
        for (x, y), (size, share) in zip(points, expected, strict=True):
            assert small * (large / small) ** ((float(x) - left) / (right - left)) == pytest.approx(size, rel=0.002)
            assert low + (high - low) * (float(y) - bottom) / (top - bottom) == pytest.approx(share, abs=0.001)


def test_every_figure_of_a_16_week_study_equals_the_oracles(voxfit, tmp_path):
    frame = pl.concat(make_days(500, 112, Language(knee=25, tail=1.5, turnover=0.001)))
    frame.write_csv(tmp_path / "log.csv")
    log = [(date.fromisoformat(time[:10]), cookie, query) for cookie, time, query in frame.rows()]
    options = ["--thresholds", ",".join(map(str, THRESHOLDS)), "--target", TARGET, "--out", tmp_path, "--json"]
    options += ["--layout", "paper", "--normalizer", "strict"]
    document = voxfit("study", tmp_path / "log.csv", *options).json
    page = (tmp_path / "report.html").read_text()
    size_table, decisive_table, spread_table, everything = tables_of(page)
    counts = cache(
        lambda first, last: oracle.vocabulary(log, date.fromisoformat(first), date.fromisoformat(last), 1, 5)
    )
    on_day = cache(lambda day: [event for event in log if str(event[0]) == day])

    def known(row, threshold):
        return {word for word, count in counts(row["train_start"], row["train_end"]).items() if count >= threshold}

    def expected(row, threshold=None):
        day = row["test_day"]
        return oracle.score(on_day(day), date.fromisoformat(day), known(row, threshold or row["threshold"]), TARGET)

    def point(row):
        found = expected(row)
        return (
            found["vocabulary_size"],
            found["oov_words"] / found["words"],
            found["cookies_within_target"] / found["cookies"],
        )

    def assert_shown(table, rows):
        for cells, row in zip(table, rows, strict=True):
            size, rate, share = point(row)
            assert row.items() >= expected(row).items()
            assert [cells[-7], cells[-6], cells[-5], cells[-3]] == [
                str(row["threshold"]),
                f"{size:,}",
                f"{rate:.2%}",
                f"{share:.2%}",
            ]

    rows = document["results"]
    assert len(rows) == (14 + 4) * len(THRESHOLDS) and document["notes"] == []
    assert_shown(everything, rows)
    assert_shown(size_table, rows[:4])
    lines = [[point(row) for row in rows[start : start + 4]] for start in range(0, len(rows), 4)]
    figures = [(lines[:14], 1), (lines[:14], 2), (lines[14:], 1), (lines[14:], 2)]
    for svg, (some, column) in zip(re.findall(r"<svg.*?</svg>", page, re.S), figures, strict=True):
        assert_drawn(svg, [[(values[0], values[column]) for values in line] for line in some])

    for cells, row in zip(spread_table, rows, strict=False):
        missed = oracle.misses_by_cookie(log, date.fromisoformat(row["test_day"]), known(row, row["threshold"]))
        bands = [bisect_left([0, 1, 2, 5, 10, 20, 50, 100], Fraction(100 * sum(m), len(m))) for m in missed.values()]
        assert cells[1:] == [f"{bands.count(band) / len(bands):.1%}" for band in range(8)]

    curve = [expected(rows[0], threshold) for threshold in range(300, 0, -1)]
    overall = next(found for found in curve if found["oov_words"] <= TARGET * found["words"])
    most = [next(f for f in curve if f["cookies_within_target"] >= share * f["cookies"]) for share in (0.9, 0.95)]
    for answer, found in zip(document["answers"], [overall, *most], strict=True):
        assert answer["reached"] and answer.items() >= found.items()
        assert f"takes {found['vocabulary_size']:,} words" in page
    named = {r["threshold"]: r for answer in document["answers"] for r in (answer, answer["best_above_floor"]) if r}
    assert_shown(decisive_table, [named[threshold] for threshold in sorted(named, reverse=True)])


def test_names_stay_text(voxfit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=1+1<img src=x onerror=alert(1)>[bold]"
    log = oracle.write_tsv(tmp_path / f"{name}.tsv", oracle.small_log() * 2)
    log.write_text(log.read_text() + "malformed\n")
    (tmp_path / name).write_text("pizza\n")
    for arguments in (["replay"], ["check", name]):
        assert voxfit(*arguments, log.name, "--out", "=out").status == 0
        page = (tmp_path / "=out/report.html").read_text()
        assert "<img" not in page and html.escape(name) in page
    files = list((tmp_path / "=out").glob("*.csv"))
    cells = [cell for file in files for row in csv.reader(file.read_text().splitlines()) for cell in row]
    assert len(files) == 2 and not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


@pytest.mark.parametrize("points", [[], [0], [5], [5, 5], [1e-9, 1e9], [-3, float("nan")]])
@pytest.mark.parametrize("log", [False, True])
def test_charts_take_any_points_and_any_name(points, log):
    svg = line_chart([Series("<b>", points, points)], Axis("x", log=log), Axis("y", log=log))
    assert "<b>" in [element.text for element in ElementTree.fromstring(svg)] and "nan" not in svg
