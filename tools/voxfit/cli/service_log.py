"""The log of a command that runs unattended: each line has its time, as text or as JSON."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from voxfit.cli.terminal import with_flags
from voxfit_models.errors import UsageError, VoxfitError


class _Lines(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        level, message = record.levelname.lower(), record.getMessage()
        if self._as_json:
            return json.dumps({"time": time, "level": level, "message": message})
        return f"{time} {level}: {message}"


@contextmanager
def service_log(level: str, log_format: str) -> Iterator[None]:
    """The error that ends the command is a line like the others."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(log_format == "json"))
    for logger in map(logging.getLogger, ("voxfit_models", "voxfit_streams")):
        logger.handlers = [handler]
        logger.setLevel(level.upper())
    try:
        yield
    except VoxfitError as error:
        logger.error("%s", with_flags(str(error)))
        raise SystemExit(2 if isinstance(error, UsageError) else 1) from None
