"""The findings in sentences."""

from voxfit_models.vocabulary.findings import GOALS, Answer, Findings, Result
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_tools.pages.figures import percent, short_percent


def answer(findings: Findings) -> list[str]:
    sentences = [_word_list(findings)] if any(row.window is None for row in findings.results) else []
    sentences += [_size(found, findings) for found in findings.answers]
    if findings.answers and not findings.exact:
        sentences.append("These are the best of the published thresholds; replay a log to search every threshold.")
    return sentences + _freshness(findings) + _time_frame(findings)


def freshness_rows(findings: Findings) -> list[Result]:
    """The leading window on each of its test days."""
    leading = findings.leading
    return [row for row in findings.results if leading and row.window == leading[0].window]


def time_frame_rows(findings: Findings) -> list[Result]:
    """The most windows of different lengths that end on one day and share a test day, the shortest first."""
    groups: dict[object, list[Result]] = {}
    for row in findings.results:
        if row.window:
            groups.setdefault((row.window.end, row.test_day), []).append(row)
    rows = max([*groups.values(), []], key=len)
    rows.sort(key=lambda row: row.window.length if row.window else 0)
    return rows if rows and rows[0].window != rows[-1].window else []


def _word_list(findings: Findings) -> str:
    row = max((row for row in findings.results if row.window is None), key=lambda row: row.test_day)
    cookies = f", and keep {percent(row.score.share_within_target)} of cookies within target" * bool(row.score.cookies)
    return (
        f"The list's {row.vocabulary_size:,} words give an OoV rate of {percent(row.score.oov_rate)} on {row.test_day}"
        f" against a target of {short_percent(findings.rules.target)}{cookies}."
    )


def _size(found: Answer, findings: Findings) -> str:
    overall = GOALS[found.goal] is None

    def vocabulary(row: Result) -> str:
        return f"{row.vocabulary_size:,} words (threshold {row.threshold:,})"

    def figure(row: Result) -> str:
        return percent(row.score.oov_rate) if overall else f"{percent(row.score.share_within_target)} of cookies"

    goal = f"An OoV rate of {short_percent(findings.rules.target)} {'overall' if overall else 'for ' + found.goal}"
    if found.reached:
        sentence = f"{goal} takes {vocabulary(found.result)}."
    else:
        sentence = f"{goal} is out of reach: the best is {figure(found.result)}, with {vocabulary(found.result)}."
    if (found.result.threshold or 0) < findings.rules.floor:
        best = found.best_above_floor
        sentence += " That is under the privacy floor"
        sentence += f"; above it, the best is {figure(best)}, with {vocabulary(best)}." if best else "."
    return sentence


def _at_lowest_threshold(rows: list[Result]) -> list[Result]:
    """Of those above the privacy floor, if there are any."""
    thresholds = {row.threshold or 0 for row in rows}
    lowest = min({threshold for threshold in thresholds if threshold >= PRIVACY_FLOOR} or thresholds, default=0)
    return [row for row in rows if row.threshold == lowest]


def _freshness(findings: Findings) -> list[str]:
    rows = _at_lowest_threshold(freshness_rows(findings))
    if len(rows) < 2:
        return []
    first, last = rows[0], rows[-1]
    bounds = first.score.oov_interval, last.score.oov_interval
    overlap = bounds[0] and bounds[1] and bounds[0][0] <= bounds[1][1] and bounds[1][0] <= bounds[0][1]
    rates = " and ".join(f"{percent(row.score.oov_rate)} on {row.test_day}" for row in (first, last))
    doubt = "; their intervals overlap" if overlap else ""
    return [f"Freshness: at threshold {first.threshold}, the OoV rate is {rates}{doubt}."]


def _time_frame(findings: Findings) -> list[str]:
    rows = _at_lowest_threshold(time_frame_rows(findings))
    parts = [
        f"{row.window.length} days give {row.vocabulary_size:,} words and {percent(row.score.oov_rate)}"
        for row in rows[:1] + rows[-1:]
        if row.window
    ]
    return [f"History: at threshold {rows[0].threshold}, {parts[0]}; {parts[1]}."] if parts else []


def skipped(findings: Findings) -> list[str]:
    sentences = list(findings.notes)
    if account := findings.account:
        counts = {"empty": account.empty, "rejected": account.rejected}
        counts |= {"left out by --where": account.filtered, "repeated": account.duplicates}
        parts = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
        sentences.append(f"Read {account.rows:,} rows: {parts or 'none skipped'}.")
        if account.without_cookie and findings.has_cookies:
            sentences.append(f"Queries without a cookie, which count for words only: {account.without_cookie:,}.")
    if not all(row.complete for row in findings.results):
        sentences.append("Some results are incomplete: retention had removed events that they needed.")
    return sentences


def withheld(findings: Findings) -> str:
    rules = findings.rules
    cookies = f" and typed by at least {rules.min_cookies} cookies" if rules.min_cookies > 1 else ""
    if rules.floor == 1:
        return f"Rare words were allowed: any word{cookies.removeprefix(' and')} may be in the vocabulary files."
    return (
        f"A word is written only if it was counted at least {rules.floor} times{cookies}. "
        "Lower thresholds give figures but no words."
    )
