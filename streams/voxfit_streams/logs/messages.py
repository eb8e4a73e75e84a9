"""Kafka messages to a batch of events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.batch import Batch, Interpreter
from voxfit_streams.logs.compact_times import refuse_compact_dates
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.fields.cookie import has_guests, without_guests
from voxfit_streams.logs.formats.json_fields import JsonFields
from voxfit_streams.logs.formats.json_sample import choose_paths
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import (
    COOKIE,
    EMPTY,
    GOOD,
    MALFORMED,
    MAX_ROW_BYTES,
    OVERSIZED,
    TIME,
    UNDECODABLE,
    Records,
    Times,
)
from voxfit_streams.logs.scanning import are_utf8, in_utf8, reject_undecodable

NOT_TEXT = b"\xff"
"""Stands for a message that cannot be decoded, and is rejected as such."""
_MAX_MILLIS = 2**63 // 1000


def with_fields_of(sample: Sequence[bytes | None], options: LogOptions) -> LogOptions:
    """The options, with the fields named as these messages spell them. The choice is that for a file, and is logged."""
    messages = _in_utf8(sample, options.encoding)
    cookie, time, query, count = choose_paths(messages, FieldChooser(options))
    if not options.time_format:
        records = _scan(JsonFields([None, time, None, None]), Texts.of_bytes(messages))
        refuse_compact_dates(records.fields[TIME].take(records.status == GOOD))
    return replace(
        options, cookie_field=cookie, time_field=time, query_field=query, count_field=count or options.count_field
    )


def shows_guests(sample: Sequence[bytes | None], options: LogOptions) -> bool:
    """Whether the cookie 0 stands for all who are not logged in, by the rule for a file."""
    return has_guests(MessageParser(replace(options, where=None)).parse(sample).events.cookies)


class MessageParser:
    """Nothing is guessed from the data, so a message means the same in whichever batch it arrives."""

    def __init__(self, options: LogOptions, has_guests: bool = False) -> None:
        """With `has_guests`, 0 is no cookie."""
        self._options, self._interpreter, self._has_guests = options, Interpreter(options), has_guests
        cookie = None if options.no_cookies else options.cookie_field or "cookie"
        count = options.count_field if options.has_counts else None
        paths = [cookie, options.time_field or "timestamp", options.query_field or "query", count]
        self._scanner = JsonFields([*paths, *self._interpreter.filtered_fields])

    def parse(self, values: Sequence[bytes | None], millis: np.ndarray | None = None) -> Batch:
        return self.parse_spans(Texts.of_bytes(_in_utf8(values, self._options.encoding)), millis)

    def parse_spans(self, messages: Texts, millis: np.ndarray | None = None) -> Batch:
        """For UTF-8 messages that already lie in one buffer, which it overwrites. `millis` replace their times."""
        records = _scan(self._scanner, messages)
        if self._has_guests:
            records.fields[COOKIE] = without_guests(records.fields[COOKIE])
        if millis is not None:
            records.times = Times(millis * 1000, np.ones(len(millis), bool), (millis >= 0) & (millis < _MAX_MILLIS))
        return self._interpreter.batch(records, self._options.time_format)


def _scan(scanner: JsonFields, messages: Texts) -> Records:
    sizes = messages.ends - messages.starts
    status = np.where(sizes > MAX_ROW_BYTES, OVERSIZED, np.where(sizes > 0, GOOD, EMPTY)).astype(np.uint8)
    suspects = ~are_utf8(*messages)
    records = scanner.scan_spans(*messages, status)
    if suspects.any():
        status[suspects & (status == MALFORMED)] = UNDECODABLE  # binary, and not merely bad JSON
        reject_undecodable(records)
    return records


def _in_utf8(values: Sequence[bytes | None], encoding: str) -> list[bytes]:
    def recode(message: bytes) -> bytes:
        try:
            return in_utf8(message, encoding)
        except UnicodeError:
            return NOT_TEXT

    return [value or b"" for value in values] if encoding == "utf-8" else [recode(value or b"") for value in values]
