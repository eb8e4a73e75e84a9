"""Noticing that two logs hold the same events, as day.csv and day.csv.gz do, so that none is counted twice."""

import hashlib
import logging
from collections.abc import Iterable
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.batch import Batch
from voxfit_streams.logs.compression import decompressed
from voxfit_streams.logs.sources import Source
from voxfit_streams.logs.stores.address import Location

EVENTS_COMPARED = 20
"""Two logs that start with this many equal events do not do so by chance."""


class Copies:
    """Remembers how each log starts."""

    def __init__(self) -> None:
        self._starts: dict[object, Source] = {}

    def is_copy(self, source: Source, start: Batch, keys: Iterable[str]) -> bool:
        """Whether an earlier log has the same bytes. One that only starts with the same events is an error.

        Logs are not compared if they differ in `keys`, the values of the partition that --where looks at.
        """
        if not len(start.events):
            return False
        cookies, queries = start.events.cookies.strings(), start.events.queries.strings()
        # A few rows without cookies can be equal by chance, so such logs must also share their name.
        is_telling = any(cookies) or len(queries) == EVENTS_COMPARED
        name = None if is_telling else Path(source.name).with_name(Path(source.name).name.partition(".")[0] or "_")
        earlier = self._starts.setdefault((name, *keys, *cookies, *queries, start.micros.tobytes()), source)
        if earlier is source or (source.table and source.table == earlier.table):
            return False
        if not (source.is_file and earlier.is_file and _digest(source.content) == _digest(earlier.content)):
            raise VoxfitError(
                f"it starts with the same events as {earlier.name}, which would count twice. "
                "Leave one of them out, or pass --distinct."
            )
        logging.getLogger(__name__).info("%s is a copy of %s, and does not count.", source.name, earlier.name)
        return True


def _digest(path: Location) -> bytes:
    with path.open("rb") as raw:
        return hashlib.file_digest(decompressed(raw), "sha256").digest()
