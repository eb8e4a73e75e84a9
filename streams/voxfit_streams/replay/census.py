"""Reading the logs into what every job starts from: the counts of training days, and the words of test days."""

from collections.abc import Callable, Collection, Iterator, Set
from datetime import date, datetime

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.coverage import Coverage, LogDays, day_bounds
from voxfit_models.vocabulary.daily_counts import DailyCounter, DayCounts
from voxfit_models.vocabulary.days import DAY, MAX_DAYS, Window, day_date, day_number
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lexicon import Lexicon, Words
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay
from voxfit_models.vocabulary.tokens import Tokens, tokenise
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.logs.batch import Batch
from voxfit_streams.parallel import drawn_ahead
from voxfit_streams.replay.trials import TrialChooser, Trials

Listener = Callable[[int, Words], None]
"""Is given the words that are counted, batch by batch, with the number of their day."""


class Census:
    """One lexicon over a log, with each training day's counts and each test day's words."""

    def __init__(self, reader: CleanReader, rules: Rules, lists: WordLists, progress: Progress) -> None:
        self.reader, self.lists, self._progress, self._secret = reader, lists, progress, Secret()
        self.rules = rules if reader.has_cookies else rules.without_cookies()
        self.lexicon = Lexicon(rules, self._secret, lists)
        self.counts: dict[int, DayCounts] = {}
        self.held: dict[date, HeldOutDay] = {}
        self.days: LogDays
        """Known after the first reading."""
        self._counted: set[date] = set()
        self._found_cookies = False

    def take(self, trials: Trials | TrialChooser, every_day: bool = False, listener: Listener | None = None) -> Trials:
        """Read what the trials need or, with `every_day`, count all days as well.

        Trials that depend on the log's days are first guessed from its two ends. If the guess was wrong, a second
        reading fetches the days that are missing.
        """
        guess = trials if isinstance(trials, Trials) else self._guess(trials)
        is_fixed = isinstance(trials, Trials) and trials.pairs and not every_day
        with self.reader.only_days({*guess.training_days, *guess.test_days} if is_fixed else None):
            self._read(None if every_day else guess.training_days, guess.test_days, listener)
        chosen = trials if isinstance(trials, Trials) else trials(self.days)
        self._check(chosen)
        self.held = {day: self.held[day] for day in chosen.test_days if day in self.held}
        uncounted, unheld = (
            (chosen.training_days & self.days.queries.keys()) - self._counted,
            set(chosen.test_days) - self.held.keys(),
        )
        if uncounted or unheld:
            self._read(uncounted, unheld, listener)
        if not self._found_cookies and self.rules.min_cookies > 1:
            raise VoxfitError("No query has a cookie. Name the right field with --cookie-field, or pass --no-cookies.")
        return chosen

    def keep_counts_of(self, days: Collection[date]) -> None:
        self.counts = {day: counts for day, counts in self.counts.items() if day_date(day) in days}

    def _check(self, trials: Trials) -> None:
        """The error says which days the log covers, so it needs the partitions that were skipped too."""
        try:
            trials.check_against(self.days.queries)
        except VoxfitError:
            if not self.reader.skipped:
                raise
            self._read(set(), (), None)
            trials.check_against(self.days.queries)

    def _guess(self, choose: TrialChooser) -> Trials:
        """Unless the log runs into its last day's last hour, the trials for that day being whole and for it not."""
        if not self.reader.can_read_again:
            raise UsageError("Standard input and pipes can be read only once, so they need --test; study needs files.")
        if not (ends := [batch for batch in self.reader.glimpse() if len(batch.events)]):
            return Trials(())
        last = day_date(max(batch.events.days.max() for batch in ends))
        days = Window(max(day_date(min(batch.events.days.min() for batch in ends)), last - MAX_DAYS * DAY), last).days
        last_second = int(max(batch.micros.max() for batch in ends)) // 10**6
        is_whole = datetime.fromtimestamp(last_second, self.reader.zone).hour == 23 or len(days) == 1
        try:
            guesses = [choose(LogDays(dict.fromkeys(days, 1), whole)) for whole in [days, days[:-1]][: 2 - is_whole]]
        except VoxfitError:
            return Trials(())
        return Trials(tuple(pair for guess in guesses for pair in guess.pairs))

    def _read(self, count: Set[date] | None, hold: Collection[date], listener: Listener | None) -> None:
        """Count these days, or all of them, and hold those."""
        held = {day_number(day): HeldOutDay() for day in hold}
        counted = None if count is None else set(map(day_number, count))
        counter, coverage = DailyCounter(self.rules.min_cookies), Coverage()
        # Numbering and counting each keep state, so each has one thread.
        for day, words in drawn_ahead(self._words_by_day(None if counted is None else counted | held.keys(), coverage)):
            self._found_cookies = self._found_cookies or bool(words.cookies.any())
            if day in held:
                held[day].add(words)
            if counted is None or day in counted:
                counter.add(day, words)
                if listener:
                    listener(day, words)
        if not coverage and not self.reader.skipped:
            raise self._no_queries()
        self.days = coverage.log_days() if coverage else LogDays({}, [])
        self.counts |= counter.finish()
        self.held |= {day_date(day): words for day, words in held.items()}
        self._counted.update(self.days.queries if count is None else count)

    def _words_by_day(self, wanted: set[int] | None, coverage: Coverage) -> Iterator[tuple[int, Words]]:
        def prepare(batch: Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray, Tokens | None]:
            events, micros = batch.events, batch.micros
            if (events.days[1:] < events.days[:-1]).any():
                order = events.days.argsort(kind="stable")
                events, micros = events.take(order), micros[order]
            days = events.days
            present = [int(days[start]) for start, _ in day_bounds(days)]
            if wanted is not None and not wanted.issuperset(present):
                events = events.take(np.isin(days, [day for day in present if day in wanted]))
            return days, micros, events.days, tokenise(events, self._secret) if len(events) else None

        for all_days, micros, days, tokens in self.reader.read(prepare, self._progress):
            coverage.add(all_days, micros)
            if tokens:
                words = self.lexicon.read(tokens)
                yield from ((int(days[start]), words.of_run(start, end)) for start, end in day_bounds(days))

    def _no_queries(self) -> VoxfitError:
        account = self.reader.account
        fates = ", ".join(f"{count:,} {fate}" for fate, count in account.unused.items()) or "none skipped"
        return VoxfitError(
            f"The log has no queries. Of its {account.rows:,} rows: {fates}. Check the file, --query-field and --where."
        )
