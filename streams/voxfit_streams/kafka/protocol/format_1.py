"""Ledger entries that voxfit 0.1.0 wrote, as today's. A block then came from one partition."""

from typing import Any

import msgspec

from voxfit_streams.kafka.protocol.entries import FOREVER, Advance, Begin, Close, Counted, Done, Entry, Span
from voxfit_streams.kafka.protocol.ledger import Blocks, Day, Ledger, Partition
from voxfit_streams.kafka.protocol.revisions import Revisions
from voxfit_streams.kafka.protocol.traffic import DayTraffic, Traffic

Stored = dict[str, Any]


def upgraded(entry: Stored) -> Entry | Ledger:
    """A snapshot gives the ledger that it holds."""
    match entry["type"]:
        case "Counted":
            return _counted(entry)
        case "Snapshot":
            return _ledger(entry["ledger"])
    return _convert(entry, Begin | Close | Done)


def _counted(entry: Stored) -> Counted:
    spans = {day: span[1:4] for day, span in entry["spans"].items()}
    advance = _convert(entry | {"spans": spans, "awaits_events": _awaits_events(entry)}, Advance)
    block = _convert(entry | {"numbers": (advance.start, advance.end), "advances": []}, Counted)
    block.advances = [advance]
    return block


def _ledger(stored: Stored) -> Ledger:
    traffic = _convert(stored | {"days": {}}, Traffic)
    traffic.days = {int(number): DayTraffic(day["events"]) for number, day in stored["days"].items()}
    return Ledger(
        study_id=stored["study"],
        revisions=Revisions(stored["settings"]),
        partitions={
            int(number): _convert(partition | {"awaits_events": _awaits_events(partition)}, Partition)
            for number, partition in stored["partitions"].items()
        },
        days={int(number): _day(day) for number, day in stored["days"].items()},
        source_id=stored.get("source_id"),
        traffic=traffic,
        **{name: stored[name] for name in ("offset", "first_day", "closed", "published")},
    )


def _day(stored: Stored) -> Day:
    day = _convert(stored | {"spans": {}}, Day)
    for partition, spans in stored["spans"].items():
        for token, start, end, events, count in spans:
            day.spans.setdefault(int(partition), []).append(Span(start, end, events))
            blocks = day.blocks.setdefault(token, Blocks(start, end))
            blocks.stop, blocks.count = end, blocks.count + count
    return day


def _awaits_events(stored: Stored) -> bool:
    return bool(stored["lost"]) and stored["lost"][1] == FOREVER


def _convert(stored: Stored, kind: Any) -> Any:
    return msgspec.convert(stored, kind, str_keys=True)
