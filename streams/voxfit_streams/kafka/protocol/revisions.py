"""A study's settings over time."""

# msgspec copies an empty default for each instance.

from itertools import groupby
from typing import Any

from msgspec import Struct

from voxfit_streams.kafka.protocol.entries import FOREVER, NEVER, Change
from voxfit_streams.kafka.protocol.settings import (
    CHANGEABLE,
    CHANGEABLE_AT_ONCE,
    CHANGEABLE_UNTIL_FIRST_EVENT,
    Settings,
)


class Revisions(Struct):
    """The first settings and each change since. Revision n is the first settings with the first n changes."""

    first: dict[str, Any]
    changes: list[Change] = []

    @property
    def number(self) -> int:
        return len(self.changes)

    @property
    def latest(self) -> Settings:
        return self.on(FOREVER)

    def on(self, day: int, revision: int | None = None) -> Settings:
        options = dict(self.first)
        for change in self.changes[:revision]:
            if change.first_day <= day:
                options |= change.settings
        return Settings.of(options)

    def add(self, settings: dict[str, Any], first_open_day: int, next_day: int) -> None:
        """Both days are NEVER before the study's first event."""
        allowed = CHANGEABLE_UNTIL_FIRST_EVENT if next_day == NEVER else CHANGEABLE
        next_day = max([next_day, *(change.first_day for change in self.changes)])
        for names, day in ((CHANGEABLE_AT_ONCE, first_open_day), (allowed - CHANGEABLE_AT_ONCE, next_day)):
            if changed := {name: value for name, value in settings.items() if name in names}:
                self.changes.append(Change(changed, day))

    def readings_after(self, closed: int) -> list[tuple[range, Settings]]:
        """How messages are read for each run of days. The first run reaches back over the closed days too."""
        firsts = sorted({closed + 1, *(change.first_day for change in self.changes if change.first_day > closed)})
        firsts = [next(same) for _, same in groupby(firsts, lambda day: (self.on(day).log, self.on(day).has_guests))]
        runs = map(range, [NEVER, *firsts[1:]], [*firsts[1:], FOREVER], strict=True)
        return list(zip(runs, map(self.on, firsts), strict=True))

    def window_start(self, last: int) -> int:
        """A window that is made longer grows by a day each day, because the days before it are already deleted."""
        start, length = NEVER, self.first["window"]
        for change in self.changes:
            if change.first_day <= last and "window" in change.settings:
                start, length = max(start, change.first_day - length + 1), change.settings["window"]
        return max(start, last - length + 1)
