"""What the name of a field says about it. Names are compared in their plain form, and a dot leads into an object."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from voxfit_streams.header_line import plain_name
from voxfit_streams.logs.options import LogOptions

ROLES = ("cookie", "time", "query")
NAMES_CACHED = 4096
"""A folder of a thousand logs has the same few names in each."""


class Lifetime(IntEnum):
    """What an identifier stands for, from the shortest-lived."""

    SESSION = 0
    DEVICE = 1
    PERSON = 2


_PERSON = "user|customer|member|shopper|subscriber"
_OTHER_PERSON = (
    "person|profile|account|login|usr|cust|buyer|loyalty|household|contact|player|student|employee|patient|patron"
)
_DEVICE = "cookie|client|device|visitor|browser|install|installation|machine|advertising"
_WHOSE = "(hashed|app|web|ga|crm|external|internal|unique|global|full|auth|authenticated|current|loggedin|remote|wp)?"
_ID = "(id|uuid|guid|uid|key|hash|idhash|token|pk|ref)"
_IDENTIFIERS = {
    Lifetime.PERSON: rf"{_WHOSE}(({_PERSON}|{_OTHER_PERSON})({_ID}|no|number)"
    rf"|id({_PERSON}|{_OTHER_PERSON})|({_PERSON})?email(hash|address)?|username|userlogin)"
    r"|(auth|authenticated|current|loggedin|remote)user",
    Lifetime.DEVICE: rf"{_WHOSE}({_DEVICE}){_ID}|id({_DEVICE})|cookie"
    r"|anon(ymous)?(user)?id|userpseudoid|domainuserid|distinctid",
    Lifetime.SESSION: rf"({_WHOSE}|user|domain|search|j)(session|visit){_ID}",
}
_ABOUT_THE_SEARCHER = f"{_PERSON}|{_DEVICE}|account|session|context|properties|traits|attributes|event|data|meta(data)?"
"""An identifier in such an object is as good as one at the top. One in `seller` is not."""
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
    r"|(event|search|searches|query|queries|record|row)(count|cnt|freq|frequency)"
    r"|(total|sumof|count|n|nb|no|noof|num|numof|numberof)?(unique)?(searches|queries|events)|.*searches|anzahl"
)
# In a log of single searches these describe the results or the user. Only a report has them and no cookie.
_COUNTS_OF_A_REPORT = (
    r"n|num|total(count)?|times|weight|volume|uses|popularity|impressions"
    r"|(total|active|unique|nb|num)?(hits|users|sessions|visits|visitors|(page)?views)(count)?"
)

_DESCRIBES = """
    agent useragent ua browser os platform device model screen version country city region state zip geo lat lon
    latitude longitude lang language locale currency timezone tz site store shop domain page url path link referrer
    referer source medium channel campaign utm variant experiment category department brand product item sku type
    kind title sort filter filters query term result results rank position score price status code ms latency
    duration took elapsed seconds size length year month week day weekday hour minute date time timestamp ts at index
    unnamed row offset"""
_DESCRIBING_WORDS = frozenset(_DESCRIBES.split())


def describes_the_search(name: str) -> bool:
    """Whether the name says that the field is neither the searcher nor a number of queries."""
    words = words_in(name)
    if len(words) > 1 and words[-1] in ("id", "name", "number", "count"):  # as in product_id and result_count
        words.pop()
    return not words or words[-1] in _DESCRIBING_WORDS


def is_query(name: str) -> bool:
    return _matches(name, _USUAL["query"], _USUAL_AT_THE_TOP["query"])


def is_network_address(name: str) -> bool:
    """Many people can share one, so it stands for a person no better than a device does."""
    return bool({"ip", "ipv4", "ipv6", "host", "addr", "forwarded", "clientip", "ipaddress"} & set(words_in(name)))


def words_in(name: str) -> list[str]:
    """Of snake_case, camelCase or spaced words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name).lower()
    return [word for word in re.split(r"[ _.()*$@#-]+", spaced) if word]


def candidates(role: str, names: Sequence[str], options: LogOptions) -> list[str]:
    """The names that the role's option matches or, without one, those that usually play the role."""
    if wanted := getattr(options, f"{role}_field"):
        return named(wanted, names)
    if role == "cookie":
        lifetimes = {name: found for name in names if (found := lifetime(name)) is not None}
        sessions = [name for name in lifetimes if lifetimes[name] == Lifetime.SESSION]
        lasting = [name for name in lifetimes if lifetimes[name] != Lifetime.SESSION]
        return _outermost(lasting, _ABOUT_THE_SEARCHER) + _outermost(sessions, _ABOUT_THE_SEARCHER)
    return _outermost([name for name in names if _matches(name, _USUAL[role], _USUAL_AT_THE_TOP[role])])


def named(wanted: str, names: Sequence[str]) -> list[str]:
    """The exact name, or else those that differ from it only in case, spaces and punctuation."""
    exact = [name for name in names if name == wanted]
    return exact or [name for name in names if plain_name(name) == plain_name(wanted)]


@lru_cache(maxsize=NAMES_CACHED)
def lifetime(name: str) -> Lifetime | None:
    """None, unless the name is that of an identifier."""
    return next((kind for kind in Lifetime if _matches(name, _IDENTIFIERS[kind], _IDENTIFIERS_AT_THE_TOP[kind])), None)


@lru_cache(maxsize=NAMES_CACHED)
def is_count(name: str, has_cookies: bool) -> bool:
    """Whether the name suggests that a row stands for many queries. A count of results does not."""
    plain = plain_name(name)
    return bool(re.fullmatch(_COUNTS, plain) or (not has_cookies and re.fullmatch(_COUNTS_OF_A_REPORT, plain)))


@lru_cache(maxsize=NAMES_CACHED)
def _matches(name: str, anywhere: str, at_the_top: str) -> bool:
    """By the whole name, by its last part, or by its last two, as in context.device.id."""
    parts = [plain_name(part) for part in name.split(".")]
    endings = ("".join(parts), parts[-1], "".join(parts[-2:]))
    return bool(re.fullmatch(at_the_top, endings[0])) or any(re.fullmatch(anywhere, ending) for ending in endings)


def _outermost(names: list[str], passed_over: str = "") -> list[str]:
    """Objects whose names match `passed_over` add nothing to a field's depth."""
    if len(names) < 2:
        return names
    depths = {
        name: sum(not re.fullmatch(passed_over, plain_name(part)) for part in name.split(".")[:-1]) for name in names
    }
    least = min(depths.values())
    return [name for name in names if depths[name] == least]
