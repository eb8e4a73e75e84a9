"""What one worker brings to a study, and how its options meet the stored ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.days import day_date
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.kafka.protocol.ledger import Ledger
from voxfit_streams.kafka.protocol.settings import CHANGEABLE, CHANGEABLE_UNTIL_FIRST_EVENT, Settings
from voxfit_streams.kafka.protocol.stored_lists import Content, digest
from voxfit_streams.kafka.protocol.topics import Topics


@dataclass(frozen=True)
class LiveStudy:
    """A study that runs on Kafka, as one worker was asked to run it."""

    topics: Topics
    options: Mapping[str, Any]
    """Only the settings that were given, in the form in which they are stored."""
    secret: Secret
    lists: Mapping[str, Content] = field(default_factory=dict)
    """The contents of the files that were given, by option."""

    def __post_init__(self) -> None:
        Settings.of({"topic": "any", **self.options})  # a bad option is refused before Kafka is asked

    def first_settings(self) -> Settings:
        if "topic" not in self.options:
            raise UsageError(f"Give --topic: no worker has run with --app-id {self.topics.app_id} on this cluster.")
        return Settings.of(self.options)

    def changes(self, ledger: Ledger) -> dict[str, Any]:
        """The stored settings that this worker's options differ from. Refuses those that cannot change."""
        stored, app = ledger.revisions.latest.stored(), f"--app-id {self.topics.app_id}"
        wanted = stored | dict(self.options) | {name: digest(some, self.secret) for name, some in self.lists.items()}
        wanted = Settings.of(wanted | {"cookie_field": None} if wanted["no_cookies"] else wanted).stored()
        changes = {name: value for name, value in wanted.items() if value != stored[name]}
        allowed = CHANGEABLE if ledger.traffic.events else CHANGEABLE_UNTIL_FIRST_EVENT
        if conflicts := {name: value for name, value in changes.items() if name not in allowed}:
            raise VoxfitError(
                f"The stored state of {app} has other settings: {_described(conflicts, stored)}. "
                "These cannot change: leave them out, or use a new --app-id."
            )
        if self.secret.fingerprint != ledger.revisions.first["secret"]:
            raise VoxfitError(
                f"The stored state of {app} was made with another secret. "
                "Give every worker the same --secret-file, or start again with a new --app-id."
            )
        return changes


def _described(changes: Mapping[str, Any], stored: Mapping[str, Any]) -> str:
    return "; ".join(
        f"--{name.replace('_', '-')} was {_shown(name, stored[name])}, not {_shown(name, value)}"
        for name, value in changes.items()
    )


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "unset"
    if name == "start":
        return str(day_date(value))
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
