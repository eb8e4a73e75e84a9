"""report.html: the answer, then the evidence."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from markupsafe import Markup

from voxfit_models.vocabulary.days import describe
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_tools.pages.charts import Axis, Series, line_chart
from voxfit_tools.pages.figures import counted, short_percent
from voxfit_tools.pages.page import render
from voxfit_tools.report.vocabulary import prose, tables
from voxfit_tools.report.vocabulary.advice import Advice
from voxfit_tools.report.vocabulary.document import Files

MAX_LINES = 14
MISSING_WORDS_SHOWN = 100
SOURCES_SHOWN = 3


def report(findings: Findings, files: Files) -> str:
    reading = {
        "findings": findings,
        "skipped": [*prose.skipped(findings), *findings.warnings],
        "withheld": prose.withheld(findings),
        "sources_shown": SOURCES_SHOWN,
    }
    if not (found := findings.recommendation):
        return _results_page(findings, reading)
    return render(
        "recommendation.html",
        advice=Advice(findings, found),
        file=files.get((found.window, found.threshold)),
        test_days=describe(found.test_days),
        refresh=counted(found.refresh_days or 0, "day"),
        **reading,
    )


def _results_page(findings: Findings, reading: dict[str, object]) -> str:
    leading, by_day = findings.leading, prose.freshness_rows(findings)
    # The workers score each window on one day only, so their lines are the latest days.
    same_window = len(by_day) > len(leading) or findings.account is not None
    by_day = by_day if same_window else [row for row in findings.results if row.window]
    spread_rows = [row for row in leading or findings.results[-1:] if row.score.cookies]
    decisive = {
        row.threshold or 0: row for found in findings.answers for row in (found.result, found.best_above_floor) if row
    }
    return render(
        "vocabulary.html",
        target=short_percent(findings.rules.target),
        answer=prose.answer(findings) + prose.upcoming(findings),
        leading=leading and (tables.title(leading[0]), tables.thresholds(leading, findings)),
        decisive=findings.exact
        and decisive
        and tables.thresholds([decisive[t] for t in sorted(decisive)[::-1]], findings),
        same_window=same_window,
        most_lines=MAX_LINES,
        test_days=len({row.test_day for row in by_day}),
        day_charts=_charts(by_day, lambda row: str(row.test_day), findings),
        frames=(frames := prose.time_frame_rows(findings)),
        frame_charts=_charts(frames, lambda row: f"{row.window.length if row.window else 0} days", findings),
        spread=spread_rows and (spread_rows[0].test_day, tables.spread(spread_rows)),
        missing=findings.missing and tables.missing(findings, MISSING_WORDS_SHOWN),
        everything=tables.trials(findings.results, findings, intervals=True),
        **reading,
    )


def _charts(rows: Sequence[Result], name: Callable[[Result], str], findings: Findings) -> list[Markup]:
    """The OoV rate and, with cookies, the share of them within target, against the vocabulary's size."""
    lines = [line for line in tables.by_trial(rows)[:MAX_LINES] if line[0].score.words]
    # Beside a large base, all the sizes would fall on one spot.
    has_base = any(row.new_words not in (None, row.vocabulary_size) for line in lines for row in line)
    size_of = attrgetter("new_words" if has_base else "vocabulary_size")
    if not any(size_of(row) for line in lines for row in line):
        return []

    def series(value: str, bounds: str) -> list[Series]:
        return [
            Series(
                name(line[0]),
                list(map(size_of, line)),
                [getattr(row.score, value) for row in line],
                [getattr(row.score, bounds) for row in line],
            )
            for line in lines
            if getattr(line[0].score, value) is not None
        ]

    size = Axis("Words added to the base" if has_base else "Words in the vocabulary", log=True)
    target = findings.rules.target
    rate = Axis("OoV rate", percent=True, zero=True)
    charts = [line_chart(series("oov_rate", "oov_interval"), size, rate, [(target, "target")])]
    if shares := series("share_within_target", "share_interval"):
        share = Axis(f"Cookies within {short_percent(target)}", percent=True)
        charts.append(line_chart(shares, size, share, [(0.9, "90%"), (0.95, "95%")]))
    return charts
