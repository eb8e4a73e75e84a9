"""What the name of a field says about it. Names are compared in their plain form, and a dot leads into an object."""

import re
from collections.abc import Sequence
from enum import IntEnum

from voxfit_streams.header_line import plain_name
from voxfit_streams.logs.options import LogOptions

ROLES = ("cookie", "time", "query")


class Lifetime(IntEnum):
    """What an identifier stands for, from the shortest-lived."""

    SESSION = 0
    DEVICE = 1
    PERSON = 2


_PERSON = "user|customer|member|shopper|subscriber"
_ID = "(id|uuid|guid|uid|key|hash|idhash|token)"
_IDENTIFIERS = {
    Lifetime.PERSON: rf"(hashed)?({_PERSON}|person|profile|account|login|cust)({_ID}|no|number)|username",
    Lifetime.DEVICE: rf"(hashed)?(cookie|client|device|(full)?visitor|browser|install(ation)?){_ID}"
    r"|cookie|anon(ymous)?(user)?id|userpseudoid|domainuserid|distinctid",
    Lifetime.SESSION: rf"(user|ga|domain|search|j)?(session|visit){_ID}",
}
_USUAL = {
    "time": "timestamp|ts|datetime|querytime|eventtime|eventtimestamp|eventdate|searchtime|createdat",
    "query": "query|q|searchterms?|searchquery|userquery|querytext|searchtext",
}
# Inside an object these mean other things: Segment's context.page.search is part of a URL.
_IDENTIFIERS_AT_THE_TOP = {
    Lifetime.PERSON: f"{_PERSON}|uid",
    Lifetime.DEVICE: "visitor",
    Lifetime.SESSION: "session|sid",
}
_USUAL_AT_THE_TOP = {"time": "time|date|day", "query": "search|term|keyword"}

_COUNTS = (
    r"count(star|all|1|of.+)?|cnt|freq(uency)?|occurrences?|searchvolume|searchfrequency|timessearched"
    r"|(event|search|searches|query|queries|record|row)(count|cnt)"
    r"|(total|sumof|count|n|nb|no|noof|num|numof|numberof)?(unique)?(searches|queries|events)"
)
# In a log of single searches these describe the results or the user. Only a report has them and no cookie.
_COUNTS_OF_A_REPORT = (
    r"n|num|total(count)?|times|weight|volume|hits|impressions|(total|active)?users|sessions|visits|(page)?views"
)


def candidates(role: str, names: Sequence[str], options: LogOptions) -> list[str]:
    """The names that the role's option matches or, without one, those that usually play the role."""
    if wanted := getattr(options, f"{role}_field"):
        return named(wanted, names)
    if role == "cookie":
        lifetimes = {name: found for name in names if (found := lifetime(name)) is not None}
        sessions = [name for name in lifetimes if lifetimes[name] == Lifetime.SESSION]
        return _outermost([name for name in lifetimes if name not in sessions]) + _outermost(sessions)
    return _outermost([name for name in names if _matches(name, _USUAL[role], _USUAL_AT_THE_TOP[role])])


def named(wanted: str, names: Sequence[str]) -> list[str]:
    """The exact name, or else those that differ from it only in case, spaces and punctuation."""
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if plain_name(name) == plain_name(wanted)]


def lifetime(name: str) -> Lifetime | None:
    """None, unless the name is that of an identifier."""
    return next((kind for kind in Lifetime if _matches(name, _IDENTIFIERS[kind], _IDENTIFIERS_AT_THE_TOP[kind])), None)


def is_count(name: str, has_cookies: bool) -> bool:
    """Whether the name suggests that a row stands for many queries. A count of results does not."""
    plain = plain_name(name)
    return bool(re.fullmatch(_COUNTS, plain) or (not has_cookies and re.fullmatch(_COUNTS_OF_A_REPORT, plain)))


def _matches(name: str, anywhere: str, at_the_top: str) -> bool:
    """By the whole name, by its last part, or by its last two, as in context.device.id."""
    parts = [plain_name(part) for part in name.split(".")]
    endings = ("".join(parts), parts[-1], "".join(parts[-2:]))
    return bool(re.fullmatch(at_the_top, endings[0])) or any(re.fullmatch(anywhere, ending) for ending in endings)


def _outermost(names: list[str]) -> list[str]:
    depths = {name: name.lower().removesuffix(".id").count(".") for name in names}  # user.id is as good as user_id
    return [name for name in names if depths[name] == min(depths.values())]
