"""Scanning web servers' common and combined logs: host ident user [time] "GET /path?q=... HTTP/1.1" status ..."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import inlined, kernel
from voxfit_streams.logs import fields
from voxfit_streams.logs.formats.scanning import QUOTE, SPACE, find, hex_digit, is_utf8, split_lines, trimmed
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import GOOD, MALFORMED, UNDECODABLE, Records

# Apache's vhost_combined starts with the site. Only a user's name may hold a space.
LINE = re.compile(r'(?P<site>\S+:\d+ (?!- ))?\S+ (\S+ \S+|- [^-].*?) \[\d\d/\w{3}/\d{4}(:\d\d){3} [+-]\d{4}\] "')
NAMES = ("host", "user", "time", "query", "method", "path", "status")

_HOST, _USER, _TIME, _QUERY, _METHOD, _PATH, _STATUS = range(len(NAMES))


class AccessLog:
    def __init__(self, has_site: bool, options: LogOptions, filtered: Sequence[str]) -> None:
        if not options.cookie_field and not options.no_cookies:
            raise VoxfitError(
                "an access log has two fields that could be the cookie. Pass --cookie-field user or host, "
                "or --no-cookies."
            )
        self._has_site = has_site
        self._parameter = np.frombuffer(bytearray(f"{options.query_field or 'q'}=".encode()), np.uint8)
        chosen = fields.choose_all(NAMES, replace(options, query_field="query"))
        self._wanted = [NAMES.index(name) if name else -1 for name in chosen + fields.choose_filtered(NAMES, filtered)]

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        return size

    def scan(self, data: np.ndarray, size: int) -> Records:
        starts, ends, status = split_lines(data, size)
        spans = np.zeros((len(NAMES) + 1, 2, len(starts)), np.int64)
        _scan(data, starts, ends, self._has_site, self._parameter, spans, status)
        return Records.of_spans(data, [spans[field] for field in self._wanted], status, np.arange(len(ends)), len(ends))


@inlined
def _keep(data: np.ndarray, spans: np.ndarray, field: int, row: int, start: int, end: int) -> None:
    if end - start != 1 or data[start] != ord("-"):
        spans[field, 0, row], spans[field, 1, row] = start, max(start, end)


@inlined
def _value(data: np.ndarray, at: int, end: int, parameter: np.ndarray) -> tuple[int, int]:
    """The span of a parameter's first value in the query string that follows `at`."""
    while at < end:
        start, at = at + 1, find(data, at + 1, end, ord("&"))
        same = 0
        while same < len(parameter) and start + same < at and data[start + same] == parameter[same]:
            same += 1
        if same == len(parameter):
            return start + same, at
    return 0, 0


@inlined
def _percent_decode(data: np.ndarray, at: int, end: int) -> int:
    """Decode in place. Servers write raw bytes outside ASCII as \\xNN."""
    to = at
    while at < end:
        byte, prefix = data[at], 1 if data[at] == ord("%") else 2 * (data[at] == 92 and data[at + 1] == ord("x"))
        code = 16 * hex_digit(data[at + prefix]) + hex_digit(data[at + prefix + 1]) if prefix else -1
        if code >= 0 and at + prefix + 2 <= end:
            data[to], at = code, at + prefix + 2
        else:
            data[to], at = SPACE if byte == ord("+") else byte, at + 1
        to += 1
    return to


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
        end = ends[row]
        host = find(data, starts[row], end, SPACE) + 1 if has_site else starts[row]
        host_end = find(data, host, end, SPACE)
        user = find(data, host_end + 1, end, SPACE) + 1
        time = find(data, user, end, ord("[")) + 1
        request = find(data, time, end, ord("]")) + 3
        request_end = find(data, request, end, QUOTE)
        while request_end < end and data[request_end - 1] == ord("\\"):
            request_end = find(data, request_end + 1, end, QUOTE)
        if request_end == end or data[request - 1] != QUOTE:
            status[row] = MALFORMED
            continue
        path = min(find(data, request, request_end, SPACE) + 1, request_end)
        url_end = find(data, path, request_end, SPACE)
        path_end = find(data, path, url_end, ord("?"))
        _keep(data, spans, _HOST, row, host, host_end)
        _keep(data, spans, _USER, row, user, time - 2)
        _keep(data, spans, _TIME, row, time, request - 3)
        _keep(data, spans, _METHOD, row, request, path - 1)
        _keep(data, spans, _PATH, row, path, path_end)
        _keep(data, spans, _STATUS, row, min(request_end + 2, end), find(data, request_end + 2, end, SPACE))
        query, query_end = _value(data, path_end, url_end, parameter)
        query, query_end = trimmed(data, query, _percent_decode(data, query, query_end))
        if is_utf8(data, query, query_end):
            spans[_QUERY, 0, row], spans[_QUERY, 1, row] = query, query_end
        else:
            status[row] = UNDECODABLE
