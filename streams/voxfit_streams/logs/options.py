"""How a log is read. The field descriptions are also the command line's help."""

from dataclasses import dataclass
from datetime import tzinfo

from voxfit_models.errors import UsageError
from voxfit_streams.logs.zones import zone_named

NO_COUNT = "none"
"""As `count_field`, it says that each row is one query, whatever its fields are called."""


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """Which fields of a log to read, and how."""

    cookie_field: str | None = None
    """The field that identifies a user. Default: the one that lives longest. A dotted path in JSON."""
    time_field: str | None = None
    """The field with the event's time."""
    query_field: str | None = None
    """The field with the query; in an access log, the URL parameter."""
    count_field: str | None = None
    """The field that says how many queries a row stands for, or none."""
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
        zone_named(self.timezone)
        if not 0 <= self.max_rejected <= 1:
            raise UsageError("--max-rejected is a fraction from 0 to 1: write 5% as 0.05.")
        if self.no_cookies and self.cookie_field:
            raise UsageError("--no-cookies and --cookie-field contradict each other. Drop one.")
        if self.distinct and self.has_counts:
            raise UsageError("--distinct would drop the counts of --count-field. Drop one.")

    @property
    def has_counts(self) -> bool:
        return self.count_field not in (None, "", NO_COUNT)

    @property
    def zone(self) -> tzinfo:
        return zone_named(self.timezone)
