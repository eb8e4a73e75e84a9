"""From a census to the vocabularies of any window: their words, and their scores on test days."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from voxfit_models.vocabulary.days import Window, day_number
from voxfit_models.vocabulary.findings import GOALS, Result, short_of_days
from voxfit_models.vocabulary.history import SlidingWindow
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_streams.replay.census import Census
from voxfit_streams.replay.frequent import FrequentWords
from voxfit_streams.replay.held_out import HeldOutDays


class Vocabularies:
    """Serves the thresholds from `lowest` up. Its arrays are by the slots of its history."""

    def __init__(self, census: Census, lowest: int, days: Collection[date] | None = None) -> None:
        """Its windows lie within `days`, or else within all that were counted."""
        self._census, self._rules, lists = census, census.rules, census.lists
        counted = set(map(day_number, census.counted if days is None else days))
        self.words = FrequentWords(census, counted, lowest, lists.base | lists.checked)
        self.history, self._held_out = self.words.history, HeldOutDays(census, self.words)
        self.in_base, self._blocked = self.words.among(lists.base), self.words.among(lists.blocked)
        self._base = sorted(lists.base)

    def strengths(self, window: Window, sliding: SlidingWindow | None = None) -> np.ndarray:
        """The highest threshold that each word passes by the log alone. A blocked word passes none."""
        strengths = (sliding or SlidingWindow(self.history)).strengths(*window.numbers)
        strengths[self._blocked] = 0
        return strengths

    def rows(self, window: Window, strengths: np.ndarray, day: date, thresholds: Sequence[int]) -> list[Result]:
        new = strengths[~self.in_base]
        scores = self._held_out.scores(day, self._with_base(strengths, thresholds[0]), thresholds)
        missing = tuple(absent for absent in window.days if absent not in self._census.days.queries)
        reasons = (short_of_days(window.length - len(missing), window.length),) if missing else ()
        sizes = (int(np.count_nonzero(new >= threshold)) for threshold in thresholds)
        return [
            Result(
                window,
                day,
                threshold,
                len(self._base) + size,
                score,
                new_words=size,
                dropped_tokens=self._census.dropped_tokens[day_number(day)],
                missing_days=missing,
                reasons=reasons,
            )
            for threshold, size, score in zip(thresholds, sizes, scores, strict=True)
        ]

    def list_rows(self, words: Collection[str]) -> list[Result]:
        """The base or the checked list, on each test day."""
        known, census = self.words.among(words).astype(np.int64), self._census
        return [
            Result(None, day, None, len(words), score, dropped_tokens=census.dropped_tokens[day_number(day)])
            for day in census.test_days
            for score in self._held_out.scores(day, known, [1])
        ]

    def decisive_rows(self, window: Window, strengths: np.ndarray, day: date) -> list[Result]:
        """Where each goal is first met; and at the privacy floor and 1, the best that can be shown and had."""
        only_base = max(int(strengths.max()) + 1, PRIVACY_FLOOR)
        curve = self._held_out.curve(day, self._with_base(strengths, only_base))
        found = (
            curve.threshold_for_cookies(share) if share else curve.threshold_for_words(self._rules)
            for share in GOALS.values()
        )
        return self.rows(window, strengths, day, sorted({one or 1 for one in found} | {PRIVACY_FLOOR}, reverse=True))

    def ranked(self, strengths: np.ndarray, threshold: int) -> RankedWords:
        slots = self.words.roughly_sorted(np.flatnonzero(strengths >= threshold))
        return RankedWords.of(self.words.spell(slots), strengths[slots], self._base)

    def _with_base(self, strengths: np.ndarray, highest: int) -> np.ndarray:
        return np.where(self.in_base, highest, strengths)
