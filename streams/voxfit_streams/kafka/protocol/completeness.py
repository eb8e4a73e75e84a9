"""Why a careful operator would not ship a vocabulary, or trust a day's rates."""

from voxfit_models.vocabulary.days import day_date
from voxfit_models.vocabulary.findings import short_of_days
from voxfit_streams.kafka.protocol.entries import Step
from voxfit_streams.kafka.protocol.ledger import Ledger
from voxfit_streams.kafka.protocol.traffic import Traffic

MAX_UNUSED_SHARE = 0.01

LOST = "Events were lost: Kafka removed them before they were counted."
LOST_BEFORE_REREAD = "Events were lost: Kafka removed them before they were read a second time."
UNSPELLED = "Some words were lost: their events were removed before the second reading, or now give other words."
LATE_OR_REJECTED = f"Over {MAX_UNUSED_SHARE:.0%} of the events were late or rejected."


def reasons_against_days(ledger: Ledger, days: range) -> list[str]:
    reasons = []
    if any(ledger.days[day].incomplete for day in days if day in ledger.days):
        reasons.append(LOST)
    if has_too_many_unused(ledger.traffic, days):
        reasons.append(LATE_OR_REJECTED)
    if collapsed := [day for day in days if ledger.traffic.on(day).collapsed]:
        reasons.append(f"The share of messages that hold a query collapsed on {day_date(collapsed[0])}.")
    return reasons


def reasons_against_window(ledger: Ledger, last: int) -> list[str]:
    window, wanted = ledger.window(last), ledger.revisions.on(last).window
    reasons = reasons_against_days(ledger, window)
    # The window before it shows what a real day is, should only stray events be left in this one.
    strays = ledger.traffic.most_strays(range(window.start - wanted, window.stop))
    held = sum(ledger.traffic.events_on(day) > strays for day in window)
    if held < wanted:
        reasons.append(short_of_days(held, wanted))
    return reasons


def reasons_against_vocabulary(ledger: Ledger) -> list[str]:
    """Against the newest one."""
    lacks_spellings = ledger.days[ledger.published].done[Step.PUBLISH][0].incomplete
    return reasons_against_window(ledger, ledger.published) + [UNSPELLED] * lacks_spellings


def has_too_many_unused(traffic: Traffic, days: range) -> bool:
    unused = sum(traffic.on(day).late + traffic.on(day).rejected for day in days)
    return unused > MAX_UNUSED_SHARE * (unused + sum(map(traffic.events_on, days)))
