"""What all workers of a study agree on. The ledger stores it as one flat mapping, by the names of the options."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime, tzinfo
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR, Rules
from voxfit_streams.kafka.protocol.topics import check_name
from voxfit_streams.logs.messages import MessageParser
from voxfit_streams.logs.options import LogOptions

MAX_WINDOW = 366
MAX_SHARDS = 1024
MAX_ORDER = 5

RECORD_TIME = "@record"
"""As the time field, it names the record's own timestamp."""
FIELDS = ("cookie_field", "time_field", "query_field", "count_field")
READING = frozenset({*FIELDS, "time_format", "encoding", "where", "no_cookies", "has_guests", "schema_registry"})
"""These decide which messages are events, and whose."""
LISTS = ("base", "block", "check", "rewrite")
CHANGEABLE_AT_ONCE = frozenset({"block", "check", "grace", "idle", "max_rejected", "schema_registry"})
CHANGEABLE = READING - {"no_cookies"} | CHANGEABLE_AT_ONCE | {*LISTS, "thresholds", "target", "window", "order"}
"""The others would change what the stored counts mean."""
CHANGEABLE_UNTIL_FIRST_EVENT = CHANGEABLE | {"no_cookies", "min_cookies"}

_RULES = tuple(field.name for field in fields(Rules))
_LOG_OPTIONS = (*FIELDS, "time_format", "timezone", "encoding", "where", "no_cookies", "max_rejected")


@dataclass(frozen=True)
class Clock:
    """Where days end, and how many seconds to wait for late events and for silent partitions."""

    zone: tzinfo
    grace: float
    idle: float

    def day(self, seconds: float) -> int:
        return day_number(datetime.fromtimestamp(seconds, self.zone).date())

    def last_closed(self, seconds: float) -> int:
        """The last day whose end lies at least the grace period before this time."""
        return self.day(seconds - self.grace) - 1


@dataclass(frozen=True)
class Settings:
    """The settings of one day."""

    rules: Rules
    log: LogOptions
    topic: str
    window: int = 7
    start: int | None = None
    shards: int = 8
    grace: float = 3600
    idle: float = 60
    schema_registry: str | None = None
    order: int = 1
    has_guests: bool = False
    """The cookie 0 is no cookie. This is no option: the workers set it when a sample of the topic shows it."""
    # The digests of lists.
    base: str | None = None
    block: str | None = None
    check: str | None = None
    rewrite: str | None = None

    def __post_init__(self) -> None:
        check_name("--topic", self.topic)
        if not 1 <= self.window <= MAX_WINDOW:
            raise UsageError(f"--window must be from 1 to {MAX_WINDOW} days.")
        if not 1 <= self.shards <= MAX_SHARDS:
            raise UsageError(f"--shards must be from 1 to {MAX_SHARDS}.")
        if not 1 <= self.order <= MAX_ORDER:
            raise UsageError(f"--order must be from 1 to {MAX_ORDER}.")
        if self.log.no_cookies:
            object.__setattr__(self, "rules", self.rules.without_cookies())

    @staticmethod
    def of(options: Mapping[str, Any]) -> Settings:
        """An option that is absent has its default."""
        return _settings_of(msgspec.json.encode(dict(options)))

    def stored(self) -> dict[str, Any]:
        options = {name: getattr(self.rules, name) for name in _RULES}
        options |= {name: getattr(self.log, name) for name in _LOG_OPTIONS}
        options |= {name: getattr(self, name) for name in _own_options()}
        return msgspec.json.decode(msgspec.json.encode(options))

    @property
    def has_cookies(self) -> bool:
        return not self.log.no_cookies

    @property
    def knows_fields(self) -> bool:
        """False while a new study waits for messages in which to recognise them."""
        return bool(self.log.time_field and self.log.query_field and (self.log.cookie_field or self.log.no_cookies))

    @property
    def lowest_kept(self) -> int:
        """Words are kept down to the privacy floor, so that a threshold can later be lowered that far."""
        return min(self.rules.thresholds[-1], PRIVACY_FLOOR)

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.log.zone, self.grace, self.idle)

    @cached_property
    def parser(self) -> MessageParser:
        return MessageParser(self.log, self.has_guests)

    @cached_property
    def time_parser(self) -> MessageParser:
        """Reads the time of any message, by taking the time for its query."""
        bare = replace(self.log, where=None, count_field=None, cookie_field=None, no_cookies=True)
        return MessageParser(replace(bare, query_field=self.log.time_field))


def _own_options() -> list[str]:
    return [field.name for field in fields(Settings) if field.name not in ("rules", "log")]


@lru_cache(maxsize=64)
def _settings_of(encoded: bytes) -> Settings:
    """Workers ask for a day's settings all the time, and its parsers are slow to make."""
    options = msgspec.json.decode(encoded)
    rules, log, own = (
        {name: options[name] for name in names if name in options} for names in (_RULES, _LOG_OPTIONS, _own_options())
    )
    return Settings(Rules(**rules), LogOptions(**log), **own)
