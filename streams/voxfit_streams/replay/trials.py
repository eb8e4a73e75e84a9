"""Which windows are scored on which days."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.coverage import LONGEST_GAP, STRAY_SHARE, LogDays
from voxfit_models.vocabulary.days import DAY, MAX_DAYS, WEEK, Window, describe, runs_of

Days = str | date | Sequence[str | date]
"""One or more of DAY, A..B and A..B/7."""

TEST_DAYS = 7
WINDOW_LENGTHS = (1, 2, 4, *(7 * 2**power for power in range(10)))
# The paper tests on 14 days, a week apart, and trains on up to four weeks.
FRESHNESS_DAYS = 14
TIME_FRAME_WEEKS = 4


@dataclass(frozen=True)
class Trials:
    """Pairs of a training window and a later day to test it on."""

    pairs: tuple[tuple[Window, date], ...]
    """The first is the one that the answer is given for."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    may_be_empty: bool = False
    """Whether a window without queries is to be scored, as an empty vocabulary, and not refused."""

    @property
    def windows(self) -> list[Window]:
        return list(dict.fromkeys(window for window, _ in self.pairs))

    @property
    def test_days(self) -> list[date]:
        return sorted({day for _, day in self.pairs})

    @property
    def training_days(self) -> set[date]:
        return {day for window in self.windows for day in window.days}

    @property
    def span(self) -> Window:
        """From the first training day to the last."""
        return Window(min(window.start for window in self.windows), max(window.end for window in self.windows))

    def check_against(self, days: Collection[date]) -> None:
        for day in sorted(set(self.test_days) - set(days)):
            raise VoxfitError(f"The test day {day} has no queries. The log covers {describe(days)}; change --test.")
        for window in self.windows:
            if not self.may_be_empty and not any(map(window.holds, days)):
                raise VoxfitError(
                    f"The training window {window} has no queries. The log covers {describe(days)}; "
                    "change --train or --test."
                )


TrialChooser = Callable[[LogDays], Trials]


def parse_days(option: str, given: str | date) -> list[date]:
    """DAY, A..B, or A..B/7 for every seventh day from A."""
    span, slash, step = str(given).partition("/")
    try:
        first, last = (date.fromisoformat(end.strip()) for end in (span.split("..", 1) * 2)[:2])
        offsets = range(0, (last - first).days + 1, int(step) if slash else 1)
    except ValueError:
        raise UsageError(
            f"{option} {given} is not a day or a range. Write 2011-10-04 or 2011-10-04..2011-10-10."
        ) from None
    if last < first or offsets.step < 0 or first.year < 1000 or len(offsets) > MAX_DAYS:
        raise UsageError(f"{option} {given} must run forwards, over at most {MAX_DAYS:,} days.")
    return [first + timedelta(offset) for offset in offsets]


def parse_window(given: str) -> Window:
    days = parse_days("--train", given)
    if "/" in str(given):
        raise UsageError(f"--train {given}: a window is a run of days, such as 2011-10-04..2011-10-10.")
    return Window(days[0], days[-1])


def on_test_days(
    test: Days, trials_on: Callable[[Sequence[date]], Trials], after: date | None
) -> Trials | TrialChooser:
    """Without `test`, the last whole day, if it follows `after` or has a week to train on. Else the last day."""
    if days := [
        day for given in ([test] if isinstance(test, str | date) else test or ()) for day in parse_days("--test", given)
    ]:
        return trials_on(days)

    def choose(log: LogDays) -> Trials:
        has_training = any(DAY <= log.whole[-1] - day <= WEEK for day in log.queries)
        day = log.whole[-1] if (log.whole[-1] > after if after else has_training) else _last_resort(log)
        return replace(trials_on([day]), notes=_notes_on_last_day(log, day))

    return choose


def _last_resort(log: LogDays) -> date:
    return log.last if log.last > log.whole[-1] else max(log.queries)


def _notes_on_last_day(log: LogDays, last_test_day: date) -> tuple[str, ...]:
    if last_test_day not in log.whole:
        return (f"The log covers {last_test_day} only in part, but has no whole day to test on.",)
    if later := [day for day in log.queries if day > last_test_day]:
        return (f"The last whole day is {last_test_day}. Not tested, as covered only in part: {describe(later)}.",)
    return ()


def check_trials(test_days: Iterable[date]) -> Trials:
    """Each test day is counted as well as held."""
    return Trials(tuple((Window(day, day), day) for day in sorted(set(test_days))))


def replay_trials(windows: Iterable[Window], test_days: Iterable[date]) -> Trials:
    """Each window is scored on each test day after it. Without a window, the week before the first test day is."""
    test_days = sorted(set(test_days))
    windows = list(dict.fromkeys(windows)) or [Window(test_days[0] - WEEK, test_days[0] - DAY)]
    earliest, latest = min(windows, key=lambda window: window.end), max(windows, key=lambda window: window.end)
    for window, day in ((earliest, test_days[0]), (latest, test_days[-1])):
        if day <= window.end:
            raise VoxfitError(
                f"The test day {day} is {'inside' if window.holds(day) else 'before'} the training window {window}. "
                "Choose a --test day after it, or end --train earlier."
            )
    return Trials(tuple((window, day) for window in windows for day in test_days if day > window.end))


def recent_trials(log: LogDays) -> Trials:
    """The last whole week, or the second half of a shorter log. Each day's windows end the day before it."""
    days = log.whole if len(log.whole) > 1 else sorted({*log.whole, _last_resort(log)})
    if len(days) < 2:
        raise _too_short(log.queries)
    test_days = [day for day in days[-min(TEST_DAYS, len(days) // 2) :] if days[-1] - day < TEST_DAYS * DAY]
    pairs = [
        pair for some in windows_by_length(days[0], test_days).values() for pair in zip(some, test_days, strict=True)
    ]
    notes = _notes_on_last_day(log, days[-1])
    if stray := [day for day in log.queries if day < days[0]]:
        notes += (f"Stray days before the rest of the log were left out: {describe(stray)}.",)
    return Trials(tuple(pairs), notes, may_be_empty=True)


def windows_by_length(first: date, test_days: Sequence[date]) -> dict[int, list[Window]]:
    """A window for each test day. The last are of the whole log so far, and go by their length on the last day."""
    lengths = [length for length in WINDOW_LENGTHS if length < (test_days[0] - first).days]
    windows = {length: [Window.ending(day - DAY, length) for day in test_days] for length in lengths}
    return windows | {(test_days[-1] - first).days: [Window(first, day - DAY) for day in test_days]}


def _too_short(days: Collection[date]) -> VoxfitError:
    return VoxfitError(f"A study needs a day to train on and a later one to test on. The log covers {describe(days)}.")


def _body(log_days: Mapping[date, int]) -> list[date]:
    """The log's days without those that a few wrong clocks add at its ends."""
    days = max(runs_of(log_days, LONGEST_GAP), key=lambda run: (len(run), sum(map(log_days.__getitem__, run))))
    sizes = [log_days[day] for day in days]
    usual = sum(size * size for size in sizes) / sum(sizes)  # the size of the day that a random query is in
    busy = [place for place, size in enumerate(sizes) if size >= STRAY_SHARE * usual]
    return days[busy[0] : busy[-1] + 1] if len(busy) > 1 else days


def paper_trials(log: LogDays) -> Trials:
    """The experiments of Kamvar and Chelba that the log is long enough for, laid out from its first day."""
    log_days, days = log.queries, _body(log.queries)
    if len(whole := [day for day in days if day <= log.whole[-1]]) > 1:
        days = whole
    if len(days) < 2:
        raise _too_short(log_days)
    first, notes = days[0], []
    if len(days) < len(log_days):
        notes.append(f"Stray or partly covered days were left out: {describe(set(log_days) - set(days))}.")

    def first_day_from(earliest: date) -> date:
        return next((day for day in days if day >= earliest), days[-1])

    test_day = first_day_from(first + WEEK)
    week = Window(first, min(first + WEEK, test_day) - DAY)
    if week.length < 7:
        notes.append(f"The log is too short for a week of training: the size experiment uses {week}.")
    trials = [(week, day) for day in (test_day + k * WEEK for k in range(FRESHNESS_DAYS)) if day in days]
    if len(trials) == 1:
        notes.append("The log is too short for the freshness experiment, which needs 15 days.")
    elif len(trials) < FRESHNESS_DAYS:
        notes.append(
            f"The freshness experiment has {len(trials)} test days; all {FRESHNESS_DAYS} need a log of 99 days."
        )
    weeks = min(TIME_FRAME_WEEKS, (days[-1] - first) // WEEK)
    if weeks < 2:
        notes.append("The log is too short for the time frame experiment, which needs 15 days.")
    else:
        after = first + weeks * WEEK
        frames = [Window(after - length * WEEK, after - DAY) for length in range(1, weeks + 1)]
        trials += [(frame, first_day_from(after)) for frame in frames if any(map(frame.holds, days))]
        if weeks < TIME_FRAME_WEEKS:
            notes.append(
                f"The time frame experiment goes up to {weeks} weeks; {TIME_FRAME_WEEKS} need a log of 29 days."
            )
    return Trials(tuple(trials), tuple(notes))
