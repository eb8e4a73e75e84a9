"""Calendar days and runs of them. Arrays hold a day as its number, counted from 1970."""

from datetime import date, timedelta
from typing import NamedTuple

EPOCH = date(1970, 1, 1)
DAY, WEEK = timedelta(1), timedelta(7)


def day_number(day: date) -> int:
    return (day - EPOCH).days


def day_date(number: int) -> date:
    return EPOCH + timedelta(int(number))


class Window(NamedTuple):
    """Training days, both ends included."""

    start: date
    end: date

    def __str__(self) -> str:
        return f"{self.start}..{self.end}" if self.start != self.end else str(self.start)

    def holds(self, day: date) -> bool:
        return self.start <= day <= self.end

    @property
    def length(self) -> int:
        return (self.end - self.start).days + 1
