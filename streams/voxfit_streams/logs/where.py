"""The --where condition, run by Polars over fields that arrive as text."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.columns import series_of
from voxfit_streams.logs.times import parse_standard

_COMPARES = r"\s*(?:[-+*/%]|[<>!=]=?|<>|\s(?:not\s+)?(?:between\s|in\s*\()|\sis\s(?:not\s)?)\s*"
_TIME = re.compile(r"(like\s+)?(?:\b(?:date|timestamp)\s+)?'(\d{4}-\d\d-\d\d[^']*)'", re.IGNORECASE)
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)


class Where:
    """A field is a number, a time or a truth value where the condition compares it with one, and text otherwise.

    The data has no say in that, so every batch is filtered alike.
    """

    def __init__(self, sql: str) -> None:
        # A dotted path is one name.
        sql = re.sub(r"""('[^']*'|"[^"]*")|\b[^\W\d]\w*(?:\.\w+)+""", lambda found: found[1] or f'"{found[0]}"', sql)
        outline = re.sub(r"'[^']*'", "''", _TIME.sub(lambda found: found[0] if found[1] else "@", sql))
        try:
            self._condition = pl.sql_expr(_TIME.sub(_in_microseconds, sql))
            self.names = sorted(set(self._condition.meta.root_names()))
            self._readers = [_reader(name, self.names, outline) for name in self.names]
            self._evaluate([Texts.of(["1317686400"])] * len(self.names), 1)
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"--where is not a condition that can be run: {str(error).splitlines()[0]}") from None

    def holds(self, fields: Sequence[Texts], rows: int) -> np.ndarray:
        try:
            return self._evaluate(fields, rows)
        except pl.exceptions.PolarsError:
            # Polars would quote the values.
            raise UsageError("--where failed on some values. Write TRY_CAST in place of CAST.") from None

    def _evaluate(self, fields: Sequence[Texts], rows: int) -> np.ndarray:
        frame = pl.DataFrame({name: read(f) for name, read, f in zip(self.names, self._readers, fields, strict=True)})
        return np.broadcast_to(frame.select(pl.lit(True) & self._condition).to_series().fill_null(False), rows)


def _in_microseconds(literal: re.Match[str]) -> str:
    if literal[1]:
        return literal[0]
    if (micros := _times(Texts.of([literal[2]]))[0]) is None:
        raise UsageError(f"--where has the time '{literal[2]}', which is not ISO 8601.")
    return str(micros)


def _times(texts: Texts) -> pl.Series:
    times = parse_standard(texts)
    return pl.Series(times.micros).set(pl.Series(~times.valid), None)


def _pattern(name: str) -> str:
    return rf'(?<![\w.])"?{re.escape(name)}"?(?![\w.])'


def _reader(name: str, names: Sequence[str], outline: str) -> Callable[[Texts], pl.Series]:
    """In the outline of the condition, text is emptied and a time is @."""
    field = _pattern(name)

    def has(pattern: str) -> bool:
        return bool(re.search(pattern, outline, re.IGNORECASE))

    def beside(literal: str) -> bool:
        return has(rf"{field}{_COMPARES}{literal}|(?<!\w){literal}{_COMPARES}{field}")

    if beside("@"):
        return _times
    if beside(r"-?[\d.]+"):
        # Floats cannot tell long identifiers apart.
        kind = pl.Int128 if beside(r"-?\d{16,}(?!\.)") else pl.Float64
        return lambda texts: series_of(texts).cast(kind, strict=False)
    if beside(r"(?:true|false)\b") or has(rf"(?:^|\b(?:and|or|not)\s)[\s(]*{field}[\s)]*(?:$|and\b|or\b)"):
        return lambda texts: (
            series_of(texts).str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
        )
    if has(rf"{field}\s*[<>]=?\s*(?:{'|'.join(map(_pattern, names))})"):
        raise UsageError(f"--where would order {name!r} as text. For numbers, write TRY_CAST({name} AS DOUBLE).")
    return series_of
