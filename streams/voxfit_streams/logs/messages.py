"""Kafka messages to a batch of events."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs import fields
from voxfit_streams.logs.batch import Batch, Interpreter
from voxfit_streams.logs.formats.json_objects import JsonObjects, paths_in
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import EMPTY, GOOD, MAX_ROW_BYTES, OVERSIZED, UNDECODABLE
from voxfit_streams.logs.scanning import are_utf8


def with_fields_of(sample: Sequence[bytes | None], options: LogOptions) -> LogOptions:
    """The options, with all three fields named as these messages spell them."""
    cookie, time, query = fields.choose_all(paths_in(sample), options)
    return replace(options, cookie_field=cookie, time_field=time, query_field=query)


class MessageParser:
    """Nothing is guessed from the data, so a message means the same in whichever batch it arrives."""

    def __init__(self, options: LogOptions) -> None:
        self._options, self._interpreter = options, Interpreter(options)
        cookie = None if options.no_cookies else options.cookie_field or "cookie"
        paths = [cookie, options.time_field or "timestamp", options.query_field or "query"]
        self._objects = JsonObjects([*paths, *self._interpreter.filtered_fields])

    def parse(self, values: Sequence[bytes | None]) -> Batch:
        messages = [value or b"" for value in values]
        if self._options.encoding != "utf-8":
            messages = [self._recode(message) for message in messages]
        return self.parse_spans(Texts.of_bytes(messages))

    def parse_spans(self, messages: Texts) -> Batch:
        """For UTF-8 messages that already lie in one buffer, which it overwrites."""
        data, starts, ends = messages
        status = np.where(ends - starts > MAX_ROW_BYTES, OVERSIZED, np.where(ends > starts, GOOD, EMPTY))
        status[(status == GOOD) & ~are_utf8(*messages)] = UNDECODABLE
        records = self._objects.scan_spans(data, starts, ends, status.astype(np.uint8))
        return self._interpreter.batch(records, self._options.time_format)

    def _recode(self, message: bytes) -> bytes:
        try:
            return message.decode(self._options.encoding).encode()
        except UnicodeError:
            return b"\xff"
