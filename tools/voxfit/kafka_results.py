"""What `kafka.publish` and `kafka.status` return."""

from typing import Any

import msgspec

from voxfit.tabular import Tabular
from voxfit_streams.kafka.publish import Published
from voxfit_streams.kafka.status import Status


class PublishResult(Published, Tabular):
    """What was sent. As a table it has one row."""

    @property
    def document(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.to_builtins(self)

    def records(self) -> list[dict[str, Any]]:
        return [self.document]


class StatusResult(Status, Tabular):
    """Where the workers stand. As a table it has a row for each partition."""

    @property
    def document(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.to_builtins(self)

    def records(self) -> list[dict[str, Any]]:
        return self.document["partitions"]
