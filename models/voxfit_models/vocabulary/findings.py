"""What a replay, a study, a check or the workers found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.recommendation import Recommendation
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import Score

GOALS = {"overall": None, "90% of cookies": 90, "95% of cookies": 95}
"""Whom a vocabulary must keep within target: all words together, or this many cookies in a hundred."""


def short_of_days(held: int, wanted: int) -> str:
    return f"The window is short of days: it holds {held} of {wanted}."


@dataclass(frozen=True)
class Result:
    """One vocabulary on one test day. A checked word list has no window and no threshold."""

    window: Window | None
    test_day: date
    threshold: int | None
    vocabulary_size: int
    score: Score
    new_words: int | None = None
    """Those of the vocabulary that the base lacks."""
    dropped_tokens: int | None = None
    """The test day's tokens that gave no word."""
    missing_days: tuple[date, ...] = ()
    """The window's days on which the log has no query."""
    reasons: tuple[str, ...] = ()
    """Why this result is not to be trusted."""

    @property
    def complete(self) -> bool:
        return not self.reasons

    def meets(self, goal: str, rules: Rules) -> bool:
        score, percent = self.score, GOALS[goal]
        if percent is None:
            return bool(score.oov_words <= rules.allowed_misses(np.array([score.words]))[0])
        return 100 * score.cookies_within_target >= percent * score.cookies


@dataclass(frozen=True)
class Answer:
    """How many words one of the `GOALS` takes."""

    goal: str
    reached: bool
    result: Result
    """The smallest vocabulary that reaches the goal or, if none does, the one that comes closest."""
    best_above_floor: Result | None
    """Where `result` lies under the privacy floor, the best vocabulary that does not."""


@dataclass
class RowCounts:
    """What became of a log's rows."""

    rows: int = 0
    empty: int = 0
    filtered: int = 0
    duplicates: int = 0
    keystrokes: int = 0
    over_cookie_limit: int = 0
    without_cookie: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    """Rejected rows, by reason."""

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    @property
    def unused(self) -> dict[str, int]:
        """The rows that did not count, by what a reader is told of them."""
        counts = {"empty": self.empty, "rejected": self.rejected, "filtered out": self.filtered}
        counts |= {"repeated": self.duplicates, "keystrokes": self.keystrokes}
        counts["from cookies over the daily limit"] = self.over_cookie_limit
        return {fate: count for fate, count in counts.items() if count}


@dataclass
class Findings:
    """The figures and the vocabularies of one job."""

    rules: Rules
    results: list[Result]
    """The first row's window and test day lead the report."""
    vocabularies: dict[Window, RankedWords] = field(default_factory=dict)
    """Only words above the privacy floor. `.at(threshold)` gives one vocabulary."""
    has_cookies: bool = True
    exact: list[Result] = field(default_factory=list)
    """More rows for the leading window and day, at the thresholds where the goals are first met."""
    recommendation: Recommendation | None = None
    base_alone: list[Result] = field(default_factory=list)
    """The base without new words, on each test day."""
    missing: RankedWords | None = None
    """Words above the privacy floor that a checked list lacks."""
    word_list: Path | None = None
    sources: Sequence[str] = ()
    account: RowCounts | None = None
    warnings: Sequence[str] = ()
    """Where the rejected rows are."""
    notes: Sequence[str] = ()
    upcoming: Window | None = None
    """The workers' newest window, whose vocabularies no day has been scored against yet."""
    upcoming_reasons: tuple[str, ...] = ()
    """Why those vocabularies should not be shipped."""

    @property
    def upcoming_complete(self) -> bool:
        return not self.upcoming_reasons

    @property
    def leading(self) -> list[Result]:
        """The rows of the leading window and test day."""
        rows = [row for row in self.results if row.window]
        return [row for row in rows if (row.window, row.test_day) == (rows[0].window, rows[0].test_day)]

    @property
    def answers(self) -> list[Answer]:
        rows = sorted(self.exact or self.leading, key=lambda row: -(row.threshold or 0))
        if not rows or not rows[0].score.words:
            return []
        above_floor = [row for row in rows if (row.threshold or 0) >= self.rules.floor]
        answers = []
        for goal, percent in GOALS.items():
            if percent is None or rows[0].score.cookies:
                result = next((row for row in rows if row.meets(goal, self.rules)), rows[-1])
                fallback = above_floor[-1] if above_floor and result not in above_floor else None
                answers.append(Answer(goal, result.meets(goal, self.rules), result, fallback))
        return answers
