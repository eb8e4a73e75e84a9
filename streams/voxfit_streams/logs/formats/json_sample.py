"""Choosing the fields of a JSON log or topic from a sample of its objects."""

import codecs
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.fields.chooser import FieldChooser
from voxfit_streams.logs.fields.names import Lifetime, candidates, lifetime
from voxfit_streams.logs.fields.offer import Offer, is_measure
from voxfit_streams.logs.fields.selectors import selecting_paths
from voxfit_streams.logs.formats.json_fields import JsonFields
from voxfit_streams.logs.formats.json_objects import MAX_DEPTH
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import GOOD, Records

FEW_OBJECTS, MORE_OBJECTS = 50, 2000
"""Python parses the sample, so it grows only while a field is missing or the cookie would be a session."""
ENOUGH_OBJECTS = 3
"""In fewer, a key that is data recurs as well as the name of a field does."""


def choose_paths(objects: Sequence[bytes], chooser: FieldChooser) -> list[str | None]:
    options = chooser.options
    selecting = selecting_paths(options, chooser.filtered)
    for size in (FEW_OBJECTS, MORE_OBJECTS, len(objects)):
        values, parsed = _values_in(
            objects[:: len(objects) // max(size, 1) | 1]
        )  # odd, for files whose lines alternate
        names = [*values, *selecting]
        has_all = all(candidates(role, names, options) for role in chooser.needed_roles)
        if size >= len(objects) or (has_all and (size > FEW_OBJECTS or not _has_only_sessions(names, options))):
            break
    if not values:
        raise VoxfitError(
            "no JSON events were found. A log has an object a line, or an array of them with nothing around it."
        )

    def holds_text(path: str) -> bool:
        texts = sum(isinstance(value, str) and not is_measure(value) for value in values.get(path, ()))
        return texts >= max(parsed / 2, ENOUGH_OBJECTS)

    def sample(wanted: list[str | None]) -> Records:
        texts = Texts.of_bytes(objects)
        return JsonFields(wanted).scan_spans(*texts, np.full(len(objects), GOOD, np.uint8))

    return chooser.choose(Offer(names, holds_text, sample, is_complete=False))


def _has_only_sessions(names: list[str], options: LogOptions) -> bool:
    if options.no_cookies or options.cookie_field:
        return False
    return all(lifetime(name) == Lifetime.SESSION for name in candidates("cookie", names, options))


def _values_in(samples: Iterable[bytes]) -> tuple[dict[str, list[object]], int]:
    """The plain values at each dotted path, and how many of the samples are objects."""
    values, objects = defaultdict(list), 0
    for sample in samples:
        try:
            value = json.loads(sample.removeprefix(codecs.BOM_UTF8).decode(errors="replace"))
        except ValueError, RecursionError:
            continue
        if isinstance(value, dict):
            objects += 1
            for path, inner in _leaves(value, "", MAX_DEPTH):
                values[path].append(inner)
    return values, objects


def _leaves(value: dict[str, object], prefix: str, depth: int) -> Iterator[tuple[str, object]]:
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _leaves(inner, f"{prefix}{key}.", depth - 1) if depth else ()
        # JSON inside a string is no plain value either: OpenSearch's "query" is the request that it ran.
        elif not isinstance(inner, list) and not (isinstance(inner, str) and inner.startswith('{"')):
            yield prefix + key, inner
