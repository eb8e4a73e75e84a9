"""Dates without separators that have as many digits as an epoch, and would be misread as one."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts

SAMPLE_TIMES = 200
TOO_MANY_FOR_CHANCE = 100
"""Epochs in a row can all look like dates, but never for this many different seconds."""

_MONTH_DAY_HOUR = r"(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([01]\d|2[0-3])"
_FORMATS = {
    "%Y%m%d%H": rf"(199|20\d)\d{_MONTH_DAY_HOUR}",
    "%y%m%d%H%M": rf"\d\d{_MONTH_DAY_HOUR}[0-5]\d",
    "%Y%m%d%H%M%S%f": rf"(199|20\d)\d{_MONTH_DAY_HOUR}([0-5]\d){{2}}(\d\d|\d{{5}})",
}
_UNAMBIGUOUS_FUTURE = timedelta(days=366)


def refuse_compact_dates(times: Texts) -> None:
    """2024031300 is 13 March 2024. As an epoch, it would be a day in 2034."""
    rows = np.flatnonzero(times.ends - times.starts >= 10)
    rows = rows[times.data[times.starts[rows] + 4] - np.uint8(ord("0")) < 10]  # ISO 8601 has a dash there
    if not len(rows):
        return
    numbers = {text for text in times.take(rows[:: len(rows) // SAMPLE_TIMES + 1]).strings() if text.isdigit()}
    for time_format, pattern in _FORMATS.items():
        dates = list(filter(re.compile(pattern, re.ASCII).fullmatch, numbers))
        if not dates or len(dates) < 0.9 * len(numbers):
            continue
        is_in_the_future = int(max(dates)[:10]) > (datetime.now(UTC) + _UNAMBIGUOUS_FUTURE).timestamp()
        if is_in_the_future or len(dates) >= TOO_MANY_FOR_CHANCE:
            raise VoxfitError(
                f"the times could be epochs, or dates without separators. Pass --time-format {time_format} for dates, "
                "or --time-format %s for seconds since 1970."
            )
