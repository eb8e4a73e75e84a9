"""The study that works back from the log's newest days, and ends in a recommendation."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.progress import Progress
from voxfit_models.vocabulary import recommendation as choice
from voxfit_models.vocabulary.days import DAY, Window, day_number, runs_of
from voxfit_models.vocabulary.findings import Findings, Result
from voxfit_models.vocabulary.history import SlidingWindow
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.recommendation import Ageing, Pooled, Recommendation, RisingWord
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.scoring import start_findings
from voxfit_streams.replay.trials import TrialChooser, Trials, recent_trials, windows_by_length
from voxfit_streams.replay.vocabularies import Vocabularies

RECENT_DAYS = 14
"""Words are rising if their share of these last days, or of the log's last third, is well above their earlier share."""
SMALLEST_GROWTH = 2
RISING_WORDS = 20
LONGEST_STEP = 4 * DAY
"""A long weekend without queries is no gap."""


def take_recent_census(
    reader: CleanReader,
    rules: Rules,
    lists: WordLists,
    progress: Progress,
    choose: Trials | TrialChooser = recent_trials,
    keeps_queries: bool = False,
) -> tuple[Census, Trials]:
    """Count the days, without the keystrokes and the machines that the log turns out to have.

    These are all days, unless trials are given.
    """
    notes = []
    if reader.can_read_again and not reader.cleaning.as_you_type and reader.shows_keystrokes():
        reader.cleaning = replace(reader.cleaning, as_you_type=True)
        notes.append(
            "The log has a row for each keystroke, so only finished queries were counted, as by --as-you-type."
        )

    every_day = not (isinstance(choose, Trials) and choose.pairs)
    census = Census(reader, rules, lists, progress, watches_cookies=True, keeps_queries=keeps_queries)
    trials = census.take(choose, every_day)
    if reader.can_read_again and not reader.cleaning.max_per_cookie and census.buckets.may_hold_a_machine():
        limit = reader.limit_for_people(census.buckets.usual_day, progress)
        if machines := len(reader.machines(limit, progress).keys):
            reader.cleaning = replace(reader.cleaning, max_per_cookie=limit)
            census = Census(reader, rules, lists, progress, keeps_queries=keeps_queries)
            trials = census.take(choose, every_day)
            notes.append(
                f"Left out as a machine's, as by --max-per-cookie {limit}: each day on which one cookie sent over "
                f"{limit:,} queries ({machines:,} in all). A higher limit keeps them."
            )
    return census, replace(trials, notes=(*notes, *trials.notes))


class _Choice(NamedTuple):
    """The threshold and window to ship, and the scores that they were chosen by."""

    vocabularies: Vocabularies
    rows: dict[int, list[Result]]
    pooled: dict[int, list[Pooled]]
    history: list[Pooled]
    chosen: Pooled
    window: Window


def recommended_window(census: Census, trials: Trials, progress: Progress) -> Window:
    return _choose(census, trials, progress).window


def _choose(census: Census, trials: Trials, progress: Progress) -> _Choice:
    rules, test_days = census.rules, trials.test_days
    thresholds = [threshold for threshold in rules.thresholds if threshold >= rules.floor] or [rules.floor]
    vocabularies, first = Vocabularies(census, min(thresholds[-1], choice.FEWEST_ON_ARRIVAL)), trials.span.start

    ends = Window(test_days[0] - _oldest_age(_unbroken_from(census), test_days) * DAY, census.days.last).days
    vocabularies.history.prepare(day_number(first), [day_number(end) for end in ends])
    windows = windows_by_length(first, test_days)
    rows: dict[int, list[Result]] = {}
    with ThreadPoolExecutor(2) as pool:
        scored = pool.map(partial(_score_day_by_day, vocabularies, test_days, thresholds), windows.values())
        for length, some in zip(windows, scored, strict=True):
            rows[length] = some
            progress("Scoring", len(rows), len(windows))
    pooled = {length: [_pool(length, some, threshold) for threshold in thresholds] for length, some in rows.items()}
    whole_log = pooled[max(pooled)]
    if not whole_log[0].score.words:
        raise VoxfitError("The log's last days have no words. Check --query-field and --normalizer.")

    threshold = choice.choose_threshold(whole_log, rules.target)
    history = [row for some in pooled.values() for row in some if row.threshold == threshold]
    chosen = choice.choose_window(history)
    last = census.days.last
    window = Window(first, last) if chosen is history[-1] else Window.ending(last, chosen.window_days)
    return _Choice(vocabularies, rows, pooled, history, chosen, window)


def recommend(census: Census, trials: Trials, progress: Progress) -> Findings:
    vocabularies, rows, pooled, history, chosen, window = _choose(census, trials, progress)
    findings, rules, test_days = start_findings(census, trials, vocabularies), census.rules, trials.test_days
    first, last, threshold = trials.span.start, window.end, chosen.threshold
    with ThreadPoolExecutor(1) as pool:
        ranking = pool.submit(lambda: vocabularies.ranked(vocabularies.strengths(window), threshold))
        ageing = _ageing(vocabularies, _unbroken_from(census), test_days, chosen)
    refresh_days = choice.choose_refresh(ageing, chosen.rate)

    shipped = findings.vocabularies[window] = ranking.result()
    size = len(shipped.at(threshold).words)
    recent = Window.ending(last, min(RECENT_DAYS, Window(first, last).length // 3 or 1))
    distinct = [row for some in pooled.values() for row in _distinct(some, threshold)]
    findings.recommendation = Recommendation(
        window=window,
        threshold=threshold,
        refresh_days=refresh_days,
        vocabulary_size=size,
        new_words=size - len(shipped.base),
        oov_rate=chosen.rate + ageing.cost(refresh_days or 1),
        test_days=test_days,
        chosen=chosen,
        pooled=distinct,
        history=history,
        ageing=ageing,
        recent=recent,
        rising=_rising(vocabularies, Window(first, recent.start - DAY), recent, rules.floor),
    )
    findings.results = _chosen_first(rows, chosen, distinct)
    return findings


def _score_day_by_day(
    vocabularies: Vocabularies, test_days: Sequence[date], thresholds: Sequence[int], windows: Sequence[Window]
) -> list[Result]:
    sliding = SlidingWindow(vocabularies.history)
    return [
        row
        for window, day in zip(windows, test_days, strict=True)
        for row in vocabularies.rows(window, vocabularies.strengths(window, sliding), day, thresholds)
    ]


def _pool(length: int, rows: Sequence[Result], threshold: int) -> Pooled:
    rows = [row for row in rows if row.threshold == threshold]
    score, dropped = reduce(add, (row.score for row in rows)), sum(row.dropped_tokens or 0 for row in rows)
    return Pooled(length, threshold, rows[-1].vocabulary_size, rows[-1].new_words or 0, score, dropped)


def _distinct(rows: Sequence[Pooled], preferred: int) -> list[Pooled]:
    """One row for each vocabulary that has new words: the preferred threshold's, or else the highest's."""
    by_size: dict[int, Pooled] = {}
    for row in rows:
        if row.new_words and (row.new_words not in by_size or row.threshold == preferred):
            by_size[row.new_words] = row
    return list(by_size.values())


def _chosen_first(rows: dict[int, list[Result]], chosen: Pooled, others: Sequence[Pooled]) -> list[Result]:
    """The rows behind the pooled ones. The chosen window leads, on the last test day."""
    wanted = {(row.window_days, row.threshold) for row in (chosen, *others)}
    return [
        row
        for length in sorted(rows, key=lambda length: length != chosen.window_days)
        for row in sorted(rows[length], key=lambda row: row.test_day, reverse=True)
        if (length, row.threshold) in wanted
    ]


def _unbroken_from(census: Census) -> date:
    """Where the log's last gap ends. A fresh window that lay in a gap would seem worse than a stale one."""
    return runs_of(census.days.whole, LONGEST_STEP)[-1][0]


def _oldest_age(first: date, test_days: Sequence[date]) -> int:
    """Up to half of the history goes to age, and the rest to the window."""
    return max(1, min((test_days[0] - first).days // 2, choice.REFRESH_INTERVALS[-1]))


def _ageing(vocabularies: Vocabularies, first: date, test_days: Sequence[date], chosen: Pooled) -> Ageing:
    """The window keeps one length at every age, so that a stale list has no less history than a fresh one."""
    history, days_before = vocabularies.history, (test_days[0] - first).days
    ages = _oldest_age(first, test_days)
    length = max(1, min(chosen.window_days, days_before - ages + 1))
    counts = {day: history.counts(*Window(day, day).numbers) for day in test_days}
    words = sum(int(some.sum()) for some in counts.values())

    sliding, hits, compared = SlidingWindow(history), np.zeros(ages, np.int64), []
    for end in Window(test_days[0] - ages * DAY, test_days[-1] - DAY).days:
        known = (vocabularies.strengths(Window.ending(end, length), sliding) >= chosen.threshold) | vocabularies.in_base
        for day in test_days:
            if 1 <= (day - end).days <= ages:
                hits[(day - end).days - 1] += counts[day] @ known
        if (test_days[0] - end).days in (ages, 1):
            compared.append(known)
    differing = int(np.count_nonzero(compared[0] != compared[-1]))
    chance = choice.chance_of_ageing(differing, chosen.threshold * len(test_days) / length, words)
    oldest = history.counts(*Window.ending(test_days[0] - ages * DAY, length).numbers) / length
    lately = np.sum([*counts.values()], axis=0)
    arrived = lately[1:] @ (choice.have_arrived(lately, oldest * len(test_days)) & ~vocabularies.in_base)[1:]
    return Ageing(length, (1 - hits / words).tolist(), chance, float(arrived / words))


def _rising(vocabularies: Vocabularies, earlier: Window, recent: Window, floor: int) -> list[RisingWord]:
    """Those that gained the most first. A growth is given only where the earlier count passes the floor too."""
    history = vocabularies.history
    before, now = history.counts(*earlier.numbers), history.counts(*recent.numbers)
    expected = before * (np.sum(now) / max(np.sum(before), 1))
    strengths = vocabularies.strengths(recent)
    was_shown = (before >= floor) & history.pass_the_cookie_rule(*earlier.numbers)
    slots = np.flatnonzero((strengths >= floor) & (now >= SMALLEST_GROWTH * expected))
    gains = strengths[slots] - (expected * was_shown)[slots]
    ranked = sorted(zip(-gains, vocabularies.words.spell(slots), slots, strict=True))[:RISING_WORDS]
    return [
        RisingWord(word, int(strengths[slot]), float(strengths[slot] / expected[slot]) if was_shown[slot] else None)
        for _, word, slot in ranked
    ]
