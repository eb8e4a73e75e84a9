"""Choosing the fields of each log, by the options or else by their names."""

import logging
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import date, datetime

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.fields import cookie as cookies
from voxfit_streams.logs.fields.count import refuse_unnamed_count
from voxfit_streams.logs.fields.names import (
    ROLES,
    Lifetime,
    candidates,
    describes_the_search,
    is_network_address,
    lifetime,
    named,
)
from voxfit_streams.logs.fields.offer import Offer
from voxfit_streams.logs.fields.pairing import Pairing
from voxfit_streams.logs.nulls import as_cookies
from voxfit_streams.logs.options import NO_COUNT, LogOptions
from voxfit_streams.logs.partitions import Partition
from voxfit_streams.logs.records import COOKIE, TIME, Records

MOST_FIELDS_SAMPLED = 50
ENOUGH_ROWS = 10_000
"""The first logs of a run, up to about so many rows, decide for all."""

ROWS_JUDGED_LATER = 2000
"""Of each section. So few cost no time."""
GUESTS = "The cookie 0 is far commoner than any other, so it counts as no cookie."

_PLACES = (*ROLES, "count")


@dataclass
class _Memory:
    """What the logs of one run share."""

    cookie: str | None = None
    has_guests: bool = False
    not_people: frozenset[str] = frozenset()
    """The fields that were seen to behave as no person's does. Any other is judged in every log."""
    rows_judged: int = 0
    is_settled: bool = False
    announced: set[str] = field(default_factory=set)


class FieldChooser:
    """Serves all the logs of one run, so that they agree on the cookie and each choice is announced once.

    A partition's key is used if an option names it, and gives the time to a log that has none of its own.
    """

    def __init__(self, options: LogOptions, filtered: Sequence[str] = (), partition: Partition | None = None) -> None:
        self.options = options
        self.filtered = filtered
        """The fields that --where names."""
        self.chosen: list[str | None] = []
        self._constants: dict[int, str | None] = {}
        """After the choice, the values of the fields that keys give, by their places."""
        self._has_guests = self._judges_guests = False
        self._partition, self._memory = partition or Partition(), _Memory()
        self._keys = {role: key for role in _PLACES if (key := self._key_named(getattr(options, f"{role}_field")))}

    def within(self, partition: Partition) -> FieldChooser:
        """The chooser for one log of the run."""
        chooser = FieldChooser(self.options, self.filtered, partition)
        chooser._memory = replace(self._memory) if self._memory.is_settled else self._memory
        return chooser

    def settle(self) -> None:
        """From now on no log has a say in the choices for another."""
        self._memory.is_settled = True

    @property
    def is_settled(self) -> bool:
        return self._memory.is_settled

    @property
    def has_judged(self) -> bool:
        return self.options.no_cookies or self._memory.rows_judged >= (1 if self.is_settled else ENOUGH_ROWS)

    @property
    def announced(self) -> frozenset[str]:
        return frozenset(self._memory.announced)

    def announce(self, sentence: str) -> None:
        if sentence not in self._memory.announced:
            self._memory.announced.add(sentence)
            logging.getLogger(__name__).info("%s", sentence)

    @property
    def has_chosen(self) -> bool:
        """Whether the cookie is settled, so that it does not matter which logs are opened next."""
        return bool(self.options.no_cookies or self.options.cookie_field or self._memory.cookie)

    @property
    def needed_roles(self) -> list[str]:
        """Those for which the log must have a field of its own."""
        spared = {"cookie": self.options.no_cookies, "time": self._partition.day_keys and not self.options.time_field}
        return [role for role in ROLES if role not in self._keys and not spared.get(role)]

    def is_outside(self, days: Set[date]) -> bool:
        """Whether a key is known to give the time, and on none of these days."""
        time = self._time_from_key()
        return time is not None and time.date() not in days

    def may_be_outside(self, days: Set[date]) -> bool:
        return self.is_outside(days) or (self._partition.day is not None and self._partition.day not in days)

    def choose(self, offer: Offer, query: str | None = None) -> list[str | None]:
        """The names of the fields of `Records`, in their order. A format that knows the query's field gives it.

        A field that a key gives has no name here, and gets its value in `complete`.
        """
        is_parameter = query is not None
        query, time = query or self._only("query", offer), self._choose_time(offer)
        cookie = None if self.options.no_cookies else self._choose_cookie(offer, query)
        chosen = {"cookie": cookie, "time": time, "query": query, "count": self._choose_count(offer, time, query)}
        used = [name for name in chosen.values() if name]
        if len(set(used)) < len(used):
            raise VoxfitError(
                "the cookie, the time, the query and any count must be different fields. Check the options."
            )
        if cookie and "cookie" not in self._keys and not is_parameter:
            self._judge_cookie(offer, cookie, time, query)
        keys = [*map(self._keys.get, chosen), *map(self._key_named, self.filtered)]
        filtered = [self._key_named(name) or self._choose_filtered(name, offer) for name in self.filtered]
        self._constants = {place: self._partition.values[key] for place, key in enumerate(keys) if key}
        if day := self._time_from_key():
            self._constants[TIME] = day.isoformat()
        self._describe(chosen, offer, is_parameter)
        self.chosen = [None if key else name for name, key in zip([*chosen.values(), *filtered], keys, strict=True)]
        return self.chosen

    def complete(self, records: Records) -> Records:
        """Fill in the fields that keys give, and take the cookie from the visitors who are not logged in."""
        for place, value in self._constants.items():
            records.fields[place] = Texts.of([(value or "").strip()]).take(np.zeros(len(records.status), np.intp))
        if self._has_guests or (self._judges_guests and self._shows_guests(records)):
            records.fields[COOKIE] = cookies.without_guests(records.fields[COOKIE])
        return records

    def _shows_guests(self, records: Records) -> bool:
        """For guests who appear only after the first rows."""
        if shows := cookies.has_guests(as_cookies(records.fields[COOKIE].take(slice(ROWS_JUDGED_LATER)))):
            self.announce(GUESTS)
        return shows

    def _key_named(self, wanted: str | None) -> str | None:
        return next(iter(named(wanted, list(self._partition.values))), None) if wanted else None

    def _time_from_key(self) -> datetime | None:
        is_plain = "time" in self._keys and not self.options.time_format
        return self._partition.time_in(self._keys["time"]) if is_plain else None

    def _choose_time(self, offer: Offer) -> str:
        keys = self._partition.day_keys
        if keys and not self.options.time_field and not candidates("time", offer.names, self.options):
            if len(keys) > 1:
                raise VoxfitError(f"several keys could be the time: {', '.join(keys)}. Name one with --time-field.")
            self._keys["time"] = keys[0]
        return self._only("time", offer)

    def _only(self, role: str, offer: Offer) -> str:
        if role in self._keys:
            return self._keys[role]
        found, wanted = candidates(role, offer.names, self.options), getattr(self.options, f"{role}_field")
        if len(found) == 1:
            return found[0]
        if found:
            raise VoxfitError(
                f"several fields could be the {role}: {offer.listing(found)}. Name one with --{role}-field."
            )
        problem = f"there is no field {wanted!r}" if wanted else f"no field looks like the {role}"
        other_way = ", or pass --no-cookies" if role == "cookie" else ""
        raise VoxfitError(f"{problem}. The fields are {self._listing(offer)}. Name one with --{role}-field{other_way}.")

    def _choose_cookie(self, offer: Offer, query: str) -> str:
        found = candidates("cookie", offer.names, self.options)
        if self.options.cookie_field or len(found) <= 1:
            self._memory.cookie = self._only("cookie", offer)
            return self._memory.cookie
        earlier = named(self._memory.cookie, found)[:1] if self._memory.cookie else []
        if earlier and lifetime(earlier[0]) == Lifetime.PERSON:
            return earlier[0]
        values = cookies.sampled(offer, found, self._own(query))
        if not earlier:
            safe = cookies.longest_lived(values)
        else:  # to change fields between logs would give each person two cookies
            safe = [] if any(cookies.outlives(column, values[earlier[0]]) for column in values.values()) else earlier
        if not safe:
            raise VoxfitError(
                f"several fields could be the cookie, and none both lives longest and is in most rows: "
                f"{offer.listing(found)}. Name the one that best stands for a person with --cookie-field."
            )
        if any(column.any() for column in values.values()):
            self._memory.cookie = safe[0]
        return safe[0]

    def _judge_cookie(self, offer: Offer, cookie: str, time: str, query: str) -> None:
        kind = None if self.options.cookie_field else lifetime(cookie)
        if kind in (Lifetime.SESSION, Lifetime.DEVICE):
            self._refuse_beside_a_person(offer, cookie, kind, time, query)
        if not self.has_judged:
            [values] = cookies.first_values(offer, [cookie], self._own(query))
            self._memory.rows_judged += len(values.starts)
            self._memory.has_guests |= cookies.has_guests(values)
        self._has_guests, self._judges_guests = self._memory.has_guests, True

    def _refuse_beside_a_person(self, offer: Offer, cookie: str, kind: Lifetime, time: str, query: str) -> None:
        """A person's field may have a name that we do not know. Without it, one person would pass for many."""
        others = [name for name in offer.names if name not in (time, query) and lifetime(name) is None]
        if kind == Lifetime.DEVICE:
            others = [name for name in others if not is_network_address(name)]
        others = [name for name in others if not describes_the_search(name)][:MOST_FIELDS_SAMPLED]
        others = [name for name in others if name not in self._memory.not_people]
        values = cookies.sampled(offer, [cookie, *others], self._own(query)) if others else {}
        pairings = {name: Pairing.of(values[name], values[cookie]) for name in others}
        self._memory.not_people |= {name for name in others if pairings[name].is_no_person(kind)}
        suspects = [name for name in others if pairings[name].could_be_a_person(kind)]
        if kind == Lifetime.SESSION:
            suspects += [key for key in self._partition.values if lifetime(key)]
        if suspects:
            raise VoxfitError(
                f"the cookie would be a {kind.name.lower()}, but another field may stand for a person: "
                f"{offer.listing(suspects)}. Name the one that does with --cookie-field, "
                f"or name {offer.shown(cookie)!r} if none does."
            )

    def _own(self, name: str) -> str | None:
        """None if a key gives it."""
        return None if name in self._keys.values() else name

    def _choose_count(self, offer: Offer, time: str, query: str) -> str | None:
        if self.options.count_field:
            return None if self.options.count_field == NO_COUNT else self._only("count", offer)
        refuse_unnamed_count(offer, time, query, has_cookies=not self.options.no_cookies)
        return None

    def _choose_filtered(self, wanted: str, offer: Offer) -> str:
        found = named(wanted, offer.names)
        if not found and not offer.is_complete:
            return wanted
        if len(found) != 1:
            raise VoxfitError(f"--where names {wanted!r}, but the fields are {self._listing(offer)}.")
        return found[0]

    def _listing(self, offer: Offer) -> str:
        keys = ", ".join(map(repr, self._partition.values))
        return offer.listing() + (f", and the partition's keys {keys}" if keys else "")

    def _describe(self, chosen: dict[str, str | None], offer: Offer, is_parameter: bool) -> None:
        parts = ["no cookie"] if self.options.no_cookies else []
        for role, name in chosen.items():
            if role in self._keys:
                parts.append(f"{role} {name!r} (the partition's key)")
            elif role == "query" and is_parameter:
                parts.append(f"query {name!r}")
            elif name:
                parts.append(f"{role} {name if getattr(self.options, f'{role}_field') else offer.shown(name)!r}")
        self.announce(f"Fields: {', '.join(parts)}.")
        if self._has_guests:
            self.announce(GUESTS)
