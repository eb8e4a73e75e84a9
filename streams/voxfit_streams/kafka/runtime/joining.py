"""How a worker's options become the study's: by beginning it, or by changing it."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_date
from voxfit_streams.header_line import plain_name
from voxfit_streams.kafka.protocol.entries import NEVER, Begin, Change
from voxfit_streams.kafka.protocol.formats import LEDGER_FORMAT
from voxfit_streams.kafka.protocol.journal import Journal
from voxfit_streams.kafka.protocol.log import Log
from voxfit_streams.kafka.protocol.settings import FIELDS, Settings
from voxfit_streams.kafka.protocol.stored_lists import StoredLists
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.runtime import preflight
from voxfit_streams.logs.messages import with_fields_of

logger = logging.getLogger(__name__)

ENOUGH_WHILE_RUNNING = 100
"""A topic that fills while the worker runs gets more messages to prove itself than one that is full at the start."""


class Joining:
    """One worker's part in the study's settings."""

    def __init__(self, study: LiveStudy, log: Log, journal: Journal) -> None:
        self._study, self._log, self._journal = study, log, journal
        self._judged_ends: dict[int, int] = {}
        self._judged_rejected = 0
        self._last_occasion: object = None

    async def begin_if_first(self, begin: Begin) -> None:
        if await self._journal.is_empty():
            settings = await self._recognised(self._study.first_settings(), preflight.ENOUGH_TO_JUDGE)
            begin.settings = settings.stored() | {"secret": self._study.secret.fingerprint}
            await self._journal.append(begin)
        await self._journal.sync()

    async def apply_options(self, lists: StoredLists) -> None:
        stored = self._journal.ledger.revisions.latest
        changes = self._study.changes(self._journal.ledger)
        for name in changes.keys() & self._study.lists.keys():
            await lists.store(self._study.lists[name])
        if self._journal.ledger.format < LEDGER_FORMAT:
            await self._journal.append(Change({}))  # older workers stop when they read it
        wanted = Settings.of(stored.stored() | changes)
        if changes.keys() & FIELDS:
            messages = await preflight.sample(self._log, wanted)
            wanted = _as_spelled(wanted, stored, messages)
            if wanted.log.cookie_field != stored.log.cookie_field:
                wanted = preflight.with_guests_judged(wanted, messages)
        await self._change_to(wanted)
        if (settings := self._journal.ledger.revisions.latest).knows_fields:
            log = settings.log
            cookie = f"the cookie from {log.cookie_field!r}" if log.cookie_field else "no cookie"
            cookie += " (where 0 is no cookie)" * settings.has_guests
            message = "The study reads %s, the time from %r and the query from %r."
            logger.info(message, cookie, log.time_field, log.query_field)
        else:
            logger.info("Waiting for the first messages of topic %s, to recognise their fields.", settings.topic)

    async def watch_source(self, ends: dict[int, int]) -> None:
        await self._watch_first_messages(ends)
        await self._watch_for_guests(ends)

    async def _watch_for_guests(self, ends: dict[int, int]) -> None:
        """Whenever the study's messages have doubled, and once a day."""
        ledger = self._journal.ledger
        settings, messages = ledger.revisions.latest, sum(ends.values()) - sum(ledger.first_positions.values())
        occasion = messages.bit_length(), date.today()
        if settings.log.cookie_field and not settings.has_guests and occasion != self._last_occasion:
            self._last_occasion = occasion
            if preflight.with_guests_judged(settings, await preflight.sample(self._log, settings)).has_guests:
                await self._change_to(replace(self._journal.ledger.revisions.latest, has_guests=True))

    async def _watch_first_messages(self, ends: dict[int, int]) -> None:
        """Until the study has an event: recognise its fields, and stop if the options plainly do not fit the topic."""
        ledger = self._journal.ledger
        settings, rejected = ledger.revisions.latest, sum(ledger.traffic.rejected.values())
        if not settings.knows_fields and ends != self._judged_ends:
            self._judged_ends = ends
            await self._change_to(await self._recognised(settings, ENOUGH_WHILE_RUNNING))
        elif not ledger.traffic.events and rejected >= self._judged_rejected + ENOUGH_WHILE_RUNNING:
            self._judged_rejected = rejected
            preflight.require_events(settings, await preflight.sample(self._log, settings), ENOUGH_WHILE_RUNNING)

    async def _recognised(self, settings: Settings, at_least: int) -> Settings:
        messages = await preflight.sample(self._log, settings)
        settings = preflight.with_field_names(settings, messages, at_least)
        preflight.require_events(settings, messages, at_least)
        return preflight.with_guests_judged(settings, messages)

    async def _change_to(self, wanted: Settings) -> None:
        stored = self._journal.ledger.revisions.latest.stored()
        if changes := {name: value for name, value in wanted.stored().items() if value != stored[name]}:
            known = self._journal.ledger.revisions.number
            await self._journal.append(Change(changes))
            for change in self._journal.ledger.revisions.changes[known:]:
                when = "the study's start" if change.first_day <= NEVER + 1 else day_date(change.first_day)
                if options := [f"--{name.replace('_', '-')}" for name in change.settings if name != "has_guests"]:
                    logger.info("The new %s will hold from %s on.", ", ".join(options), when)
                elif change.settings.get("has_guests"):
                    logger.info("The cookie 0 is far commoner than any other, so it is no cookie from %s on.", when)


def _as_spelled(wanted: Settings, stored: Settings, messages: list[bytes]) -> Settings:
    """An option may give userid for the field UserId, so another spelling is not always another field."""
    with suppress(VoxfitError):  # a new name may be given before any message has it
        return replace(wanted, log=with_fields_of(messages, wanted.log))
    pairs = {name: (getattr(wanted.log, name) or "", getattr(stored.log, name) or "") for name in FIELDS}
    same: dict[str, Any] = {
        name: old for name, (new, old) in pairs.items() if old and plain_name(new) == plain_name(old)
    }
    return replace(wanted, log=replace(wanted.log, **same))
