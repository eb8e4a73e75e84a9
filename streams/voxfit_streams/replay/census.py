"""Reading the logs into what every job starts from: the counts of training days, and the words of test days."""

from collections import Counter
from collections.abc import Collection, Set
from datetime import date, datetime

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.cookie_days import CookieBuckets
from voxfit_models.vocabulary.coverage import Coverage, LogDays
from voxfit_models.vocabulary.days import DAY, MAX_DAYS, Window, day_date, day_number
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.crews.crew import Kept
from voxfit_streams.replay.counting import Counting
from voxfit_streams.replay.trials import TrialChooser, Trials


class Census:
    """Each thread or task counts a portion of the logs. The portions stay with the crew."""

    def __init__(
        self,
        reader: CleanReader,
        rules: Rules,
        lists: WordLists,
        progress: Progress,
        watches_cookies: bool = False,
        keeps_queries: bool = False,
    ) -> None:
        self.reader, self.crew, self.lists, self.secret = reader, reader.crew, lists, Secret()
        self.rules = rules if reader.has_cookies else rules.without_cookies()
        self._progress, self._watches_cookies, self._keeps_queries = progress, watches_cookies, keeps_queries
        self.portions: list[Kept] = []
        self.held: list[Kept] = []
        self.queries: list[Kept] = []
        """These three have an entry for each portion: its counts, its test days, and its counted days' queries."""
        self.distinct_words = 0
        """Summed over the portions."""
        self.dropped_tokens, self.held_words, self.buckets = Counter[int](), Counter[int](), CookieBuckets()
        self.days: LogDays
        self.test_days: list[date] = []
        self.counted: set[date] = set()
        self._found_cookies = False

    def take(self, trials: Trials | TrialChooser, every_day: bool = False) -> Trials:
        """Read what the trials need or, with `every_day`, count all days as well.

        Trials that depend on the log's days are first guessed from its two ends. If the guess was wrong, a second
        reading fetches the days that are missing.
        """
        guess = trials if isinstance(trials, Trials) else self._guess(trials)
        is_fixed = isinstance(trials, Trials) and trials.pairs and not every_day
        with self.reader.only_days({*guess.training_days, *guess.test_days} if is_fixed else None):
            self._read(None if every_day else guess.training_days, guess.test_days)
        chosen = trials if isinstance(trials, Trials) else trials(self.days)
        self._check(chosen)
        self.test_days = chosen.test_days
        uncounted = (chosen.training_days & self.days.queries.keys()) - self.counted
        if (unheld := set(chosen.test_days) - set(guess.test_days)) or uncounted:
            self._read(uncounted, unheld)
        if not self._found_cookies and self.rules.min_cookies > 1:
            raise VoxfitError("No query has a cookie. Name the right field with --cookie-field, or pass --no-cookies.")
        return chosen

    def _check(self, trials: Trials) -> None:
        """The error says which days the log covers, so it needs the partitions that were skipped too."""
        try:
            trials.check_against(self.days.queries)
        except VoxfitError:
            if not self.reader.skipped:
                raise
            self._read(set(), ())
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

    def _read(self, count: Set[date] | None, hold: Collection[date]) -> None:
        """Count these days, or all of them, and hold those."""
        counted, held = None if count is None else set(map(day_number, count)), set(map(day_number, hold))
        counting = Counting(
            self.rules, self.lists, self.secret, counted, held, self._watches_cookies, self._keeps_queries
        )
        summaries, *parts = self.reader.consume(4, counting, self._progress)
        for kept, more in zip((self.portions, self.held, self.queries), parts, strict=True):
            kept += more
        coverage = Coverage()
        for summary in self.crew.fetch(summaries):
            coverage.merge(summary.coverage)
            self.buckets.merge(summary.buckets)
            self.dropped_tokens.update(summary.dropped_tokens)
            self.held_words.update(summary.held_words)
            self.distinct_words += summary.distinct_words
            self._found_cookies |= summary.found_cookies
        if not coverage and not self.reader.skipped:
            raise self._no_queries()
        self.days = coverage.log_days() if coverage else LogDays({}, [])
        self.counted.update(self.days.queries if count is None else count)

    def _no_queries(self) -> VoxfitError:
        account = self.reader.account
        fates = ", ".join(f"{count:,} {fate}" for fate, count in account.unused.items()) or "none skipped"
        return VoxfitError(
            f"The log has no queries. Of its {account.rows:,} rows: {fates}. Check the file, --query-field and --where."
        )
