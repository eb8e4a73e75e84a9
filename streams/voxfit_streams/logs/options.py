"""How a log is read. The field descriptions are also the command line's help."""

import zoneinfo
from dataclasses import dataclass

from voxfit_models.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Which fields of a log to read, and how."""

    cookie_field: str | None = None
    """The field that identifies a user or session. A dotted path in JSON."""
    time_field: str | None = None
    """The field with the event's time."""
    query_field: str | None = None
    """The field with the query; in an access log, the URL parameter."""
    columns: str | None = None
    """Names for the columns of a file without a header, such as cookie,timestamp,query."""
    time_format: str | None = None
    """A strptime format, for times that are neither ISO 8601 nor an epoch."""
    timezone: str = "UTC"
    """The zone whose calendar days count, and that of times without an offset."""
    encoding: str = "utf-8"
    """The text encoding, such as cp1252 or utf-16."""
    where: str | None = None
    """Keep only the rows for which this SQL condition holds."""
    no_cookies: bool = False
    """The log has no cookies: drop the cookie rule and the per-cookie figures."""
    distinct: bool = False
    """Count rows with the same cookie, time and query once."""
    max_rejected: float = 0.01
    """The share of rejected rows above which a run over files fails."""

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise UsageError(f"--encoding {self.encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None
        try:
            if self.timezone != "UTC":
                zoneinfo.ZoneInfo("" if self.timezone == "localtime" else self.timezone)  # a file, and not a zone
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise UsageError(f"--timezone {self.timezone} is unknown. Use a name such as Europe/Berlin.") from None
        if not 0 <= self.max_rejected <= 1:
            raise UsageError("--max-rejected is a fraction from 0 to 1: write 5% as 0.05.")
        if self.no_cookies and self.cookie_field:
            raise UsageError("--no-cookies and --cookie-field contradict each other. Drop one.")
