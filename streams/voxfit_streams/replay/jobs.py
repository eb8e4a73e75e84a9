"""Replay, study and check as Python calls."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.curve import trace
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import GOALS, Findings, Result
from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR, Rules
from voxfit_models.vocabulary.scoring import HeldOutDay
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader
from voxfit_streams.logs.sources import Logs
from voxfit_streams.replay.census import Census, take_census
from voxfit_streams.replay.trials import TrialChooser, Trials, paper_trials, parse_days, parse_window, replay_trials
from voxfit_streams.words.word_lists import read_word_list

Days = str | date | Sequence[str | date]
"""One or more of DAY, A..B and A..B/7."""

_RULES, _OPTIONS = Rules(), LogOptions()


def replay(
    logs: Logs,
    train: str | Sequence[str] = (),
    test: Days = (),
    *,
    rules: Rules = _RULES,
    options: LogOptions = _OPTIONS,
    progress: Progress = silent,
) -> Findings:
    """Score each training window on each test day after it: by default, a week on the log's last day."""
    windows = [parse_window(window) for window in ([train] if isinstance(train, str | date) else train)]
    return _score_windows(
        logs, _on_test_days(test, lambda days: replay_trials(windows, days)), rules, options, progress
    )


def study(
    logs: Logs, *, rules: Rules = _RULES, options: LogOptions = _OPTIONS, progress: Progress = silent
) -> Findings:
    """The size, freshness and time frame experiments, as far as the log's span allows."""
    return _score_windows(logs, paper_trials, rules, options, progress)


def check(
    words: str | Path,
    logs: Logs,
    test: Days = (),
    *,
    rules: Rules = _RULES,
    options: LogOptions = _OPTIONS,
    progress: Progress = silent,
) -> Findings:
    """Score a word list, lexicon or ARPA model, and find the words that it misses most on the test days."""
    listed = read_word_list(Path(words))
    # Counting the test days themselves shows which of the missing words pass the privacy floor.
    trials = _on_test_days(test, lambda days: Trials(tuple((Window(day, day), day) for day in sorted(set(days)))))
    census, findings = _start(logs, trials, rules, options, progress)
    known = Vocabulary.of_words(listed, census.secret).strengths_of(census.lexicon.keys())
    for day, held in census.held.items():
        findings.results.append(Result(None, day, None, len(listed), held.scores(known, [1], findings.rules)[0]))
    missing = census.strengths(*census.trials.windows) * (known == 0)
    return replace(findings, word_list=Path(words).absolute(), missing=_ranked(census, missing, rules.floor))


def _on_test_days(test: Days, choose: Callable[[Sequence[date]], Trials]) -> Trials | TrialChooser:
    days = [day for given in ([test] if isinstance(test, str | date) else test) for day in parse_days("--test", given)]
    return choose(days) if days else lambda log_days: choose([max(log_days)])


def _start(
    logs: Logs, trials: Trials | TrialChooser, rules: Rules, options: LogOptions, progress: Progress
) -> tuple[Census, Findings]:
    rules = replace(rules, min_cookies=1) if options.no_cookies else rules
    reader = LogReader(logs, options)
    census = take_census(reader, trials, rules, progress)
    if not census.has_cookies and rules.min_cookies > 1:
        raise VoxfitError("No query has a cookie. Name the right field with --cookie-field, or pass --no-cookies.")
    return census, Findings(
        rules,
        [],
        has_cookies=not options.no_cookies,
        sources=reader.names,
        account=reader.account,
        warnings=reader.account.warnings(),
        notes=census.trials.notes,
    )


def _score_windows(
    logs: Logs, trials: Trials | TrialChooser, rules: Rules, options: LogOptions, progress: Progress
) -> Findings:
    census, findings = _start(logs, trials, rules, options, progress)
    pairs, rules = census.trials.pairs, findings.rules
    with ThreadPoolExecutor(2) as pool:
        for window in census.trials.windows:
            strengths = census.strengths(window)
            ranked = pool.submit(_ranked, census, strengths, rules.lowest_shown)
            days = [day for trained, day in pairs if trained == window]
            score = partial(_rows, census, strengths, rules, window)
            if not findings.results:
                decisive = pool.submit(_decisive_thresholds, census.held[days[0]], strengths, rules)
                findings.results += score(days.pop(0), rules.thresholds)
                findings.exact += score(pairs[0][1], sorted(decisive.result(), reverse=True))
            for rows in pool.map(score, days, repeat(rules.thresholds)):
                findings.results += rows
                progress("Scoring", len(findings.results) // len(rules.thresholds), len(pairs))
            findings.vocabularies[window] = ranked.result()
    return findings


def _rows(
    census: Census, strengths: np.ndarray, rules: Rules, window: Window, day: date, thresholds: Sequence[int]
) -> list[Result]:
    scores = census.held[day].scores(strengths, thresholds, rules)
    return [
        Result(window, day, threshold, int(np.count_nonzero(strengths >= threshold)), score)
        for threshold, score in zip(thresholds, scores, strict=True)
    ]


def _decisive_thresholds(day: HeldOutDay, strengths: np.ndarray, rules: Rules) -> set[int]:
    """Where each goal is first met; and the privacy floor and 1, which are the best that can be shown and had."""
    curve = trace(day, strengths, rules)
    found = (
        curve.threshold_for_cookies(share) if share else curve.threshold_for_words(rules) for share in GOALS.values()
    )
    return {threshold or 1 for threshold in found} | {PRIVACY_FLOOR}


def _ranked(census: Census, strengths: np.ndarray, threshold: int) -> RankedWords:
    numbers = np.flatnonzero(strengths >= threshold)
    words = str(census.lexicon.spellings(numbers).joined(b" ").data, "utf-8").split()
    return RankedWords.of(words, strengths[numbers])
