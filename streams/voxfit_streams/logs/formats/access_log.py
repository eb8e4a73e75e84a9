"""Scanning web servers' common and combined logs, whose lines start like this:

host ident user [time] "method path?parameters protocol" status
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_streams.logs import fields
from voxfit_streams.logs.formats.urls import parameter_value, percent_decode
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import GOOD, MALFORMED, UNDECODABLE, Records
from voxfit_streams.logs.scanning import BACKSLASH, QUOTE, SPACE, find, is_utf8, split_lines, trimmed

LINE_START = re.compile(
    r"""(?P<site>\S+:\d+[ ](?!-[ ]))?     # Apache's vhost_combined starts with the site and its port
        \S+[ ]                            # host
        (\S+[ ]\S+|-[ ][^-].*?)[ ]        # ident and user; only a user's name may hold a space
        \[\d\d/\w{3}/\d{4}(:\d\d){3}[ ][+-]\d{4}\][ ]"
    """,
    re.VERBOSE,
)
NAMES = ("host", "user", "time", "query", "method", "path", "status")

_HOST, _USER, _TIME, _QUERY, _METHOD, _PATH, _STATUS, _ALWAYS_ABSENT = range(len(NAMES) + 1)


class AccessLog:
    """The scanner of an access log. The query is a parameter of the URL that was requested."""

    def __init__(self, has_site: bool, options: LogOptions, filtered: Sequence[str]) -> None:
        if not options.cookie_field and not options.no_cookies:
            raise VoxfitError(
                "an access log has two fields that could be the cookie. Pass --cookie-field user or host, "
                "or --no-cookies."
            )
        self._has_site = has_site
        self._parameter = np.frombuffer(bytearray(f"{options.query_field or 'q'}=".encode()), np.uint8)
        chosen = fields.choose_all(NAMES, replace(options, query_field="query"))
        chosen += fields.choose_filtered(NAMES, filtered)
        self._wanted = [NAMES.index(name) if name else _ALWAYS_ABSENT for name in chosen]

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        return size

    def scan(self, data: np.ndarray, size: int) -> Records:
        starts, ends, status = split_lines(data, size)
        spans = np.zeros((len(NAMES) + 1, 2, len(starts)), np.int64)
        _scan(data, starts, ends, self._has_site, self._parameter, spans, status)
        return Records.of_spans(data, [spans[field] for field in self._wanted], status, np.arange(len(ends)), len(ends))


@kernel
def _scan(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    has_site: bool,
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
        status[row] = _read_request(data, opening_quote + 1, closing_quote, parameter, spans, row)


@inlined
def _read_client(data: np.ndarray, start: int, end: int, spans: np.ndarray, row: int) -> None:
    """host ident user"""
    host, at = _up_to(data, start, end, SPACE)
    _, at = _up_to(data, at, end, SPACE)
    _store(data, spans, _HOST, row, host)
    _store(data, spans, _USER, row, trimmed(data, at, end))


@inlined
def _read_request(data: np.ndarray, start: int, end: int, parameter: np.ndarray, spans: np.ndarray, row: int) -> int:
    """method path?parameters protocol. Returns the row's status."""
    method, at = _up_to(data, start, end, SPACE)
    (url_start, url_end), _ = _up_to(data, at, end, SPACE)
    path, at = _up_to(data, url_start, url_end, ord("?"))
    _store(data, spans, _METHOD, row, method)
    _store(data, spans, _PATH, row, path)
    query_start, query_end = parameter_value(data, at, url_end, parameter)
    query_start, query_end = trimmed(data, query_start, percent_decode(data, query_start, query_end))
    spans[_QUERY, 0, row], spans[_QUERY, 1, row] = query_start, query_end
    return GOOD if is_utf8(data, query_start, query_end) else UNDECODABLE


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
