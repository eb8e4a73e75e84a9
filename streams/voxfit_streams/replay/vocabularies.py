"""From a census to the vocabularies of any window: their words, and their scores on test days."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from voxfit_models.vocabulary.curve import trace
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.findings import GOALS, Result, short_of_days
from voxfit_models.vocabulary.history import History, SlidingWindow
from voxfit_models.vocabulary.ranking import RankedWords
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_streams.replay.census import Census


class Vocabularies:
    """Serves the thresholds from `lowest` up. Its arrays are by the slots of its history."""

    def __init__(self, census: Census, lowest: int) -> None:
        self._census, self._rules, lexicon, lists = census, census.rules, census.lexicon, census.lists
        in_base = lexicon.among(lists.base)
        self.history = History(census.counts, len(lexicon), self._rules.min_cookies, lowest, also=in_base)
        self.in_base, self._blocked = self._by_slot(in_base), self._by_slot(lexicon.among(lists.blocked))
        self._base = sorted(lists.base)

    def strengths(self, window: Window, sliding: SlidingWindow | None = None) -> np.ndarray:
        """The highest threshold that each word passes by the log alone. A blocked word passes none."""
        strengths = (sliding or SlidingWindow(self.history)).strengths(*window.numbers)
        strengths[self._blocked] = 0
        return strengths

    def rows(self, window: Window, strengths: np.ndarray, day: date, thresholds: Sequence[int]) -> list[Result]:
        held, new = self._census.held[day], strengths[~self.in_base]
        scores = held.scores(self._with_base(strengths, thresholds[0]), thresholds, self._rules, self.history.slots)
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
                complete=not missing,
                new_words=size,
                dropped_tokens=held.dropped_tokens,
                missing_days=missing,
                reasons=reasons,
            )
            for threshold, size, score in zip(thresholds, sizes, scores, strict=True)
        ]

    def decisive_rows(self, window: Window, strengths: np.ndarray, day: date) -> list[Result]:
        """Where each goal is first met; and at the privacy floor and 1, the best that can be shown and had."""
        only_base = max(int(strengths.max()) + 1, PRIVACY_FLOOR)
        curve = trace(self._census.held[day], self._with_base(strengths, only_base), self._rules, self.history.slots)
        found = (
            curve.threshold_for_cookies(share) if share else curve.threshold_for_words(self._rules)
            for share in GOALS.values()
        )
        return self.rows(window, strengths, day, sorted({one or 1 for one in found} | {PRIVACY_FLOOR}, reverse=True))

    def ranked(self, strengths: np.ndarray, threshold: int) -> RankedWords:
        slots = np.flatnonzero(strengths >= threshold)
        return RankedWords.of(self.spell(slots), strengths[slots], self._base)

    def spell(self, slots: np.ndarray) -> list[str]:
        return str(self._census.lexicon.spellings(self.history.words[slots]).joined(b" ").data, "utf-8").split()

    def _with_base(self, strengths: np.ndarray, highest: int) -> np.ndarray:
        return np.where(self.in_base, highest, strengths)

    def _by_slot(self, flags: np.ndarray) -> np.ndarray:
        return np.concatenate([[False], flags[self.history.words[1:]]])
