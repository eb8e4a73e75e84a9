"""What every format hands over: the wanted fields of each row, or the reason why it has none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.vocabulary.events import Texts

MAX_ROW_BYTES = 1 << 20

COOKIE, TIME, QUERY, COUNT, FIRST_FILTERED = range(5)
"""The places of the fields. Those that --where names come last."""

GOOD, BLANK, EMPTY, FILTERED, MALFORMED, UNDECODABLE, OVERSIZED, BAD_TIME, BAD_COUNT = range(9)
"""A row's status. Blank lines and repeated headers are no rows at all. From MALFORMED on, a row is rejected."""

REASONS = {
    MALFORMED: "malformed",
    UNDECODABLE: "undecodable",
    OVERSIZED: "oversized",
    BAD_TIME: "bad_time",
    BAD_COUNT: "bad_count",
}


class Times(NamedTuple):
    """The time of each row, where it is `valid`."""

    micros: np.ndarray
    """Since 1970: in UTC where `zoned`, and otherwise on the wall clock."""
    zoned: np.ndarray
    valid: np.ndarray


@dataclass(repr=False)
class Records:
    """The rows of one section, with their fields still as text."""

    fields: list[Texts]
    """A field that is absent or null has the span (0, 0)."""
    status: np.ndarray
    lines: np.ndarray
    """Each row's line within its block, from 0."""
    line_count: int
    times: Times | None = None
    """Set by formats that store times as such, and not as text."""

    @classmethod
    def of_spans(
        cls, data: np.ndarray, spans: Iterable[np.ndarray], status: np.ndarray, lines: np.ndarray, count: int
    ) -> Records:
        """From a (starts, ends) array for each field, of which the first `len(status)` rows are filled."""
        return cls([Texts(data, *field[:, : len(status)]) for field in spans], status, lines[: len(status)], count)

    def take(self, rows: np.ndarray) -> Records:
        times = Times(*(part[rows] for part in self.times)) if self.times else None
        fields = [field.take(rows) for field in self.fields]
        return Records(fields, self.status[rows], self.lines[rows], self.line_count, times)


class Section(NamedTuple):
    """A part of a log that can be scanned on any thread."""

    scan: Callable[[], Records]
    share: float
    """How much of its log has been read with it, from 0 to 1."""
    lines_skipped: int = 0
    """The title and header before it."""
    is_json: bool = False
