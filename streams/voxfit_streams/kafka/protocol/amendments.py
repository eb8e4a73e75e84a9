"""Late events come after their day's result is out. Its figures stay, but it may no longer be complete."""

from datetime import date

import msgspec

from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.protocol.completeness import LATE_OR_REJECTED, has_too_many_unused
from voxfit_streams.kafka.protocol.entries import NEVER
from voxfit_streams.kafka.protocol.ledger import Ledger
from voxfit_streams.kafka.protocol.log import Log, Place, as_bytes, read
from voxfit_streams.kafka.protocol.outputs import DayResult, Manifest, Scored, read_result, result_record


class Amendments:
    """Writes the results of the newest window again when too many of their events have turned out late."""

    def __init__(self, log: Log, topic: str) -> None:
        self._log, self._topic = log, topic
        self._unused: list[int] = []
        self._spoiled: set[range] = set()

    async def publish_due(self, ledger: Ledger) -> None:
        if ledger.published == NEVER:
            return
        days, traffic = ledger.window(ledger.published), ledger.traffic
        unused = [traffic.on(day).late + traffic.on(day).rejected for day in days]
        if unused == self._unused or not any(unused):
            return
        runs = {run for day in days for run in (range(day, day + 1), ledger.window(day))}
        spoiled = {run for run in runs if has_too_many_unused(traffic, run)}
        if spoiled - self._spoiled:
            amended = [result for result in await self._results(days) if _amend(result, ledger)]
            await self._log.append(self._topic, map(result_record, amended))
        self._unused, self._spoiled = unused, spoiled

    async def _results(self, days: range) -> list[DayResult]:
        newest = {}
        async for chunk in read(self._log, self._topic, Place(0, 0)):
            for value in filter(None, as_bytes(chunk.values)):
                result = read_result(value, self._topic)
                newest[day_number(result.day)] = result
        return [newest[day] for day in days if day in newest]


def _amend(result: DayResult, ledger: Ledger) -> bool:
    """Whether anything changed."""

    def is_spoiled(first: date | None, last: date | None) -> bool:
        if first is None or last is None:
            return False
        return has_too_many_unused(ledger.traffic, range(day_number(first), day_number(last) + 1))

    before, day_is_spoiled = msgspec.json.encode(result), is_spoiled(result.day, result.day)
    parts: list[DayResult | Scored | Manifest] = [result] if day_is_spoiled else []
    parts += [row for row in result.scores if day_is_spoiled or is_spoiled(row.train_start, row.train_end)]
    if is_spoiled(result.vocabulary.train_start, result.vocabulary.train_end):
        parts.append(result.vocabulary)
    for part in parts:
        if LATE_OR_REJECTED not in part.reasons:
            part.complete, part.reasons = False, [*part.reasons, LATE_OR_REJECTED]
    return msgspec.json.encode(result) != before
