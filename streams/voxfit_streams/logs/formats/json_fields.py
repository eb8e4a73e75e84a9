"""The scanner of JSON logs and messages: plain paths, and paths that pick from a list of keys and values."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.fields.selectors import Selector, selector_in
from voxfit_streams.logs.formats.json_objects import JsonObjects
from voxfit_streams.logs.nulls import is_one_of
from voxfit_streams.logs.records import FIRST_FILTERED, GOOD, MALFORMED, Records
from voxfit_streams.logs.scanning import BACKSLASH, QUOTE, is_utf8, reject_undecodable, split_lines


class JsonFields:
    """Reads the values at some paths. A list, an object or a truth value at one of the first `plain` is malformed."""

    def __init__(self, paths: Sequence[str | None], plain: int = FIRST_FILTERED) -> None:
        selectors = {place: selector for place, path in enumerate(paths) if (selector := selector_in(path))}
        self._pickers = {place: _Picker(selector, place < plain) for place, selector in selectors.items()}
        outer = [selectors[place].items if place in selectors else path for place, path in enumerate(paths)]
        self._objects = JsonObjects(outer, [place for place in range(plain) if place not in selectors])

    def whole_rows(self, data: np.ndarray, size: int) -> int:
        return size

    def scan(self, data: np.ndarray, size: int) -> Records:
        all_utf8 = is_utf8(data, 0, size)
        records = self.scan_spans(data, *split_lines(data, size))
        if not all_utf8:
            reject_undecodable(records)
        return records

    def scan_spans(self, data: np.ndarray, starts: np.ndarray, ends: np.ndarray, status: np.ndarray) -> Records:
        """Of the spans whose status is good. It overwrites their escapes, and does not check their encoding."""
        originals = {place: data.copy() for place in self._pickers}
        records = self._objects.scan_spans(data, starts, ends, status)
        for place, picker in self._pickers.items():
            lists = records.fields[place]
            lists_at = np.where((status == GOOD) & (lists.starts == lists.ends), lists.starts, 0)
            records.fields[place] = picker.pick(originals[place], lists_at, ends, status)
        return records


class _Picker:
    """Scans the items of each row's list as rows of their own, and keeps the first that has the wanted key."""

    def __init__(self, selector: Selector, is_plain: bool) -> None:
        self._value = Texts.of([selector.value])
        self._items = JsonFields([selector.rest, selector.key], plain=int(is_plain))

    def pick(self, data: np.ndarray, lists_at: np.ndarray, row_ends: np.ndarray, status: np.ndarray) -> Texts:
        rows, starts, ends = _objects_in_lists(data, lists_at, row_ends)
        items = self._items.scan_spans(data, starts, ends, np.full(len(rows), GOOD, np.uint8))
        values, keys = items.fields
        matching = np.flatnonzero(is_one_of(self._value, keys))
        rows, firsts = np.unique(rows[matching], return_index=True)
        picked, spans = matching[firsts], np.zeros((2, len(status)), np.int64)
        spans[:, rows] = values.starts[picked], values.ends[picked]
        status[rows[items.status[picked] != GOOD]] = MALFORMED
        return Texts(values.data, *spans)


@kernel
def _objects_in_lists(data: np.ndarray, lists_at: np.ndarray, row_ends: np.ndarray) -> np.ndarray:
    """The row, start and end of each object in the lists. These are known to be valid JSON, and 0 means none."""
    found, count = np.empty((3, 1024), np.int64), 0
    for row in range(len(lists_at)):
        if not lists_at[row] or data[lists_at[row]] != ord("["):
            continue
        at, depth, start = lists_at[row] + 1, 1, 0
        while depth and at < row_ends[row]:
            byte = data[np.uint64(at)]
            if byte == QUOTE:
                at += 1
                while at < row_ends[row] and data[np.uint64(at)] != QUOTE:
                    at += 2 if data[np.uint64(at)] == BACKSLASH else 1
            elif byte in (ord("{"), ord("[")):
                start, depth = at if depth == 1 else start, depth + 1
            elif byte in (ord("}"), ord("]")):
                depth -= 1
                if depth == 1 and byte == ord("}"):
                    if count == found.shape[1]:
                        found = np.concatenate((found, found), axis=1)
                    found[0, count], found[1, count], found[2, count] = row, start, at + 1
                    count += 1
            at += 1
    return found[:, :count].copy()
