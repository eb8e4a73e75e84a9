"""Replay, study and check, on rules and options that are already put together."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal

from voxfit_models.errors import UsageError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.findings import Findings
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.cleaning.options import NO_CLEANING, Cleaning
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.crews.crew import Crew
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.sources import Logs
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.recent import recommend, take_recent_census
from voxfit_streams.replay.scoring import score_trials, start_findings
from voxfit_streams.replay.trials import Days, check_trials, on_test_days, paper_trials, parse_window, replay_trials
from voxfit_streams.replay.vocabularies import Vocabularies
from voxfit_streams.words.options import Paths, read_lists
from voxfit_streams.words.word_lists import word_list_file

_RULES, _OPTIONS = Rules(), LogOptions()


def replay(
    logs: Logs,
    train: str | Sequence[str] = (),
    test: Days = (),
    *,
    base: Paths = (),
    rules: Rules = _RULES,
    options: LogOptions = _OPTIONS,
    cleaning: Cleaning = NO_CLEANING,
    crew: Crew | None = None,
    progress: Progress = silent,
) -> Findings:
    """Score each training window on each test day after it: by default, a week on the log's last whole day."""
    given = [train] if isinstance(train, str | date) else train or ()
    if len(given) > 1 and any(isinstance(window, date) for window in given):
        raise UsageError('Write each window of `train` as text, such as "2011-10-04..2011-10-10".')
    windows = [parse_window(window) for window in given]
    trials = on_test_days(test, partial(replay_trials, windows), after=max((w.end for w in windows), default=None))
    lists = read_lists(base, cleaning.rewrite, cleaning.block)
    census = Census(CleanReader(logs, options, cleaning, crew), rules, lists, progress)
    return score_trials(census, census.take(trials), progress)


def study(
    logs: Logs,
    *,
    base: Paths = (),
    layout: Literal["recent", "paper"] = "recent",
    rules: Rules = _RULES,
    options: LogOptions = _OPTIONS,
    cleaning: Cleaning = NO_CLEANING,
    crew: Crew | None = None,
    progress: Progress = silent,
) -> Findings:
    """Recommend a vocabulary from the log's newest days, or repeat the paper's experiments from its oldest."""
    if layout not in ("recent", "paper"):
        raise UsageError("--layout is recent or paper.")
    reader, lists = CleanReader(logs, options, cleaning, crew), read_lists(base, cleaning.rewrite, cleaning.block)
    if layout == "recent":
        return recommend(*take_recent_census(reader, rules, lists, progress), progress)
    census = Census(reader, rules, lists, progress)
    return score_trials(census, census.take(paper_trials), progress)


def check(
    words: str | Path,
    logs: Logs,
    test: Days = (),
    *,
    rules: Rules = _RULES,
    options: LogOptions = _OPTIONS,
    cleaning: Cleaning = NO_CLEANING,
    crew: Crew | None = None,
    progress: Progress = silent,
) -> Findings:
    """Score a word list, lexicon or language model, and find the words that it misses most on the test days."""
    lists = read_lists((), cleaning.rewrite, cleaning.block, checked=words)
    census = Census(CleanReader(logs, options, cleaning, crew), rules, lists, progress)
    trials = census.take(on_test_days(test, check_trials, after=date.min))

    # Counting the test days themselves shows which of the missing words pass the privacy floor.
    vocabularies = Vocabularies(census, rules.floor, trials.test_days)
    findings = replace(start_findings(census, trials, vocabularies), results=vocabularies.list_rows(lists.checked))
    strengths = vocabularies.strengths(trials.span) * ~vocabularies.words.among(lists.checked)
    missing = vocabularies.ranked(strengths, rules.floor)
    return replace(findings, word_list=word_list_file(words).absolute(), missing=missing)
