"""What became of the rows. Rejected ones are reported by line and reason, never by content."""

from dataclasses import dataclass, field

import numpy as np

from voxfit_models.vocabulary.findings import RowCounts
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.records import BLANK, EMPTY, FILTERED, REASONS, UNDECODABLE, Records
from voxfit_streams.logs.scanning import are_ascii

PLACES_KEPT = 5

_ADVICE = {
    "malformed": "malformed (fields missing or extra, a stray quote, or invalid JSON). Check the separator and columns",
    "undecodable": "undecodable, with bytes that are no text in the log's encoding. Mend or remove such rows",
    "oversized": "oversized (over 1 MiB). Check the line ends, or remove them",
    "bad_time": "without a readable time. Unless it is ISO 8601 or an epoch, pass a --time-format that fits it",
    "bad_count": "without a whole number as the count. Write it as 1200 or 1,200, or leave such rows out with --where",
}
_WRONG_ENCODING = "undecodable. Name the file's encoding with --encoding, such as cp1252"


@dataclass
class RowAccount(RowCounts):
    """The counts, kept batch by batch, and where to find the rows that were rejected."""

    beyond_ascii: int = 0
    """Queries that decoded well and are not ASCII, in the sections that have an undecodable row."""
    places: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """The log and line of each reason's first few rows."""

    @classmethod
    def of(cls, batch: Batch, log: str, records: Records) -> RowAccount:
        """Its lines count from 0."""
        cookies = batch.events.cookies
        account = cls(rows=len(batch.status), without_cookie=int(np.count_nonzero(cookies.starts == cookies.ends)))
        if len(batch.events) == len(batch.status):
            return account
        account.rows -= batch.count(BLANK)
        account.empty, account.filtered = batch.count(EMPTY), batch.count(FILTERED)
        account.reasons.update(batch.rejected)
        if batch.count(UNDECODABLE):
            account.beyond_ascii = int(np.count_nonzero(~are_ascii(*batch.events.queries)))
        for status, reason in REASONS.items():
            if account.reasons[reason]:
                lines = records.lines[batch.status == status][:PLACES_KEPT]
                account.places[reason] = [(log, line) for line in lines.tolist()]
        return account

    def add(self, other: RowAccount, first_line: int = 0) -> None:
        for name, count in vars(other).items():
            if isinstance(count, int):
                setattr(self, name, getattr(self, name) + count)
        self.reasons.update(other.reasons)
        for reason, places in other.places.items():
            kept = self.places.setdefault(reason, [])
            kept += [(log, first_line + line) for log, line in places[: PLACES_KEPT - len(kept)]]

    def warnings(self) -> list[str]:
        return [f"rejected: {sentence}" for sentence in self.rejections()]

    def rejections(self) -> list[str]:
        """A sentence for each reason."""
        sentences = []
        for reason, count in self.reasons.most_common():
            places = self.places[reason]
            where = ", ".join(
                str(line) if i and places[i - 1][0] == log else f"{log} line {line}"
                for i, (log, line) in enumerate(places)
            )
            rows = "1 row is" if count == 1 else f"{count:,} rows are"
            is_whole_file = reason == "undecodable" and count > max(1, self.beyond_ascii)
            advice = _WRONG_ENCODING if is_whole_file else _ADVICE[reason]
            sentences.append(f"{where}{', ...' * (count > len(places))}: {rows} {advice}.")
        return sentences
