"""Calendar days and runs of them. Arrays hold a day as its number, counted from 1970."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

EPOCH = date(1970, 1, 1)
DAY, WEEK = timedelta(1), timedelta(7)
MAX_DAYS = 3660
"""The longest window, and the most test days."""


def day_number(day: date) -> int:
    return (day - EPOCH).days


def day_date(number: int) -> date:
    return EPOCH + timedelta(int(number))


class Window(NamedTuple):
    """Training days, both ends included."""

    start: date
    end: date

    @classmethod
    def ending(cls, end: date, length: int) -> Window:
        return cls(end - (length - 1) * DAY, end)

    def __str__(self) -> str:
        return f"{self.start}..{self.end}" if self.start != self.end else str(self.start)

    def holds(self, day: date) -> bool:
        return self.start <= day <= self.end

    @property
    def numbers(self) -> tuple[int, int]:
        return day_number(self.start), day_number(self.end)

    @property
    def days(self) -> list[date]:
        return [self.start + offset * DAY for offset in range(self.length)]

    @property
    def length(self) -> int:
        return (self.end - self.start).days + 1


def runs_of(days: Collection[date], longest_step: timedelta = DAY) -> list[list[date]]:
    runs: list[list[date]] = []
    for day in sorted(days):
        if runs and day - runs[-1][-1] <= longest_step:
            runs[-1].append(day)
        else:
            runs.append([day])
    return runs


def describe(days: Collection[date]) -> str:
    """As ranges, for a message."""
    runs = [str(Window(run[0], run[-1])) for run in runs_of(days)]
    return ", ".join(runs if len(runs) <= 12 else [*runs[:6], "...", *runs[-6:]]) or "no days"
