"""What became of the rows. Rejected ones are reported by line and reason, never by content."""

from dataclasses import dataclass, field

import numpy as np

from voxfit_models.vocabulary.findings import RowCounts
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.records import BLANK, EMPTY, FILTERED, REASONS, Records

PLACES_KEPT = 5
SUSPICIOUS_LINES = 3

_ADVICE = {
    "malformed": "malformed (fields missing or extra, a stray quote, or invalid JSON). Check the separator and columns",
    "undecodable": "undecodable. Name the file's encoding with --encoding, such as cp1252",
    "oversized": "oversized (over 1 MiB). Check the line ends, or remove them",
    "bad_time": "without a readable time. Unless it is ISO 8601 or an epoch, pass a --time-format that fits it",
}


@dataclass
class RowAccount(RowCounts):
    """The counts, kept batch by batch, and where to find the rows that were rejected."""

    longest_row: tuple[int, str, int] = (1, "", 0)
    """The lines that one CSV row spans at most, with its log and first line."""
    places: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """The log and line of each reason's first few rows."""

    def record(self, batch: Batch, log: str, records: Records, first_line: int) -> None:
        lines, cookies = records.lines, batch.events.cookies
        self.rows += len(batch.status) - batch.count(BLANK)
        self.without_cookie += int(np.count_nonzero(cookies.starts == cookies.ends))
        if records.line_count > len(lines):
            spans = np.diff(lines, append=records.line_count)
            self.longest_row = max(self.longest_row, (int(spans.max()), log, first_line + int(lines[spans.argmax()])))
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

    def warnings(self) -> list[str]:
        span, log, line = self.longest_row
        quotes = f"{log} line {line}: one row spans {span:,} lines. If these are rows of their own, mend its quotes."
        return [f"rejected: {sentence}" for sentence in self.rejections()] + [quotes] * (span >= SUSPICIOUS_LINES)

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
