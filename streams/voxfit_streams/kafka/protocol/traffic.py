"""What became of a study's messages, in all and by day."""

# msgspec copies an empty default for each instance.

from msgspec import Struct

from voxfit_streams.kafka.protocol.entries import NEVER, Counted
from voxfit_streams.kafka.protocol.settings import MAX_WINDOW

DAYS_KEPT = 2 * MAX_WINDOW
"""A late event can concern the window of any day that is itself in the newest window."""
STRAY_SHARE = 0.02
"""A day with no more than this share of the busiest day's events holds only devices whose clocks are wrong."""
COLLAPSED_SHARE, VANISHED_SHARE, FEWER_EVENTS = 0.5, 0.1, 0.75
"""Of a usual day's share of queries, and of its events."""
EVENTS_OF_A_USUAL_DAY = 50
"""With fewer, chance alone moves the share too much."""


class DayTraffic(Struct, array_like=True):
    """The messages of one day."""

    events: int = 0
    late: int = 0
    rejected: int = 0
    without_query: int = 0
    collapsed: bool = False

    @property
    def share(self) -> float:
        """Of the messages that hold a query."""
        return self.events / max(self.events + self.without_query, 1)

    def has_collapsed_from(self, usual: DayTraffic) -> bool:
        """The share also falls when other messages are added, or when people rest and machines do not."""
        if self.events >= FEWER_EVENTS * usual.events:
            return False
        have_become_empty = self.without_query - usual.without_query >= (usual.events - self.events) / 2
        return self.share < (COLLAPSED_SHARE if have_become_empty else VANISHED_SHARE) * usual.share


class Traffic(Struct):
    """A part of the ledger."""

    events: int = 0
    empty: int = 0
    filtered: int = 0
    late: int = 0
    before_start: int = 0
    rejected: dict[str, int] = {}
    days: dict[int, DayTraffic] = {}
    usual: DayTraffic | None = None
    """The last closed day whose share of queries had not collapsed."""
    usual_where: str | None = None

    def on(self, day: int) -> DayTraffic:
        return self.days.get(day) or DayTraffic()

    def events_on(self, day: int) -> int:
        return self.on(day).events

    def add_events(self, day: int, events: int) -> None:
        if not self.events and NEVER in self.days:
            # What was rejected before the study's first event had no day to count against.
            self._of(day).rejected += self.days.pop(NEVER).rejected
        self.events += events
        self._of(day).events += events

    def add_late(self, day: int, events: int) -> None:
        self.late += events
        self._of(day).late += events

    def add_unused(self, block: Counted) -> None:
        self.empty += block.empty
        self.filtered += block.filtered
        for reason, count in block.rejected.items():
            self.rejected[reason] = self.rejected.get(reason, 0) + count
        for day, count in block.rejected_on.items():
            self._of(day).rejected += count
        for day, count in block.without_query_on.items():
            self._of(day).without_query += count

    def judge_share(self, number: int, where: str | None) -> None:
        """When a day closes. A new --where is meant to change the share, so nothing is usual after it."""
        day, usual = self.days[number], self.usual if where == self.usual_where else None
        if usual and day.has_collapsed_from(usual):
            day.collapsed = True
        elif day.events >= EVENTS_OF_A_USUAL_DAY:
            self.usual, self.usual_where = DayTraffic(day.events, without_query=day.without_query), where

    def most_strays(self, days: range) -> float:
        """A day with this many events or fewer is no real day, beside these."""
        return STRAY_SHARE * max(map(self.events_on, days), default=0)

    def without_leading_strays(self, window: range) -> range:
        """A study's first window begins on its first real day, whatever a few stale events say."""
        strays = self.most_strays(window)
        first = next((day for day in window if self.events_on(day) > strays), window.start)
        if first == window.start or any(day.events > strays for number, day in self.days.items() if number < first):
            return window
        return range(first, window.stop)

    def forget_old_days(self, published: int) -> None:
        self.days = {number: day for number, day in self.days.items() if number > published - DAYS_KEPT}

    def _of(self, day: int) -> DayTraffic:
        return self.days.setdefault(day, DayTraffic())
