"""Scanning web servers' common and combined logs, whose lines start like this:

host ident user [time] "method path?parameters protocol" status
"""

import re
from urllib.parse import unquote

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.fields.offer import Offer
from voxfit_streams.logs.formats.urls import parameter_value, percent_decode
from voxfit_streams.logs.records import GOOD, MALFORMED, QUERY, Records
from voxfit_streams.logs.scanning import (
    BACKSLASH,
    QUOTE,
    SPACE,
    are_ascii,
    are_utf8,
    find,
    in_utf8,
    is_utf8,
    reject_undecodable,
    split_lines,
    trimmed,
)

LINE_START = re.compile(
    r"""(?P<site>\S+:\d+[ ](?!-[ ]))?     # Apache's vhost_combined starts with the site and its port
        (\S+,[ ])*\S+[ ]                  # host; behind proxies, a list that starts with the client
        (\S+[ ]\S+|-[ ][^-].*?)[ ]        # ident and user; only a user's name may hold a space
        \[\d\d/\w{3}/\d{4}(:\d\d){3}[ ][+-]\d{4}\][ ]"
    """,
    re.VERBOSE,
)
NAMES = ("host", "user", "forwarded", "time", "method", "path", "status")

_HOST, _USER, _FORWARDED, _TIME, _METHOD, _PATH, _STATUS, _QUERY, _ALWAYS_ABSENT = range(len(NAMES) + 2)
_COMMA, _COLON = b",:"


class AccessLog:
    """The scanner of an access log. The query is a parameter of the URL that was requested."""

    def __init__(self, has_site: bool, encoding: str, chooser: FieldChooser) -> None:
        """`encoding` is that of the lines, and so of the bytes that a URL spells with percent signs."""
        if not chooser.options.cookie_field and not chooser.options.no_cookies:
            raise VoxfitError(
                "an access log has several fields that could be the cookie. Pass --cookie-field user or host, "
                "forwarded behind a proxy, or --no-cookies."
            )
        parameter = chooser.options.query_field or "q"
        self._has_site, self._encoding = has_site, encoding
        self._parameter = np.frombuffer(bytearray(f"{unquote(parameter)}=".encode()), np.uint8)
        places = {None: _ALWAYS_ABSENT, f"?{parameter}": _QUERY, "query": _QUERY}
        chosen = chooser.choose(Offer([*NAMES, "query"], lambda name: True, _never_sampled), query=f"?{parameter}")
        self._wanted = [places[name] if name in places else NAMES.index(name) for name in chosen]

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        return size

    def scan(self, data: np.ndarray, size: int) -> Records:
        lines_are_utf8 = self._encoding == "utf-8" and is_utf8(data, 0, size)
        starts, ends, status = split_lines(data, size)
        spans = np.zeros((_ALWAYS_ABSENT + 1, 2, len(starts)), np.int64)
        _scan(data, starts, ends, self._has_site, _FORWARDED in self._wanted, self._parameter, spans, status)
        fields = [spans[field] for field in self._wanted]
        records = Records.of_spans(data, fields, status, np.arange(len(ends)), len(ends))
        if self._encoding != "utf-8":
            records.fields = [_recoded(texts, self._encoding) for texts in records.fields]
        if not (lines_are_utf8 and are_utf8(*records.fields[QUERY]).all()):
            reject_undecodable(records)
        return records


def _never_sampled(_: list[str | None]) -> Records:
    raise AssertionError("the options name the cookie")


def _recoded(texts: Texts, encoding: str) -> Texts:
    """In UTF-8. A text that is all ASCII stays where it is."""
    rows = np.flatnonzero(~are_ascii(*texts))
    spans = zip(texts.starts[rows].tolist(), texts.ends[rows].tolist(), strict=True)
    added = Texts.of_bytes([in_utf8(texts.data[start:end].tobytes(), encoding) for start, end in spans])
    starts, ends = texts.starts.copy(), texts.ends.copy()
    starts[rows], ends[rows] = added.starts + len(texts.data), added.ends + len(texts.data)
    return Texts(np.concatenate([texts.data, added.data]), starts, ends) if len(rows) else texts


@kernel
def _scan(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    has_site: bool,
    wants_forwarded: bool,
    parameter: np.ndarray,
    spans: np.ndarray,
    status: np.ndarray,
) -> None:
    for row in range(len(starts)):
        if status[row] != GOOD:
            continue
        start, end = starts[row], ends[row]
        if has_site:
            _, start = _up_to(data, start, end, SPACE)
        client, at = _up_to(data, start, end, ord("["))
        time, at = _up_to(data, at, end, ord("]"))
        opening_quote = at + 1  # after a space
        closing_quote = _unescaped_quote(data, opening_quote + 1, end)
        if closing_quote == end or data[opening_quote] != QUOTE:
            status[row] = MALFORMED
            continue
        code, _ = _up_to(data, min(closing_quote + 2, end), end, SPACE)
        _store(data, spans, _TIME, row, time)
        _store(data, spans, _STATUS, row, code)
        _read_client(data, client[0], client[1], spans, row)
        if wants_forwarded:
            _read_forwarded(data, closing_quote + 1, end, spans, row)
        _read_request(data, opening_quote + 1, closing_quote, parameter, spans, row)


@inlined
def _read_client(data: np.ndarray, start: int, end: int, spans: np.ndarray, row: int) -> None:
    """host ident user"""
    (_, host_end), at = _up_to(data, start, end, SPACE)
    _store(data, spans, _HOST, row, _first_address(data, start, host_end))
    while at < end and data[at - 2] == _COMMA:  # the proxies that passed the request on
        _, at = _up_to(data, at, end, SPACE)
    _, at = _up_to(data, at, end, SPACE)
    _store(data, spans, _USER, row, trimmed(data, at, end))


@inlined
def _read_forwarded(data: np.ndarray, at: int, end: int, spans: np.ndarray, row: int) -> None:
    """status size "referrer" "agent" "forwarded", as nginx writes by default."""
    opening = closing = at
    for _ in range(3):
        opening = _unescaped_quote(data, at, end)
        closing = _unescaped_quote(data, opening + 1, end)
        at = closing + 1
    if closing < end:
        _store(data, spans, _FORWARDED, row, _first_address(data, opening + 1, closing))


@inlined
def _first_address(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Of a list with commas, and without the port, which is new for each connection."""
    start += data[start] == QUOTE
    end = find(data, start, end, _COMMA)
    end -= start < end and data[end - 1] == QUOTE
    colon = find(data, start, end, _COLON)
    is_ipv6 = find(data, colon + 1, end, _COLON) < end
    return start, end if is_ipv6 else colon


@inlined
def _read_request(data: np.ndarray, start: int, end: int, parameter: np.ndarray, spans: np.ndarray, row: int) -> None:
    """method path?parameters protocol"""
    method, at = _up_to(data, start, end, SPACE)
    (url_start, url_end), _ = _up_to(data, at, end, SPACE)
    path, at = _up_to(data, url_start, url_end, ord("?"))
    _store(data, spans, _METHOD, row, method)
    _store(data, spans, _PATH, row, path)
    query_start, query_end = parameter_value(data, at, url_end, parameter)
    query_start, query_end = trimmed(data, query_start, percent_decode(data, query_start, query_end))
    spans[_QUERY, 0, row], spans[_QUERY, 1, row] = query_start, query_end


@inlined
def _up_to(data: np.ndarray, start: int, end: int, mark: int) -> tuple[tuple[int, int], int]:
    """The span before the next `mark`, and the place after that mark. Without one, both reach to `end`."""
    found = find(data, start, end, mark)
    return (start, found), min(found + 1, end)


@inlined
def _unescaped_quote(data: np.ndarray, start: int, end: int) -> int:
    """Where the next quote stands that has no backslash before it, or `end`."""
    at = find(data, start, end, QUOTE)
    while at < end and data[at - 1] == BACKSLASH:
        at = find(data, at + 1, end, QUOTE)
    return at


@inlined
def _store(data: np.ndarray, spans: np.ndarray, field: int, row: int, span: tuple[int, int]) -> None:
    """Servers write a dash for a value that they do not have."""
    start, end = span
    is_dash = end - start == 1 and data[start] == ord("-")
    if not is_dash:
        spans[field, 0, row], spans[field, 1, row] = start, end
