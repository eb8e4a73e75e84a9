"""Which windows are scored on which days."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.days import DAY, WEEK, Window

MAX_DAYS = 3660
FRESHNESS_DAYS = 14
TIME_FRAME_WEEKS = 4
STRAY_SHARE = 0.01


@dataclass(frozen=True)
class Trials:
    """Pairs of a training window and a later day to test it on."""

    pairs: tuple[tuple[Window, date], ...]
    """The first is the one that the answer is given for."""
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def windows(self) -> list[Window]:
        return list(dict.fromkeys(window for window, _ in self.pairs))

    @property
    def test_days(self) -> list[date]:
        return sorted({day for _, day in self.pairs})

    def check_against(self, days: Collection[date]) -> None:
        for day in sorted(set(self.test_days) - set(days)):
            raise VoxfitError(f"The test day {day} has no queries. The log covers {coverage(days)}; change --test.")
        for window in self.windows:
            if not any(map(window.holds, days)):
                raise VoxfitError(
                    f"The training window {window} has no queries. The log covers {coverage(days)}; "
                    "change --train or --test."
                )


TrialChooser = Callable[[Mapping[date, int]], Trials]
"""Chooses the trials from the number of queries on each of a log's days."""


def coverage(days: Collection[date]) -> str:
    runs = [str(Window(run[0], run[-1])) for run in _runs(days, DAY)]
    return ", ".join(runs if len(runs) <= 12 else [*runs[:6], "...", *runs[-6:]]) or "no days"


def _runs(days: Collection[date], longest_step: timedelta) -> list[list[date]]:
    runs: list[list[date]] = []
    for day in sorted(days):
        if runs and day - runs[-1][-1] <= longest_step:
            runs[-1].append(day)
        else:
            runs.append([day])
    return runs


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


def _body(log_days: Mapping[date, int]) -> list[date]:
    """The log's days without those that a few wrong clocks add at its ends."""
    days = max(_runs(log_days, 4 * WEEK), key=lambda run: (len(run), sum(map(log_days.__getitem__, run))))
    sizes = [log_days[day] for day in days]
    usual = sum(size * size for size in sizes) / sum(sizes)  # the size of the day that a random query is in
    busy = [place for place, size in enumerate(sizes) if size >= STRAY_SHARE * usual]
    return days[busy[0] : busy[-1] + 1] if len(busy) > 1 else days


def paper_trials(log_days: Mapping[date, int]) -> Trials:
    """The experiments of Chelba et al. that the log is long enough for, laid out from its first day."""
    days = _body(log_days)
    if len(days) < 2:
        raise VoxfitError(
            f"A study needs a day to train on and a later one to test on. The log covers {coverage(log_days)}."
        )
    first, notes = days[0], []
    if len(days) < len(log_days):
        notes.append(f"Stray days at the ends of the log were left out: {coverage(sorted(set(log_days) - set(days)))}.")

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
