"""Hive's partitions: a folder named key=value gives that field to every row below it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from urllib.parse import unquote

from voxfit_streams.header_line import plain_name

_KEY_AND_VALUE = re.compile(r"(\w[\w.-]*)=(.*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_DAY_KEY = re.compile(r"(event|log|search|query|partition|p)?(date|day|dt|ds)")
"""A key such as export_date need not be the day of the events, so it gives the time only if it is named."""
_DAY = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)|([12]\d{3})(\d\d)(\d\d)")


@dataclass(frozen=True)
class Partition:
    """The keys of one file."""

    values: Mapping[str, str | None] = field(default_factory=dict)

    @classmethod
    def of_folders(cls, names: Iterable[str]) -> Partition:
        pairs = (found for name in names if (found := _KEY_AND_VALUE.fullmatch(name)))
        return cls({pair[1]: None if pair[2] == _NO_VALUE else unquote(pair[2]) for pair in pairs})

    @cached_property
    def day_keys(self) -> list[str]:
        """Those whose names say that they hold the events' day."""
        return [key for key in self.values if _DAY_KEY.fullmatch(plain_name(key))]

    @cached_property
    def day(self) -> date | None:
        """The day that the file is filed under. Its events' own times may say otherwise."""
        return next((time.date() for key in self.day_keys if (time := self.time_in(key))), None)

    def time_in(self, key: str) -> datetime | None:
        """The key's day, with the help of any keys for the year, month and hour."""
        plain = {plain_name(name): value or "" for name, value in self.values.items()}
        written, hour = self.values[key] or "", plain.get("hour") or plain.get("hr") or ""
        if plain_name(key) == "day" and len(written) <= 2:
            written = f"{plain.get('year')}-{plain.get('month')}-{written}"
        if not (found := _DAY.fullmatch(written)):
            return None
        year, month, day = map(int, filter(None, found.groups()))
        try:
            return datetime(year, month, day, int(hour) if re.fullmatch(r"[01]?\d|2[0-3]", hour) else 0)
        except ValueError:
            return None
