"""ISO 8601 and epoch times, which may be mixed in one log."""

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import eight_bytes, low_bits
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.records import Times

SECOND = 1_000_000
DAY = 86_400 * SECOND

_FAILED = -1
_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_DAYS_BEFORE_MONTH = np.concatenate([[0], _MONTH_DAYS.cumsum()])


def parse_standard(texts: Texts) -> Times:
    times = Times(np.zeros(len(texts.ends), np.int64), *np.zeros((2, len(texts.ends)), np.bool_))
    _parse(*texts, *times)
    return times


@inlined
def _byte(data: np.ndarray, at: int, end: int) -> int:
    return data[np.uint64(at)] if at < end else 0


@inlined
def _number(data: np.ndarray, at: int, end: int, most: int) -> tuple[int, int]:
    """The value of up to `most` digits, and where they end."""
    value = 0
    for _ in range(most):
        digit = _byte(data, at, end) - ord("0")
        if not 0 <= digit <= 9:
            break
        value, at = value * 10 + digit, at + 1
    return value, at


@inlined
def _fraction(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Microseconds after a decimal point or comma, if there is one."""
    if _byte(data, at, end) != ord(".") and _byte(data, at, end) != ord(","):
        return 0, at
    micros, after = _number(data, at + 1, end, 6)
    for _ in range(at + 7 - after):
        micros *= 10
    return micros, _number(data, after, end, 12)[1]


@inlined
def _date(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Days since 1970 of a date that starts with its year, and where it ends."""
    year, at = _number(data, start, end, 4)
    mark = _byte(data, at, end)
    gap = mark == ord("-") or mark == ord("/") or mark == ord(".")
    month, after_month = _number(data, at + gap, end, 2)
    day, after = _number(data, after_month + gap, end, 2)
    # Without separators, only a T tells a date from any other number.
    shaped = (
        _byte(data, after_month, end) == mark if gap else after == start + 8 and _byte(data, after, end) == ord("T")
    )
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not (shaped and at == start + 4 and year and 1 <= month <= 12):
        return 0, _FAILED
    if not 1 <= day <= _MONTH_DAYS[month] + (leap and month == 2):
        return 0, _FAILED
    past = year - 1
    in_year = _DAYS_BEFORE_MONTH[month] + (leap and month > 2) + day
    return past * 365 + past // 4 - past // 100 + past // 400 + in_year - 719_163, after


@inlined
def _clock(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Seconds in h[:mm[:ss]], with or without the colons, and where it ends."""
    hours, at = _number(data, start, end, 2)
    minutes, after_minutes = _number(data, at + (_byte(data, at, end) == ord(":")), end, 2)
    seconds, after = _number(data, after_minutes + (_byte(data, after_minutes, end) == ord(":")), end, 2)
    total = (hours * 60 + minutes) * 60 + min(seconds, 59)  # a leap second stays in its day
    return total, after if at > start and minutes < 60 and seconds <= 60 and total <= 86_400 else _FAILED


@inlined
def _after_date(data: np.ndarray, at: int, end: int) -> tuple[int, bool, bool]:
    """Microseconds to add to the date, whether they lead to UTC, and whether the text was valid."""
    if at == end:
        return 0, False, True
    if _byte(data, at, end) | 0x20 != ord("t") and _byte(data, at, end) != ord(" "):
        return 0, False, False
    seconds, at = _clock(data, at + 1, end)
    if at == _FAILED:
        return 0, False, False
    micros, at = _fraction(data, at, end)
    at += _byte(data, at, end) == ord(" ")
    zone, offset = _byte(data, at, end), 0
    if zone | 0x20 == ord("z"):
        at += 1
    elif zone == ord("+") or zone == ord("-"):
        offset, at = _clock(data, at + 1, end)
        offset = offset if zone == ord("+") else -offset
    else:
        name = eight_bytes(data, at) & low_bits(24)
        at += 3 * (zone != 0 and (name == 0x435455 or name == 0x544D47))  # UTC or GMT
    return (seconds - offset) * SECOND + micros, zone != 0, at == end


@inlined
def _epoch(data: np.ndarray, start: int, end: int) -> tuple[int, bool]:
    micros, at = _number(data, start, end, 16)
    at = _number(data, at, end, 3)[1]
    fraction, after = _fraction(data, at, end)
    digits = at - start
    if digits == 10:
        return micros * SECOND + fraction, after == end
    if digits == 13:
        return micros * 1000 + fraction // 1000, after == end
    return micros, after == end and (digits == 16 or digits == 19)


@inlined
def _same_text(data: np.ndarray, start: int, end: int, other: int, other_end: int) -> bool:
    """Only texts of 8 to 24 bytes are compared."""
    length = end - start
    if length != other_end - other or not 8 <= length <= 24:
        return False
    middle, last = (length - 8) // 2, length - 8
    differences = eight_bytes(data, start) ^ eight_bytes(data, other)
    differences |= eight_bytes(data, start + middle) ^ eight_bytes(data, other + middle)
    return not differences | eight_bytes(data, start + last) ^ eight_bytes(data, other + last)


@kernel
def _parse(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, micros: np.ndarray, zoned: np.ndarray, valid: np.ndarray
) -> None:
    # The ten bytes of the last yyyy-mm-dd, which the next row is likely to share.
    head, tail, days, width = np.uint64(0), np.uint64(0), 0, 0
    for i in range(len(starts)):
        start, end = starts[i], ends[i]
        if i and _same_text(data, start, end, starts[i - 1], ends[i - 1]):  # a busy log has many rows a second
            micros[i], zoned[i], valid[i] = micros[i - 1], zoned[i - 1], valid[i - 1]
            continue
        if width != 10 or end - start < 10 or eight_bytes(data, start) != head or eight_bytes(data, start + 2) != tail:
            days, at = _date(data, start, end)
            head, tail, width = eight_bytes(data, start), eight_bytes(data, start + 2), at - start
            if at == _FAILED:
                micros[i], valid[i] = _epoch(data, start, end)
                zoned[i] = True
                continue
        since_midnight, zoned[i], valid[i] = _after_date(data, start + width, end)
        micros[i] = days * DAY + since_midnight
