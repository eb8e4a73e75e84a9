"""Finding the cookie, the time and the query among a log's field names."""

from collections.abc import Sequence

from voxfit_models.errors import VoxfitError
from voxfit_streams.header_line import plain_name
from voxfit_streams.logs.options import LogOptions

ROLES = ("cookie", "time", "query")
_USUAL = {
    "cookie": "cookie cookieid clientid anonid anonymousid sessionid userid visitorid deviceid userpseudoid distinctid",
    "time": "timestamp ts datetime querytime eventtime eventtimestamp eventdate searchtime createdat",
    "query": "query q searchterm searchterms searchquery userquery querytext searchtext",
}
# Inside an object these mean other things: Segment's context.page.search is part of a URL.
_USUAL_AT_THE_TOP = {"cookie": "user uid session sid visitor", "time": "time date day", "query": "search term keyword"}
MAX_NAMES_LISTED = 40


def usual(role: str, names: Sequence[str]) -> list[str]:
    """The names that usually play this role. Among nested ones, the outermost."""
    anywhere = _USUAL[role].split()
    at_the_top = anywhere + _USUAL_AT_THE_TOP[role].split()
    found = [
        name for name in names if plain_name(name) in at_the_top or plain_name(name.rpartition(".")[2]) in anywhere
    ]
    depth = min((name.count(".") for name in found), default=0)
    found = [name for name in found if name.count(".") == depth]
    # Segment gives every event an anonymousId, and adds userId only once someone has logged in.
    return found if sorted(map(plain_name, found)) != ["anonymousid", "userid"] else [min(found, key=plain_name)]


def named(wanted: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name == wanted] or [
        name for name in names if plain_name(name) == plain_name(wanted)
    ]


def candidates(role: str, names: Sequence[str], options: LogOptions) -> list[str]:
    wanted = getattr(options, f"{role}_field")
    return named(wanted, names) if wanted else usual(role, names)


def choose(role: str, names: Sequence[str], options: LogOptions) -> str:
    found, wanted = candidates(role, names, options), getattr(options, f"{role}_field")
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"{' and '.join(map(repr, found))} could each be the {role}"
    else:
        problem = f"there is no field {wanted!r}" if wanted else f"no field looks like the {role}"
    other_way = ", or pass --no-cookies" if role == "cookie" and not found else ""
    raise VoxfitError(f"{problem}. The fields are {listing(names)}. Name one with --{role}-field{other_way}.")


def choose_all(names: Sequence[str], options: LogOptions) -> list[str | None]:
    """The fields at `COOKIE`, `TIME` and `QUERY`."""
    query, time = choose("query", names, options), choose("time", names, options)
    cookie = None if options.no_cookies else choose("cookie", names, options)
    if len({cookie, time, query}) < 3:
        raise VoxfitError("the cookie, the time and the query must be three different fields. Check the options.")
    return [cookie, time, query]


def choose_filtered(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The fields that --where names."""
    for name in wanted:
        if len(named(name, names)) != 1:
            raise VoxfitError(f"--where names {name!r}, but the fields are {listing(names)}.")
    return [named(name, names)[0] for name in wanted]


def listing(names: Sequence[str]) -> str:
    more = ", ..." if len(names) > MAX_NAMES_LISTED else ""
    return (", ".join(repr(name[:80]) for name in names[:MAX_NAMES_LISTED]) or "none") + more
