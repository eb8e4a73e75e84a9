"""What became of the rows. Rejected ones are reported by line and reason, never by content."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.records import BLANK, EMPTY, FILTERED, REASONS

PLACES_KEPT = 5

_ADVICE = {
    "malformed": "malformed (fields missing or extra, a stray quote, or invalid JSON). Check the separator and columns",
    "undecodable": "undecodable. Name the file's encoding with --encoding, such as cp1252",
    "oversized": "oversized (over 1 MiB). Check the line ends, or remove them",
    "bad_time": "without a readable time (ISO 8601, or an epoch of 10, 13, 16 or 19 digits). Pass --time-format",
}


@dataclass
class Ledger:
    rows: int = 0
    empty: int = 0
    filtered: int = 0
    duplicates: int = 0
    reasons: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """The log and line of each reason's first few rows."""

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    def record(self, batch: Batch, log: str, lines: np.ndarray, first_line: int) -> None:
        self.rows += len(batch.status) - batch.count(BLANK)
        if len(batch.events) == len(batch.status):
            return
        self.empty += batch.count(EMPTY)
        self.filtered += batch.count(FILTERED)
        self.reasons.update(batch.rejected)
        for status, reason in REASONS.items():
            if self.reasons[reason]:
                places = self.places.setdefault(reason, [])
                rejected = lines[batch.status == status][: PLACES_KEPT - len(places)]
                places += [(log, first_line + line) for line in rejected.tolist()]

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
            sentences.append(f"{where}{', ...' * (count > len(places))}: {rows} {_ADVICE[reason]}.")
        return sentences
