"""The findings in sentences."""

from functools import reduce
from operator import add

from voxfit_models.vocabulary.days import describe
from voxfit_models.vocabulary.findings import GOALS, Answer, Findings, Result
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_tools.pages.figures import percent, short_percent


def answer(findings: Findings) -> list[str]:
    listed = [row for row in findings.results if row.window is None]
    sentences = _word_list(listed, findings) if listed else []
    if findings.answers and len(findings.leading) < len(findings.results) - len(listed):
        first = findings.leading[0]
        sentences.append(f"Trained on {first.window} and tested on {first.test_day}:")
    sentences += [_size(found, findings) for found in findings.answers] + _lowest_elsewhere(findings) + _base(findings)
    if findings.answers and not findings.exact:
        sentences.append("Only the published thresholds were compared. Replay a log to search every threshold.")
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


def _word_list(rows: list[Result], findings: Findings) -> list[str]:
    """Over all of its test days together."""
    score, days = reduce(add, (row.score for row in rows)), describe([row.test_day for row in rows])
    newest = max(rows, key=lambda row: row.test_day)
    cookies = f", and keep {percent(score.share_within_target)} of cookies within target" * bool(score.cookies)
    sentences = [
        f"The list's {newest.vocabulary_size:,} words give an OoV rate of {percent(score.oov_rate)} on {days}"
        f" against a target of {short_percent(findings.rules.target)}{cookies}."
    ]
    if len(rows) > 1:
        worst = max(rows, key=lambda row: row.score.oov_rate or 0)
        sentences.append(f"The worst day is {worst.test_day}, with {percent(worst.score.oov_rate)}.")
    if score.words and score.oov_words == score.words:
        sentences.append("Not one word of the log is in the list. Check its form, language and encoding.")
    return sentences


def _base(findings: Findings) -> list[str]:
    rows = [row for row in findings.base_alone if findings.leading and row.test_day == findings.leading[0].test_day]
    return [f"The base alone, of {row.vocabulary_size:,} words, gives {percent(row.score.oov_rate)}." for row in rows]


def _lowest_elsewhere(findings: Findings) -> list[str]:
    """A goal that is out of reach for the leading window and day must not be read as the best of all."""
    rows = [row for row in findings.results if row.window and row.score.words]
    if not findings.answers or findings.answers[0].reached:
        return []
    best = min(rows, key=lambda row: row.score.oov_rate or 0)
    if (best.score.oov_rate or 0) >= (findings.answers[0].result.score.oov_rate or 0):
        return []
    return [
        f"Trained on {best.window} and tested on {best.test_day}, the rate falls to {percent(best.score.oov_rate)}."
    ]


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
        sentence = f"{goal} is out of reach: {vocabulary(found.result)} give {figure(found.result)}."
    if (found.result.threshold or 0) < findings.rules.floor:
        best = found.best_above_floor
        sentence += " That is under the privacy floor"
        sentence += f"; above it, {vocabulary(best)} give {figure(best)}." if best else "."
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
    rates = " and ".join(f"{percent(row.score.oov_rate)} on {row.test_day}" for row in (rows[0], rows[-1]))
    return [f"The list at threshold {rows[0].threshold} has an OoV rate of {rates}."]


def _time_frame(findings: Findings) -> list[str]:
    rows = _at_lowest_threshold(time_frame_rows(findings))
    parts = [
        f"{row.window.length} days give {row.vocabulary_size:,} words and {percent(row.score.oov_rate)}"
        for row in rows[:1] + rows[-1:]
        if row.window
    ]
    return [f"History: on {rows[0].test_day} at threshold {rows[0].threshold}, {'; '.join(parts)}."] if parts else []


def skipped(findings: Findings) -> list[str]:
    sentences = list(findings.notes)
    if missing := {day for row in findings.results for day in row.missing_days}:
        sentences.append(f"Training days on which the log has no query: {describe(missing)}.")
    if account := findings.account:
        parts = ", ".join(f"{count:,} {fate}" for fate, count in account.unused.items())
        sentences.append(f"Read {account.rows:,} rows: {parts or 'none skipped'}.")
        if account.without_cookie and findings.has_cookies:
            sentences.append(f"Queries without a cookie, which count for words only: {account.without_cookie:,}.")
    if doubted := [row for row in findings.results if row.reasons and not row.missing_days]:
        days, first = describe({row.test_day for row in doubted}), doubted[0]
        sentences.append(f"Some results are incomplete: {days}. On {first.test_day}: {' '.join(first.reasons)}")
    return sentences


def upcoming(findings: Findings) -> list[str]:
    """The workers' newest vocabularies, which no day has tested yet."""
    if (window := findings.upcoming) not in findings.vocabularies:
        return []
    doubts = ["They are incomplete.", *findings.upcoming_reasons] if findings.upcoming_reasons else []
    return [" ".join([f"The vocabularies to use next were trained on {window}.", *doubts])]


def withheld(findings: Findings) -> str:
    rules = findings.rules
    cookies = f" and typed by {rules.min_cookies} cookies or more, two of them on one day" * (rules.min_cookies > 1)
    if rules.floor == 1:
        return f"Rare words were allowed: any word{cookies.removeprefix(' and')} may be written."
    floor = f"a word from the log is written only if it was counted at least {rules.floor} times{cookies}"
    lower = " Lower thresholds give figures but no words." * bool(findings.answers)
    return f"The privacy floor: {floor}.{lower}"
