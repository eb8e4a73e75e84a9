"""The topics that a group of workers keeps for itself."""

import re
from dataclasses import dataclass

from voxfit_models.errors import UsageError, VoxfitError

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
VOCABULARY_DAYS = 35


def check_name(option: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,219}", name):
        raise UsageError(f"{option} must be 1 to 220 letters, digits, dots, dashes or underscores, and no dot first.")


def never_run(app_id: str) -> VoxfitError:
    return VoxfitError(f"No worker has run with --app-id {app_id} on this cluster.")


@dataclass(frozen=True)
class Topics:
    """Their names and settings."""

    app_id: str

    def __post_init__(self) -> None:
        check_name("--app-id", self.app_id)

    @property
    def ledger(self) -> str:
        return f"{self.app_id}-ledger"

    @property
    def changelog(self) -> str:
        return f"{self.app_id}-changelog"

    @property
    def vocabularies(self) -> str:
        return f"{self.app_id}-vocabularies"

    @property
    def results(self) -> str:
        return f"{self.app_id}-results"

    def configs(self) -> dict[str, dict[str, object]]:
        """Everything that matters is asked for, so that no default of the cluster can lose or hoard data."""
        common = {"retention.bytes": -1, "unclean.leader.election.enable": "false"}
        own: dict[str, dict[str, object]] = {
            self.ledger: {"cleanup.policy": "delete", "retention.ms": -1, "segment.ms": DAY_MS},
            self.changelog: {
                "cleanup.policy": "compact",
                "segment.ms": HOUR_MS,
                "min.compaction.lag.ms": 0,
                "max.compaction.lag.ms": 6 * HOUR_MS,
                "delete.retention.ms": HOUR_MS,
            },
            self.vocabularies: {
                "cleanup.policy": "delete",
                "retention.ms": VOCABULARY_DAYS * DAY_MS,
                "segment.ms": DAY_MS,
            },
            self.results: {"cleanup.policy": "compact", "retention.ms": -1},
        }
        return {topic: {**common, **config} for topic, config in own.items()}
