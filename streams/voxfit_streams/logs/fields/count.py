"""Noticing a field that says how many queries a row stands for, so that such a row is never taken for one query."""

import re

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.fields.names import describes_the_search, is_count, lifetime, words_in
from voxfit_streams.logs.fields.offer import HIDDEN, SAMPLE_ROWS, Offer
from voxfit_streams.logs.options import NO_COUNT
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD

_WHOLE_NUMBER = re.compile(r"\d+([,' \xa0\u202f]\d{3})*(\.0)?")


def refuse_unnamed_count(offer: Offer, time: str, query: str, has_cookies: bool) -> None:
    beside_query = query[: query.rfind(".") + 1]
    others = [name for name in offer.names if name not in (time, query)]
    named = (name for name in others if is_count(name.removeprefix(beside_query), has_cookies))
    suspects = [name for name in named if not offer.holds_text(name)]
    # A report of a day, a query and one number has its count under any name, in any language.
    if suspects or (not has_cookies and len(others) == 1 and _could_count(others[0], offer)):
        shown = offer.shown(name := (suspects or others)[0])
        field = f"field number {offer.names.index(name) + 1}" if shown == HIDDEN else f"the field {shown!r}"
        raise VoxfitError(
            f"{field} may say how many queries a row stands for. If so, name it with --count-field. "
            f"If each row is one query, pass --count-field {NO_COUNT}."
        )


def _could_count(name: str, offer: Offer) -> bool:
    if describes_the_search(name) or lifetime(name) is not None or words_in(name)[-1] == "id":
        return False
    records = offer.sample([None, None, None, None, name])
    texts = records.fields[FIRST_FILTERED].take(np.flatnonzero(records.status == GOOD)[:SAMPLE_ROWS])
    values = list(filter(None, texts.strings()))
    return bool(values) and all(map(_WHOLE_NUMBER.fullmatch, values))
