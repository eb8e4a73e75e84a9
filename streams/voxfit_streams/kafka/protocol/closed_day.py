"""A closed day as its steps see it: its settings, and the rows that earlier steps and days have left."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_streams.kafka.protocol.completeness import reasons_against_days, reasons_against_window
from voxfit_streams.kafka.protocol.entries import Done, Step
from voxfit_streams.kafka.protocol.ledger import Day, Ledger
from voxfit_streams.kafka.protocol.rows import PHRASES, WORDS, Table, Tables, Units, row_name
from voxfit_streams.kafka.protocol.spellings import Spellings
from voxfit_streams.kafka.protocol.stored_lists import StoredLists


def first_days_kept(ledger: Ledger) -> dict[Table, int]:
    """What later days still need. Per-cookie tallies, for one, go as soon as their day's result is out."""
    day = ledger.published
    kept: dict[Table, int] = {table: day + 1 for table in Table if table is not Table.LISTS}
    for units in (WORDS, PHRASES):
        kept |= {units.day_counts: ledger.window(day + 1).start, units.spellings: day}
    return kept | {WORDS.passing: day}


class ClosedDay:
    """The ledger moves on while a step waits for Kafka. This stays as it was."""

    def __init__(self, ledger: Ledger, number: int, tables: Tables, lists: StoredLists) -> None:
        self.number, self.tables, self.lists, self.revisions = number, tables, lists, ledger.revisions
        self.settings, self.yesterdays_settings = ledger.revisions.on(number), ledger.revisions.on(number - 1)
        self.shared = self.shards = ledger.shards
        self.days = {earlier: structs.replace(day) for earlier, day in ledger.days.items()}
        self.window, self.training = ledger.window(number), ledger.window(number - 1)
        self.events = {day: ledger.traffic.events_on(day) for day in (*self.training, number)}
        self.against_day = reasons_against_days(ledger, range(number, number + 1))
        self.against_window = reasons_against_window(ledger, number)
        self.against_training = reasons_against_window(ledger, number - 1)

    @property
    def day(self) -> Day:
        return self.days.get(self.number) or Day()

    @property
    def units(self) -> list[Units]:
        return [WORDS, PHRASES] if self.settings.order > 1 else [WORDS]

    def was_counted(self, units: Units, day: int, revision: int | None = None) -> bool:
        return units is WORDS or self.revisions.on(day, revision).order > 1

    def done(self, step: Step, days_ago: int = 0) -> list[Done]:
        return list((self.days.get(self.number - days_ago) or Day()).done.get(step, {}).values())

    @property
    def lowest_shown(self) -> int:
        """Under the lowest threshold too, down to the privacy floor, in case a threshold is lowered tomorrow."""
        return max(self.settings.lowest_kept, self.settings.rules.floor)

    def showable(self, units: Units) -> Vocabulary:
        """What is published as text."""
        return self.passing(units).at(self.lowest_shown)

    def passing(self, units: Units, days_ago: int = 0) -> Vocabulary:
        rows = self.shared_rows(units.passing, self.done(Step.MERGE, days_ago))
        return Vocabulary.merge(map(Vocabulary.from_bytes, rows))

    def yesterdays_vocabulary(self) -> Vocabulary:
        """As it was published, with its base."""
        return self.passing(WORDS, days_ago=1).with_base(self.lists.keys(self.lists.of(self.yesterdays_settings).base))

    def old_spellings(self, units: Units) -> Iterator[bytes]:
        writers = self.done(Step.PUBLISH, days_ago=1) if self.was_counted(units, self.number - 1) else []
        return self.shared_rows(units.spellings, writers)

    def shared_rows(self, table: Table, writers: Iterable[Done]) -> Iterator[bytes]:
        for done in writers:
            yield from self.tables.read(self.shared, table, done.day, done.token)

    async def write_spellings(self, table: Table, done: Done, spellings: Spellings) -> None:
        await self.tables.write([(self.shared, row_name(table, done.day, done.token), spellings.to_bytes())])
