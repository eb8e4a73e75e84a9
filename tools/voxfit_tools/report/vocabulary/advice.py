"""A study's recommendation in sentences, tables and charts."""

from collections.abc import Sequence
from functools import reduce
from operator import add

from markupsafe import Markup

from voxfit_models.vocabulary.days import describe
from voxfit_models.vocabulary.findings import Findings
from voxfit_models.vocabulary.recommendation import SHORTEST_TEST_OF_AGE, Pooled, Recommendation
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR
from voxfit_tools.pages.charts import Axis, Series, line_chart
from voxfit_tools.pages.figures import counted, number, percent, short_percent
from voxfit_tools.report.vocabulary.tables import Cells, dropped_share

STEEP = 20
"""Rates that differ by more than this factor get a logarithmic axis, or the low ones could not be told apart."""
STILL_FALLING = 0.97
"""More history would help if the last step up in length took the rate below this share of itself."""


class Advice:
    """What a manager reads first."""

    def __init__(self, findings: Findings, found: Recommendation) -> None:
        self._findings, self.found, self._target = findings, found, findings.rules.target
        scores = [row.score for row in findings.base_alone]
        self.base_rate = reduce(add, scores).oov_rate if scores else None

    def decision(self) -> list[str]:
        if not self.found.vocabulary_size:
            return [self._what_to_ship(), "Run the study again with a base, or when the log has grown."]
        return [self._what_to_ship(), self._how_often(), self._what_to_expect()]

    def _what_to_ship(self) -> str:
        found = self.found
        source = f"the log's last {counted(found.window.length, 'day')}"
        typed = f"typed at least {counted(found.threshold, 'time')} in {source}"
        base = found.vocabulary_size - found.new_words
        if not found.vocabulary_size:
            return f"There is nothing to ship yet: no word was {typed}, by enough people."
        if not found.new_words:
            return f"Ship the base's {counted(base, 'word')} as they are: no other word was {typed}, by enough people."
        if base:
            return f"Ship the base's {counted(base, 'word')} and {found.new_words:,} more, each {typed}."
        return f"Ship the {counted(found.new_words, 'word')} that people {typed}."

    def _how_often(self) -> str:
        days, ages = self.found.refresh_days, len(self.found.ageing.rates)
        if days is None:
            return f"It needs no regular refresh: a list that was {ages} days old did as well as a fresh one."
        every = "every day" if days == 1 else f"every {days} days"
        if ages < SHORTEST_TEST_OF_AGE:
            return f"Rebuild it {every} for now: the log is too short to show how a list ages."
        return f"Rebuild it {every}."

    def _what_to_expect(self) -> str:
        base = "" if self.base_rate is None else f", where the base alone lacks {percent(self.base_rate)}"
        verdict = "meets" if self.found.oov_rate <= self._target else "misses"
        return (
            f"Expect it to lack {percent(self.found.oov_rate)} of the words that people search for{base}; "
            f"that {verdict} the target of {short_percent(self._target)}."
        )

    def what_would_help(self) -> list[str]:
        """Nothing, if the target is met."""
        found = self.found
        if found.oov_rate <= self._target:
            return []
        if self.base_rate is None:
            ways = [
                "Start from a dictionary, as in --base en-us. Public words need no privacy floor, so it covers the "
                "ordinary words that are rare in this log."
            ]
        else:
            ways = [
                "Add your own public words, such as a catalogue's, with another --base.",
                "Mend common misspellings with --rewrite.",
            ]
        if found.threshold > PRIVACY_FLOOR:
            ways.append(f"Add {PRIVACY_FLOOR} to --thresholds. That is the lowest that the privacy floor allows.")
        *shorter, longest = found.history
        if shorter and longest.rate < STILL_FALLING * shorter[-1].rate:
            ways.append(
                f"Keep a longer log. The rate is still falling: {percent(shorter[-1].rate)} from "
                f"{counted(shorter[-1].window_days, 'day')}, and {percent(longest.rate)} from {longest.window_days}."
            )
        return ways

    def size_title(self) -> str:
        chosen = self.found.chosen
        history = "all days" if chosen == self.found.history[-1] else f"the {chosen.window_days} days"
        words = counted(chosen.score.words, "word")
        return f"Tested on {describe(self.found.test_days)} ({words}), each day with a list from {history} before it"

    def size_table(self) -> Cells:
        chosen = self.found.chosen
        rows = self._of_length(chosen.window_days) or ([chosen] if chosen.vocabulary_size else [])
        return self._table("Threshold", [number(row.threshold) for row in rows], rows)

    def history_table(self) -> Cells:
        rows = [row for row in self.found.history if row.vocabulary_size]
        return self._table("Days of history", [number(row.window_days) for row in rows], rows)

    def ageing_table(self) -> Cells:
        ageing, fresh = self.found.ageing, self.found.chosen.rate
        return ["Rebuilt every", "OoV rate to expect"], [
            [counted(days, "day"), percent(fresh + ageing.cost(days))] for days in ageing.intervals
        ]

    def rising_table(self) -> Cells:
        return ["Word", "Times typed", "Against the days before"], [
            [word.word, number(word.count), "new" if word.growth is None else f"{word.growth:.1f} times as common"]
            for word in self.found.rising
        ]

    def ageing_chart(self) -> Markup | None:
        rates = self.found.ageing.rates
        return self._chart(
            [Series("", range(1, len(rates) + 1), rates, dots=len(rates) < 15)],
            Axis("Age of the list in days", zero=True),
        )

    def history_chart(self) -> Markup | None:
        rows = self.found.history
        line = Series("", [row.window_days for row in rows], [row.rate for row in rows])
        return self._chart([line], Axis("Days of history", log=True))

    def size_chart(self) -> Markup | None:
        lines = [
            Series(counted(length, "day"), [row.new_words for row in rows], [row.rate for row in rows])
            for length in (row.window_days for row in self.found.history)
            if (rows := self._of_length(length))
        ]
        return self._chart(lines, Axis("Words" if self.base_rate is None else "New words", log=True))

    def _chart(self, lines: Sequence[Series], x: Axis) -> Markup | None:
        if len({point for line in lines for point in zip(line.x, line.y, strict=True)}) < 2:
            return None
        rules = [(self._target, "target"), *([] if self.base_rate is None else [(self.base_rate, "base alone")])]
        rates = [*(rate for line in lines for rate in line.y), *(rate for rate, _ in rules)]
        is_steep = 0 < STEEP * min(rates) < max(rates)
        return line_chart(lines, x, Axis("OoV rate", log=is_steep, percent=True, zero=True), rules)

    def _of_length(self, days: int) -> list[Pooled]:
        return [row for row in self.found.pooled if row.window_days == days]

    def _table(self, heading: str, names: Sequence[str], rows: Sequence[Pooled]) -> Cells:
        columns = {heading: names, "Vocabulary": [number(row.vocabulary_size) for row in rows]}
        if self.base_rate is not None:
            columns["New words"] = [number(row.new_words) for row in rows]
        columns["OoV rate"] = [percent(row.rate) for row in rows]
        if self._findings.has_cookies:
            shares = [percent(row.score.share_within_target) for row in rows]
            columns[f"Cookies within {short_percent(self._target)}"] = shares
        columns["Dropped tokens"] = [dropped_share(row.dropped_tokens, row.score.words) for row in rows]
        return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]
