"""One pass over the logs that counts every window and holds every test day."""

import collections
from collections.abc import Callable, Iterable, Iterator
from datetime import date

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress
from voxfit_models.vocabulary.counting import Counter
from voxfit_models.vocabulary.days import Window, day_date, day_number
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.lexicon import Lexicon, Words
from voxfit_models.vocabulary.rules import Rules
from voxfit_models.vocabulary.scoring import HeldOutDay
from voxfit_models.vocabulary.tokens import Tokens, tokenise
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.reader import LogReader
from voxfit_streams.parallel import drawn_ahead
from voxfit_streams.replay.trials import MAX_DAYS, TrialChooser, Trials


class Census:
    """Days that lie in the same windows share a counter, and a window is the sum of its counters."""

    def __init__(self, trials: Trials, rules: Rules) -> None:
        self.trials, self.secret, self._rules = trials, Secret(), rules
        self.lexicon = Lexicon(rules.normalizer, self.secret)
        self.held = {day: HeldOutDay() for day in trials.test_days}
        self.days = collections.Counter[int]()
        """The queries on each day of the log."""
        self.has_cookies = False
        self.is_complete = True
        self._counters: dict[frozenset[Window], Counter] = collections.defaultdict(lambda: Counter(rules.min_cookies))
        windows_on: dict[int, set[Window]] = collections.defaultdict(set)
        for window in trials.windows:
            for day in range(day_number(window.start), day_number(window.end) + 1):
                windows_on[day].add(window)
        self._windows_on = {day: frozenset(windows) for day, windows in windows_on.items()}
        self._needed = self._windows_on.keys() | set(map(day_number, self.held))

    def read(self, reader: LogReader, progress: Progress, still_good: Callable[[Iterable[int]], bool]) -> None:
        """Once new days make `still_good` false, counting stops, and the rest is read for its days alone."""

        def numbered() -> Iterator[tuple[Words, np.ndarray, set[int]]]:
            for seen, days, tokens in reader.read(self._prepare, progress):
                self.days.update(seen)
                self.is_complete = self.is_complete and still_good(seen)
                if tokens and self.is_complete:
                    yield self.lexicon.read(tokens), days, self._needed.intersection(seen)

        # Numbering and counting each keep state, so each has one thread.
        for batch in drawn_ahead(numbered()):
            self._add(*batch)

    def strengths(self, *wanted: Window) -> np.ndarray:
        """By word number, over the days of these windows together."""
        size = len(self.lexicon)
        total, *others = [counter for windows, counter in self._counters.items() if windows.intersection(wanted)]
        if others:
            total, others = Counter(self._rules.min_cookies, size), [total, *others]
        for counter in others:
            total.absorb(counter, np.arange(min(size, len(counter.counts)), dtype=np.int32))
        return total.strengths(size)

    def _prepare(self, batch: Batch) -> tuple[dict[int, int], np.ndarray, Tokens | None]:
        events, seen = batch.events, batch.events.per_day()
        needed = list(self._needed.intersection(seen))
        if not needed or not self.is_complete:
            return seen, events.days, None
        if len(needed) < len(seen):
            events = events.take(np.isin(events.days, needed))
        return seen, events.days, tokenise(events, self.secret)

    def _add(self, words: Words, days: np.ndarray, present: set[int]) -> None:
        def on(some: list[int]) -> Words:
            return words if len(some) == len(present) else words.of_events(np.isin(days, some))

        self.has_cookies = self.has_cookies or bool(words.cookies.any())
        for windows in {self._windows_on[day] for day in present & self._windows_on.keys()}:
            alike = [day for day in present if self._windows_on.get(day) == windows]
            self._counters[windows].add(on(alike))
        for day in present:
            if held := self.held.get(day_date(day)):
                held.add(on([day]))


def take_census(reader: LogReader, trials: Trials | TrialChooser, rules: Rules, progress: Progress) -> Census:
    """Trials that depend on the log's days are first chosen from a glimpse. If that was wrong, it is read again."""
    if isinstance(trials, Trials):
        census = Census(trials, rules)
        census.read(reader, progress, lambda days: True)
        days = _dates(census.days, reader)
    else:
        if not reader.can_read_again:
            raise UsageError("Standard input and pipes can be read only once, so they need --test; study needs files.")
        guess = _filled(reader.glimpse_days())
        census = Census(_tentative(trials, guess), rules)
        census.read(reader, progress, guess.issuperset)
        days = _dates(census.days, reader)
        if trials(days) != census.trials or not census.is_complete:
            del census  # frees its tables first
            return take_census(reader, trials(days), rules, progress)
        census.trials = trials(days)
    census.trials.check_against(days)
    reader.warn_of_rejected_rows()
    return census


def _filled(days: set[int]) -> set[int]:
    return set(range(min(days), max(days) + 1)) if days and max(days) - min(days) < MAX_DAYS else days


def _tentative(choose: TrialChooser, days: set[int]) -> Trials:
    try:
        return choose({day_date(day): 1 for day in days}) if days else Trials(())
    except VoxfitError:
        return Trials(())


def _dates(days: dict[int, int], reader: LogReader) -> dict[date, int]:
    if not days:
        account = reader.account
        raise VoxfitError(
            f"The log has no queries: of {account.rows:,} rows, {account.empty:,} are empty, {account.rejected:,} "
            f"rejected and {account.filtered:,} left out by --where. Check the file, --query-field and --where."
        )
    return {day_date(day): queries for day, queries in days.items()}
