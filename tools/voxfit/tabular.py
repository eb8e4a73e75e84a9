"""What makes a job's result a table in a notebook, and a data frame."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas
    import polars

ROWS_SHOWN = 100


class Tabular(ABC):
    """A result that has rows."""

    @abstractmethod
    def records(self) -> Sequence[Mapping[str, Any]]:
        """The rows, with the keys that `--json` gives them."""

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.records(), infer_schema_length=None)

    def to_pandas(self) -> "pandas.DataFrame":
        """Needs pandas, which voxfit does not install."""
        import pandas

        return pandas.DataFrame(self.records())

    def _repr_html_(self) -> str:
        import polars

        with polars.Config(tbl_rows=ROWS_SHOWN, tbl_cols=-1, tbl_hide_column_data_types=True):
            return self.to_polars()._repr_html_()
