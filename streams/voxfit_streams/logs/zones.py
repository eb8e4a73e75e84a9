"""Time zones. Their rules come from the tzdata package alone, so every machine and every runner has the same days."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from voxfit_models.errors import UsageError

_FIXED_OFFSET = re.compile(r"(?:UTC)?([+-])([01]?\d)(?::?([0-5]\d))?")


@cache
def zone_named(name: str) -> tzinfo:
    """A zone such as Europe/Berlin, or a fixed offset such as +05:30."""
    if name == "UTC":
        return UTC
    if fixed := _FIXED_OFFSET.fullmatch(name):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    if name not in files("tzdata").joinpath("zones").read_text("ascii").split():
        raise UsageError(
            f"--timezone {name} is unknown. Use a name such as Europe/Berlin, or an offset such as +05:30."
        )
    with files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as rules:  # ZoneInfo(name) prefers the system's
        return ZoneInfo.from_file(rules, name)
