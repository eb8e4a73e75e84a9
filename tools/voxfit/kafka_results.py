"""What `kafka.publish` and `kafka.status` return."""

from typing import Any

import msgspec

from voxfit.tabular import Tabular
from voxfit_streams.kafka.publish import Published
from voxfit_streams.kafka.status import Status


class _Fields(Tabular):
    """A result whose fields are all that it has to say."""

    @property
    def document(self) -> dict[str, Any]:
        """What `--json` prints."""
        return msgspec.to_builtins(self)


class PublishResult(Published, _Fields):
    """What was sent. As a table it has one row."""

    def records(self) -> list[dict[str, Any]]:
        return [self.document]


class StatusResult(Status, _Fields):
    """Where the workers stand. As a table it has a row for each partition."""

    def records(self) -> list[dict[str, Any]]:
        return self.document["partitions"]
