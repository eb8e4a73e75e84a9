"""The fields that a log offers, and which of their names a message may show.

What we take for a name can be data: the first row of a file without a header, the heading of a pivot table, or a JSON
key that is a query or a cookie. So a name is shown only where there is a reason to trust it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from voxfit_streams.logs.fields.names import is_query, words_in
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, Records

MAX_NAMES_LISTED = 40
MAX_NAME_CHARACTERS = 40
SAMPLE_ROWS = 20
"""Enough to tell a column of text from one of numbers."""
HIDDEN = "*"

_FOR_TIMES = """
    at created date datetime datum day dt fecha heure hora hour on stamp time timestamp ts when zeit zeitpunkt"""
_FOR_OTHER_FIELDS = """
    account action active agent anon anonymous app attributes body browser by campaign category city click clicks
    client cnt code col column context cookie count country cust customer data detail details device distinct domain
    event events field fields freq frequency full ga geo guid hash hashed hits host id impressions index info input
    install installation int ip item items key keyword keywords kind label lang language locale location log login
    member message meta metadata method name no num number occurrences of os page params path payload person phrase
    platform position profile properties props pseudo queries query rank raw received record referrer region request
    response result results row score search searched searches sent server session sessions shopper sid site source
    status string subscriber term terms text times title token total traits type uid unique url user username users
    uuid value version views visit visitor visits volume weight what who word words"""
_TIME_WORDS = frozenset(_FOR_TIMES.split())
_SCHEMA_WORDS = _TIME_WORDS.union(_FOR_OTHER_FIELDS.split())
"""The words of which fields' names are usually made. They give nobody away, so a name of these may always be shown."""
_PLACEHOLDER = re.compile(r"[a-z]?|(_c|col|column|field)[ _]?\d\d?", re.IGNORECASE)
_NAME_SHAPE = re.compile(r"[^\W\d](\w|[ ()$-](?=\S))*\)?")
_ROW_VALUE = re.compile(r"\d{4}|\d[:/]\d|\w@\w")
_WHOLE_DAY = re.compile(r"(?!\d{9})[^:]*([ T]00?:00(:00)?(\.0+)?(?![:.\d]).*)?")
_WHOLE_HOUR = re.compile(r"[^:]*:00(:00)?(\.0+)?(?![:.\d]).*")
_MEASURE = re.compile(
    r"[\W_]*([\d.,' \xa0\u202f/–-]+[km]?[\W_]*)?|null|nan|n/?a|\\N|yes|no|true|false|[xyn]|low|medium|high",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Offer:
    """The fields of one log, as its format found them."""

    names: Sequence[str]
    holds_text: Callable[[str], bool]
    """Whether the rows usually hold text or a time under this name. Under a name that is data, they hold measures."""
    sample: Callable[[list[str | None]], Records]
    """Reads these fields from the log's first rows."""
    is_complete: bool = True
    """JSON objects differ in their fields, so one that --where names may first appear after the sample."""

    def shown(self, name: str) -> str:
        """The name, with a star for each part that could be data."""
        *outer, last = name.split(".")
        parts = [part if _is_made_of(part, _SCHEMA_WORDS) else HIDDEN for part in (*outer, last)]
        looks_like_a_name = len(last) <= MAX_NAME_CHARACTERS and _NAME_SHAPE.fullmatch(last)
        if parts[-1] == HIDDEN and looks_like_a_name and self._has_real_names and self.holds_text(name):
            parts[-1] = last
        return ".".join(parts)

    def listing(self, names: Sequence[str] | None = None) -> str:
        """Of the given names, or of all."""
        names = self.names if names is None else names
        shown = [name for name in names if self.shown(name) == name]
        listed = ", ".join(map(repr, shown[:MAX_NAMES_LISTED])) + (", ..." if len(shown) > MAX_NAMES_LISTED else "")
        if hidden := len(names) - len(shown):
            return f"{listed}{' and ' if listed else ''}{hidden:,} not shown, whose names could be queries or cookies"
        return listed or "none"

    @cached_property
    def _has_real_names(self) -> bool:
        """A log names its time, and has no row's values for names. It is no pivot table either."""
        last_parts = {name: name.rpartition(".")[2] for name in self.names}
        times = [name for name, last in last_parts.items() if _is_name_of_time(last)]
        if not times or any(map(_ROW_VALUE.search, self.names)):
            return False
        return any(map(is_query, self.names)) or not all(map(self._holds_periods, times))

    def _holds_periods(self, time: str) -> bool:
        """A pivot table has one row for each day or hour, whatever its cells hold."""
        records = self.sample([None, None, None, None, time])
        values = records.fields[FIRST_FILTERED].take((records.status == GOOD).nonzero()[0][:SAMPLE_ROWS]).strings()
        are_hours = len(values) > 1 and all(map(_WHOLE_HOUR.fullmatch, values))
        return len(set(values)) == len(values) and (are_hours or all(map(_WHOLE_DAY.fullmatch, values)))


def is_measure(value: str) -> bool:
    """Whether it could be a cell of a pivot table: a number, a bound such as <1, a mark, or no value at all."""
    return len(value) <= MAX_NAME_CHARACTERS and bool(_MEASURE.fullmatch(value))


def _is_name_of_time(name: str) -> bool:
    return _is_made_of(name, _SCHEMA_WORDS) and bool(_TIME_WORDS & set(words_in(name)))


def _is_made_of(name: str, known: frozenset[str]) -> bool:
    words = words_in(name)
    return bool(_PLACEHOLDER.fullmatch(name)) or (0 < len(words) <= 4 and known.issuperset(words))
