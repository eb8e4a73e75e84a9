"""A study's settings, which all its workers share for good, and what one worker brings to it."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any

import msgspec

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.days import day_date, day_number
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.kafka.protocol.clock import Clock
from voxfit_streams.kafka.protocol.topics import Topics, check_name
from voxfit_streams.logs.messages import MessageParser
from voxfit_streams.logs.options import LogOptions

MAX_WINDOW = 366
MAX_SHARDS = 1024


@dataclass(frozen=True)
class Settings:
    """What all workers of a study must agree on."""

    topic: str
    rules: Rules = field(default_factory=Rules)
    log: LogOptions = field(default_factory=LogOptions)
    window: int = 7
    start: date | None = None
    shards: int = 8

    def __post_init__(self) -> None:
        check_name("--topic", self.topic)
        if not 1 <= self.window <= MAX_WINDOW:
            raise UsageError(f"--window must be from 1 to {MAX_WINDOW} days.")
        if self.log.no_cookies:
            object.__setattr__(self, "rules", replace(self.rules, min_cookies=1))
        if not 1 <= self.shards <= MAX_SHARDS:
            raise UsageError(f"--shards must be from 1 to {MAX_SHARDS}.")

    @property
    def has_cookies(self) -> bool:
        return not self.log.no_cookies


@dataclass(frozen=True)
class LiveStudy:
    """A study that runs on Kafka, as one worker sees it."""

    topics: Topics
    settings: Settings
    secret: Secret
    clock: Clock
    check_list: Vocabulary | None = None

    @cached_property
    def parser(self) -> MessageParser:
        return MessageParser(self.settings.log)

    def stored_settings(self) -> dict[str, Any]:
        """All that changes what a stored count means, by the name of its option."""
        stored = msgspec.json.decode(msgspec.json.encode(self.settings))
        stored |= stored.pop("rules") | stored.pop("log")
        del stored["max_rejected"], stored["columns"], stored["distinct"]
        return stored | {
            "start": self.settings.start and day_number(self.settings.start),
            "secret": self.secret.fingerprint,
        }

    def reading(self, log: LogOptions) -> "LiveStudy":
        return replace(self, settings=replace(self.settings, log=log))

    def with_fields(self, found: dict[str, Any]) -> "LiveStudy":
        """Fill in the names of fields that no option gives."""
        log, names = self.settings.log, ["time_field", "query_field"] + ["cookie_field"] * self.settings.has_cookies
        return self.reading(replace(log, **{name: getattr(log, name) or found[name] for name in names}))

    def joining(self, stored: dict[str, Any]) -> "LiveStudy":
        """This study with the field names that its first worker found, if all else agrees."""
        study = self.with_fields(stored)
        study._require_agreement({"language": "en"} | stored)  # version 0.1.0 had no other
        return study

    def _require_agreement(self, stored: dict[str, Any]) -> None:
        ours, app = self.stored_settings(), f"--app-id {self.topics.app_id}"
        if conflicts := [name for name in ours if name != "secret" and ours[name] != stored.get(name)]:
            told = "; ".join(
                f"--{name.replace('_', '-')} was {_shown(name, stored.get(name))}, not {_shown(name, ours[name])}"
                for name in conflicts
            )
            raise VoxfitError(f"The stored state of {app} has other settings: {told}. Use those, or a new --app-id.")
        if ours["secret"] != stored["secret"]:
            raise VoxfitError(
                f"The stored state of {app} was made with another secret. "
                "Give every worker the same --secret-file, or start again with a new --app-id."
            )


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "unset"
    if name == "start":
        return str(day_date(value))
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
