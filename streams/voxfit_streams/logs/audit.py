"""Putting together what became of each section, to judge a reading as a whole."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.accounting import RowAccount
from voxfit_streams.logs.batch import Batch, Interpreter
from voxfit_streams.logs.copies import Copies
from voxfit_streams.logs.event_sample import EventSample
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.overlaps import Overlaps
from voxfit_streams.logs.sources import Source, explained


@dataclass(frozen=True)
class Receipt:
    """What became of one section."""

    log: int
    place: int
    """That of its batch."""
    is_skipped: bool = False
    """Whether it stands for a whole log that holds no day that is needed."""
    account: RowAccount = field(default_factory=RowAccount)
    lines_skipped: int = 0
    lines: int = 0
    filled: Set[str] = frozenset()
    """The fields of --where that have a value in it."""
    announced: Set[str] = frozenset()
    start: Batch | None = None
    sample: EventSample | None = None
    """These two serve to compare logs."""


def add_receipt(receipts: list[Receipt], new: Receipt) -> None:
    """Samples are large, so of several receipts in a row for one log, the last holds their sum."""
    if receipts and (last := receipts[-1]).log == new.log and last.sample and new.sample:
        receipts[-1], new = replace(last, sample=None), replace(new, sample=last.sample + new.sample)
    receipts.append(new)


class Audit:
    """Takes the receipts of one reading, in the order of their places."""

    def __init__(self, logs: Mapping[int, Source], interpreter: Interpreter, chooser: FieldChooser) -> None:
        self.account, self.skipped = RowAccount(), 0
        self.copies: set[int] = set()
        """The logs that have the same bytes as an earlier one."""
        self._logs, self._interpreter, self._chooser = logs, interpreter, chooser
        self._starts, self._overlaps, self._empty_fields = Copies(), Overlaps(), set(interpreter.filtered_fields)
        self._next_lines: dict[int, int] = {}

    def admit(self, receipt: Receipt) -> bool:
        """False for the sections of a copy, which must not count."""
        source = self._logs[receipt.log]
        if receipt.start:
            keys = self._interpreter.filtered_keys(source.partition).values()
            with explained(source.name):
                if self._starts.is_copy(source, receipt.start, keys):
                    self.copies.add(receipt.log)
        if receipt.log in self.copies:
            return False
        line = self._next_lines.get(receipt.log, receipt.lines_skipped + 1)
        self._next_lines[receipt.log] = line + receipt.lines
        self.account.add(receipt.account, line)
        self.skipped += receipt.is_skipped
        self._empty_fields -= receipt.filled
        for sentence in receipt.announced:
            self._chooser.announce(sentence)
        if receipt.sample:
            self._overlaps.add(source, receipt.sample)
        return True

    def close(self) -> None:
        """An error, if the reading is not to be trusted."""
        self._overlaps.refuse_any()
        account, most_rejected = self.account, self._interpreter.options.max_rejected
        if account.rejected and account.rejected / account.rows > most_rejected:
            raise VoxfitError(
                f"{account.rejected:,} of {account.rows:,} rows were rejected, more than --max-rejected "
                f"{most_rejected:g} allows. {' '.join(account.rejections())}"
            )
        if account.reasons["bad_count"]:  # one such row may stand for most of the queries
            raise VoxfitError(" ".join(account.rejections()))
        if self._empty_fields and account.rows:
            raise VoxfitError(
                f"--where names {min(self._empty_fields)!r}, which no row has a value for. Check the name."
            )
