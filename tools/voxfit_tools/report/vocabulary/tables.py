"""Tables as text cells, for the terminal and the page alike."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_models.vocabulary.scoring import SPREAD_PERCENTS
from voxfit_tools.pages.figures import interval, number, percent, short_percent

Cells = tuple[list[str], list[list[str]]]


def by_trial(results: Sequence[Result]) -> list[list[Result]]:
    """The rows of each window on each test day."""
    return [list(rows) for _, rows in groupby(results, lambda row: (row.window, row.test_day))]


def title(row: Result) -> str:
    trained = f"Trained on {row.window}" if row.window else "The word list"
    cookies = f" from {row.score.cookies:,} cookies" if row.score.cookies else ""
    return f"{trained}, tested on {_test_day(row)}: {row.score.words:,} words{cookies}"


def _test_day(row: Result) -> str:
    return f"{row.test_day}{'' if row.complete else ' (incomplete)'}"


def thresholds(rows: Sequence[Result], findings: Findings) -> Cells:
    header, cells = _figures(rows, findings, intervals=True)
    return ["Threshold", *header], [[number(row.threshold), *rest] for row, rest in zip(rows, cells, strict=True)]


def trials(rows: Sequence[Result], findings: Findings, intervals: bool = False) -> Cells:
    header, cells = _figures(rows, findings, intervals or not findings.leading)
    if not any(row.window for row in rows):
        return ["Test day", *header], [[_test_day(row), *rest] for row, rest in zip(rows, cells, strict=True)]
    return ["Trained on", "Test day", "Threshold", *header], [
        [str(row.window or "word list"), _test_day(row), number(row.threshold), *rest]
        for row, rest in zip(rows, cells, strict=True)
    ]


def _figures(rows: Sequence[Result], findings: Findings, intervals: bool) -> Cells:
    columns = [("Vocabulary", [number(row.vocabulary_size) for row in rows])]
    columns += [("New words", [number(row.new_words) for row in rows])] * any(map(_has_base, rows))
    columns.append(("OoV rate", [percent(row.score.oov_rate) for row in rows]))
    if findings.has_cookies:
        shares = [percent(row.score.share_within_target) for row in rows]
        columns += [("95% interval", [interval(row.score.oov_interval) for row in rows])] * intervals
        columns.append((f"Cookies within {short_percent(findings.rules.target)}", shares))
        columns += [("95% interval", [interval(row.score.share_interval) for row in rows])] * intervals
    columns.append(("Dropped tokens", [dropped_share(row.dropped_tokens, row.score.words) for row in rows]))
    return [name for name, _ in columns], [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]


def _has_base(row: Result) -> bool:
    return row.new_words is not None and row.new_words < row.vocabulary_size


def dropped_share(dropped_tokens: int | None, words: int) -> str:
    """Of the words and the dropped tokens together."""
    return percent(None if dropped_tokens is None else dropped_tokens / (dropped_tokens + words or 1))


def spread(rows: Sequence[Result]) -> Cells:
    bands = ["0%", *(f"{low}–{high}%" for low, high in pairwise(SPREAD_PERCENTS))]
    return ["Vocabulary", *bands], [
        [number(row.vocabulary_size), *(percent(cookies / row.score.cookies, 1) for cookies in row.score.spread)]
        for row in rows
    ]


def missing(findings: Findings, most: int) -> Cells:
    """The rate is over all test days together."""
    words, misses = (sum(getattr(row.score, name) for row in findings.results) for name in ("words", "oov_words"))
    ranked = findings.missing
    pairs = zip(ranked.words[:most], ranked.counts, ranked.counts.cumsum(), strict=False) if ranked else ()
    return ["Word", "Count", "OoV rate with it and those above"], [
        [word, number(count), percent((misses - gained) / words)] for word, count, gained in pairs
    ]
