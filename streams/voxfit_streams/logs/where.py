"""The --where condition, run by Polars over fields that arrive as text."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.columns import series_of
from voxfit_streams.logs.times import parse_standard

Node = Any
"""A part of Polars' expression tree, in its JSON form."""

_ORDERINGS = ("Lt", "LtEq", "Gt", "GtEq")
_CONNECTIVES = ("And", "Or", "Xor")
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
_LARGEST_EXACT_FLOAT = 2**53
"""Past it, a float cannot tell neighbouring identifiers apart."""


class Where:
    """A field is a number, a time or a truth value where the condition compares it with one, and text otherwise.

    The data has no say in that, so every batch is filtered alike.
    """

    def __init__(self, sql: str) -> None:
        self._readers: dict[str, Callable[[Texts], pl.Series]] = {}
        self._ordered: list[str] = []
        try:
            tree = self._visit(_tree(pl.sql_expr(sql)))
            self._expect_truth(tree)
            self._condition = _expression(tree)
            self._clauses = list(map(_expression, _clauses(tree)))
            self.names = sorted(set(self._condition.meta.root_names()))
            if texts := [name for name in self._ordered if name not in self._readers]:
                raise UsageError(
                    f"--where would order {texts[0]!r} as text. For numbers, write CAST({texts[0]} AS DOUBLE)."
                )
            self._evaluate([Texts.of(["1317686400"])] * len(self.names), 1)  # reads as a number, a time and text
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"--where is not a condition that can be run: {str(error).splitlines()[0]}") from None

    def holds(self, fields: Sequence[Texts], rows: int) -> np.ndarray:
        """For each row, from the values of the fields in `names`."""
        try:
            return self._evaluate(fields, rows)
        except pl.exceptions.PolarsError:
            # Polars would quote the values.
            raise UsageError("--where failed on some values. Write it with simpler functions.") from None

    def rules_out(self, known: Mapping[str, Texts]) -> bool:
        """Whether no row can pass that has these values, one for each of some fields."""
        clauses = [clause for clause in self._clauses if known.keys() >= set(clause.meta.root_names())]
        frame = pl.DataFrame({name: self._readers.get(name, series_of)(value) for name, value in known.items()})
        with suppress(pl.exceptions.PolarsError):  # reading the rows will tell of it
            return not frame.select(pl.all_horizontal(True, *clauses)).item()
        return False

    def _evaluate(self, fields: Sequence[Texts], rows: int) -> np.ndarray:
        named = zip(self.names, fields, strict=True)
        frame = pl.DataFrame({name: self._readers.get(name, series_of)(texts) for name, texts in named})
        return np.broadcast_to(frame.select(pl.lit(True) & self._condition).to_series().fill_null(False), rows)

    def _visit(self, node: Node) -> Node:
        """Note how each field is used. In the tree returned, a dotted path is one name and a time is a number."""
        if isinstance(node, list):
            return [self._visit(inner) for inner in node]
        if not isinstance(node, dict) or "Literal" in node:
            return node
        match node := {key: self._visit(inner) for key, inner in node.items()}:
            case {"Function": {"input": [{"Column": outer}], "function": {"StructExpr": {"FieldByName": inner}}}}:
                return {"Column": f"{outer}.{inner}"}
            case {"Function": {"input": [{"Cast": {"expr": operand}}], "function": {"Boolean": "Not"}}}:
                self._expect_truth(operand)
            case {"Cast": cast}:
                cast["options"] = "NonStrict"  # one value that does not fit must not stop a run
            case {"Function": {"function": {"StringExpr": {"Strptime": [_, options]}}}}:
                options["strict"] = False
            case {"Ternary": {"predicate": operand}}:
                self._expect_truth(operand)
            case {"Function": {"input": [left, right] as operands, "function": {"Sql": operator}}}:
                operands[:] = self._visit_pair(left, operator.get("Binary"), right)  # IN, and arithmetic
            case {"BinaryExpr": {"left": left, "op": operator, "right": right} as sides}:
                sides["left"], sides["right"] = self._visit_pair(left, operator, right)
        return node

    def _visit_pair(self, left: Node, operator: str | None, right: Node) -> tuple[Node, Node]:
        if operator in _CONNECTIVES:
            self._expect_truth(left)
            self._expect_truth(right)
        elif "Column" in left and "Column" in right:
            self._ordered += [left["Column"], right["Column"]] if operator in _ORDERINGS else []
        elif "Column" in left:
            right = self._compare(left["Column"], right)
        elif "Column" in right:
            left = self._compare(right["Column"], left)
        return left, right

    def _expect_truth(self, node: Node) -> None:
        if "Column" in node:
            self._readers[node["Column"]] = _truths

    def _compare(self, name: str, other: Node) -> Node:
        """Read the field as the kind of constant that stands beside it. Returns the node to put in its place."""
        if (expression := _expression(other)).meta.root_names():
            return other
        values = pl.select(expression).to_series()
        if is_list := values.dtype == pl.List:
            values = values[0]
        if values.dtype == pl.Boolean:
            self._readers[name] = _truths
        elif values.dtype.is_integer() and any(abs(value or 0) >= _LARGEST_EXACT_FLOAT for value in values):
            self._readers[name] = _long_integers
        elif values.dtype.is_numeric():
            self._readers.setdefault(name, _numbers)
        elif (micros := _as_times(values)) is not None:
            self._readers[name] = _times
            return _tree(pl.lit(micros.to_list() if is_list else micros[0]))
        return other


def _clauses(node: Node) -> Iterator[Node]:
    """The parts that AND joins."""
    match node:
        case {"BinaryExpr": {"left": left, "op": "And", "right": right}}:
            yield from (*_clauses(left), *_clauses(right))
        case _:
            yield node


def _tree(expression: pl.Expr) -> Node:
    return json.loads(expression.meta.serialize(format="json"))


def _expression(tree: Node) -> pl.Expr:
    return pl.Expr.deserialize(io.StringIO(json.dumps(tree)), format="json")


def _as_times(constants: pl.Series) -> pl.Series | None:
    """Microseconds, if these are times or text that starts with a date."""
    if constants.dtype in (pl.Date, pl.Datetime):
        return constants.dt.epoch("us")
    if constants.dtype != pl.String or not constants.str.contains(r"^\d{4}-\d\d-\d\d").any():
        return None
    written = constants.drop_nulls()
    if (micros := _times(Texts.of(written.to_list()))).has_nulls():
        raise UsageError(f"--where has the time '{written.filter(micros.is_null())[0]}', which is not ISO 8601.")
    return micros


def _times(texts: Texts) -> pl.Series:
    times = parse_standard(texts)
    return pl.Series(times.micros).set(pl.Series(~times.valid), None)


def _numbers(texts: Texts) -> pl.Series:
    return series_of(texts).cast(pl.Float64, strict=False)


def _long_integers(texts: Texts) -> pl.Series:
    return series_of(texts).cast(pl.Int128, strict=False)


def _truths(texts: Texts) -> pl.Series:
    return series_of(texts).str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
