"""Choosing the fields of each log, by the options or else by their names."""

import logging
from collections.abc import Sequence

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.logs.fields.cookie import Values, longest_lived, outlives
from voxfit_streams.logs.fields.names import Lifetime, candidates, is_count, lifetime, named
from voxfit_streams.logs.fields.offer import Offer
from voxfit_streams.logs.nulls import NO_COOKIE, without
from voxfit_streams.logs.options import NO_COUNT, LogOptions
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, QUERY


class FieldChooser:
    """Serves all the logs of one run, so that they agree on the cookie and each choice is announced once."""

    def __init__(self, options: LogOptions, filtered: Sequence[str] = ()) -> None:
        self.options = options
        self.filtered = filtered
        """The fields that --where names."""
        self._cookie: str | None = None
        self._announced: set[str] = set()

    def choose(self, offer: Offer, query: str | None = None) -> list[str | None]:
        """The names of the fields of `Records`, in their order. A format that knows the query's field gives it."""
        query, time = query or self._only("query", offer), self._only("time", offer)
        cookie = None if self.options.no_cookies else self._choose_cookie(offer, time, query)
        chosen = {"cookie": cookie, "time": time, "query": query, "count": self._choose_count(offer, query)}
        used = [name for name in chosen.values() if name]
        if len(set(used)) < len(used):
            raise VoxfitError(
                "the cookie, the time, the query and any count must be different fields. Check the options."
            )
        filtered = [self._choose_filtered(name, offer) for name in self.filtered]
        self._announce(chosen, offer)
        return [*chosen.values(), *filtered]

    def _only(self, role: str, offer: Offer) -> str:
        found, wanted = candidates(role, offer.names, self.options), getattr(self.options, f"{role}_field")
        if len(found) == 1:
            return found[0]
        if found:
            raise VoxfitError(
                f"several fields could be the {role}: {offer.listing(found)}. Name one with --{role}-field."
            )
        problem = f"there is no field {wanted!r}" if wanted else f"no field looks like the {role}"
        other_way = ", or pass --no-cookies" if role == "cookie" else ""
        raise VoxfitError(f"{problem}. The fields are {offer.listing()}. Name one with --{role}-field{other_way}.")

    def _choose_cookie(self, offer: Offer, time: str, query: str) -> str:
        found = candidates("cookie", offer.names, self.options)
        if self.options.cookie_field or len(found) <= 1:
            self._cookie = self._only("cookie", offer)
            return self._cookie
        earlier = named(self._cookie, found)[:1] if self._cookie else []
        if earlier and lifetime(earlier[0]) == Lifetime.PERSON:
            return earlier[0]
        values = _sample(offer, found, time, query)
        if not earlier:
            safe = longest_lived(values)
        else:  # to change fields between logs would give each person two cookies
            safe = [] if any(outlives(column, values[earlier[0]]) for column in values.values()) else earlier
        if not safe:
            raise VoxfitError(
                f"several fields could be the cookie, and none both lives longest and is in most rows: "
                f"{offer.listing(found)}. Name the one that best stands for a person with --cookie-field."
            )
        if any(column.any() for column in values.values()):
            self._cookie = safe[0]
        return safe[0]

    def _choose_count(self, offer: Offer, query: str) -> str | None:
        if self.options.count_field:
            return None if self.options.count_field == NO_COUNT else self._only("count", offer)
        beside_query = query[: query.rfind(".") + 1]
        has_cookies = not self.options.no_cookies
        for name in offer.names:
            if name != query and is_count(name.removeprefix(beside_query), has_cookies) and not offer.holds_text(name):
                raise VoxfitError(
                    f"the field {offer.shown(name)!r} may say how many queries a row stands for. If so, name it with "
                    f"--count-field. If each row is one query, pass --count-field {NO_COUNT}."
                )
        return None

    def _choose_filtered(self, wanted: str, offer: Offer) -> str:
        found = named(wanted, offer.names)
        if not found and not offer.is_complete:
            return wanted
        if len(found) != 1:
            raise VoxfitError(f"--where names {wanted!r}, but the fields are {offer.listing()}.")
        return found[0]

    def _announce(self, chosen: dict[str, str | None], offer: Offer) -> None:
        parts = ["no cookie"] if self.options.no_cookies else []
        for role, name in chosen.items():
            if name:
                parts.append(f"{role} {name if getattr(self.options, f'{role}_field') else offer.shown(name)!r}")
        if (sentence := f"Fields: {', '.join(parts)}.") not in self._announced:
            self._announced.add(sentence)
            logging.getLogger(__name__).info("%s", sentence)


def _sample(offer: Offer, identifiers: list[str], time: str, query: str) -> Values:
    records, secret = offer.sample([None, time, query, None, *identifiers]), Secret()
    queries = records.fields[QUERY]
    rows = (records.status == GOOD) & (queries.ends > queries.starts)
    columns = (without(NO_COOKIE, texts.take(rows)) for texts in records.fields[FIRST_FILTERED:])
    return dict(zip(identifiers, map(secret.quick_hashes, columns), strict=True))
