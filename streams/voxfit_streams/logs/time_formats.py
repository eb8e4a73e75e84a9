"""Times in other spellings than ISO 8601, which Polars reads."""

import re
from collections import Counter

import numpy as np
import polars as pl

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_streams.logs.records import Times

SAMPLE_SHAPES = 50

# Parts of a written time, and the strptime codes that read them. Earlier ones are replaced first.
_PARTS = [
    (r"(?:(?<=:\d\d)|(?<=\s)|(?<=\.\d{3}))[+-]\d\d:?\d\d(?=( UTC)?$)", "%z"),
    (r"(?i)\d\d?:\d\d(?=(:\d\d(\.\d+)?)?\s?[ap]m)", "%I:%M"),
    (r"(?<!\d)\d\d?:\d\d", "%H:%M"),
    (r"(?<=%M):\d\d", ":%S"),
    (r"(?<=%S)\.\d+", ".%f"),
    (r"(?i)(?<=%[SMf])(\s?)[ap]m\b", r"\1%p"),
    (r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "%A"),
    (r"(?i)\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", "%B"),
    (r"(?<!\d)\d{4}(?!\d)", "%Y"),
    (r"(?<!\d)\d\d?(?!\d)", "{}"),
]


def parse_with(texts: pl.Series, time_format: str) -> Times:
    zoned = bool(re.search(r"%:?z|%s|Z|UTC|GMT", time_format))
    if "%Z" in time_format and "%z" not in time_format:
        # Polars skips a zone's name, and most names stand for several offsets.
        texts = texts.set(~texts.str.contains(r"\b(UTC|GMT)($|\s)").fill_null(False), None)
    # Where Polars' codes differ from Python's.
    codes = time_format.replace(".%f", "%.f").replace("%f", "%6f").replace("%z", "%#z")
    if "%H" in codes and "%M" not in codes:
        texts, codes = texts + ":00", codes + ":%M"
    try:
        parsed = texts.str.to_datetime(codes, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise UsageError(f"--time-format {time_format} cannot be used. An example: '%d/%m/%Y %H:%M:%S'.") from None
    return times_of(parsed, zoned)


def times_of(moments: pl.Series, zoned: bool) -> Times:
    micros = moments.dt.epoch("us").fill_null(0).to_numpy(writable=True)
    return Times(micros, np.full(len(micros), zoned), moments.is_not_null().to_numpy(writable=True))


def guess_format(texts: pl.Series) -> str | None:
    """The one format that reads these times. Without a four-digit year, no reading is plain."""
    shapes = Counter(_shape(text) for text in texts.head(SAMPLE_SHAPES) if len(text) < 64)
    shape = shapes.most_common(1)[0][0] if shapes else ""
    if shape.count("%Y") != 1 or re.search(r"\d", shape):
        return None
    if "%B" in shape:
        return shape.replace("{}", "%d") if shape.count("{}") == 1 else None
    if shape.count("{}") != 2:
        return None
    day_first, month_first = (shape.replace("{}", a, 1).replace("{}", b) for a, b in (("%d", "%m"), ("%m", "%d")))
    if shape.startswith("%Y"):
        return month_first
    as_day, as_month = parse_with(texts, day_first).valid, parse_with(texts, month_first).valid
    if (as_day & ~as_month).any() == (as_month & ~as_day).any():
        raise VoxfitError(
            f"the dates are ambiguous: day-first or month-first. Pass --time-format '{day_first}' or '{month_first}'."
        )
    return day_first if as_day.sum() > as_month.sum() else month_first


def _shape(text: str) -> str:
    for pattern, code in _PARTS:
        text = re.sub(pattern, code, text)
    # Any other word could be a zone that we would misread, or text that must not reach a message.
    return (
        ""
        if re.search(r"[^\W\d]", re.sub(r"%.|T|Z(\[UTC\])?$|(UTC|GMT)(?=( %Y)?$)|[年月日년월일]", "", text))
        else text
    )
