"""The message by which a producer tells the workers that a partition has nothing more for a day."""

from datetime import date

import msgspec

MAX_MARKER_BYTES = 40


class _Marker(msgspec.Struct):
    voxfit_close: date


def marker(day: date) -> bytes:
    return msgspec.json.encode(_Marker(day))


def marked_day(message: bytes) -> date | None:
    if b"voxfit_close" not in message:
        return None
    try:
        return msgspec.json.decode(message, type=_Marker).voxfit_close
    except msgspec.DecodeError, UnicodeDecodeError:
        return None
