"""Paths that pick from a list of keys and values, such as event_params[key=search_term].value.string_value."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from voxfit_streams.logs.options import LogOptions

_SELECTOR = re.compile(r"([^\[]+)\[([^=\]]+)=([^\]]*)\]\.(.+)")


class Selector(NamedTuple):
    """In the list at `items`, the first item whose `key` is `value`; and in that item, the path `rest`."""

    items: str
    key: str
    value: str
    rest: str


def selector_in(path: str | None) -> Selector | None:
    if not (found := _SELECTOR.fullmatch(path or "")):
        return None
    return Selector(found[1], found[2].strip(), found[3].strip().strip("'\""), found[4])


def selecting_paths(options: LogOptions, filtered: Sequence[str]) -> list[str]:
    """Those of the paths in the options that have a selector."""
    paths = (options.cookie_field, options.time_field, options.query_field, options.count_field, *filtered)
    return [path for path in dict.fromkeys(paths) if path and selector_in(path)]
