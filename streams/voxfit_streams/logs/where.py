"""The --where condition, run by Polars over fields that arrive as text."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.columns import series_of

_QUOTED = r"""'[^']*'|"[^"]*\""""
_COMPARES = r"\s*(?:[-+*/%]|[<>!=]=?|<>|\s(?:not\s+)?(?:between\s|in\s*\()|\sis\s(?:not\s)?)\s*"


class Where:
    """A field is a number or a truth value where the condition compares it with one, and text otherwise.

    The data has no say in that, so every batch is filtered alike.
    """

    def __init__(self, sql: str) -> None:
        # A dotted path is one name.
        sql = re.sub(rf"({_QUOTED})|\b[^\W\d]\w*(?:\.\w+)+", lambda found: found[1] or f'"{found[0]}"', sql)
        try:
            self._condition = pl.sql_expr(sql)
            self.names = sorted(set(self._condition.meta.root_names()))
            self._typed = [_typed(name, re.sub(r"'[^']*'", "''", sql)) for name in self.names]
            self._evaluate([pl.Series(["0"]) for _ in self.names], 1)
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"--where is not a condition that can be run: {str(error).splitlines()[0]}") from None

    def holds(self, fields: Sequence[Texts], rows: int) -> np.ndarray:
        try:
            return self._evaluate([series_of(field) for field in fields], rows)
        except pl.exceptions.PolarsError:
            # Polars would quote the values.
            raise UsageError("--where failed on some values. Write TRY_CAST in place of CAST.") from None

    def _evaluate(self, columns: Sequence[pl.Series], rows: int) -> np.ndarray:
        frame = pl.DataFrame(dict(zip(self.names, columns, strict=True))).with_columns(self._typed)
        return np.broadcast_to(frame.select(pl.lit(True) & self._condition).to_series().fill_null(False), rows)


def _typed(name: str, sql: str) -> pl.Expr:
    field, column = rf'(?<![\w.])"?{re.escape(name)}"?(?![\w.])', pl.col(name)

    def beside(literal: str) -> bool:
        return bool(re.search(rf"{field}{_COMPARES}{literal}|(?<!\w){literal}{_COMPARES}{field}", sql, re.I))

    if beside(r"-?[\d.]+"):
        return column.cast(pl.Float64, strict=False)
    if beside(r"(?:true|false)\b") or re.search(
        rf"(?:^|\b(?:and|or|not)\s)[\s(]*{field}[\s)]*(?:$|and\b|or\b)", sql, re.I
    ):
        truth = {"true": True, "1": True, "false": False, "0": False}
        return column.str.to_lowercase().replace_strict(truth, default=None, return_dtype=pl.Boolean)
    return column
