"""Reading a file of an object store as a stream."""

import io
import os
from typing import Any

from voxfit_streams.logs.stores.bucket import Bucket

FIRST_FETCH_BYTES, LARGEST_FETCH_BYTES = 1 << 16, 8 << 20
"""Fetches grow while a file is read in order, so that a look at its start costs little."""


class Download(io.RawIOBase):
    """One version of a file, fetched range by range, so that a failure costs one range and a pause costs nothing."""

    def __init__(self, bucket: Bucket, entry: dict[str, Any]) -> None:
        self._bucket, self._entry = bucket, entry
        self._position, self._fetched, self._next_bytes = 0, io.BytesIO(), FIRST_FETCH_BYTES

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (
            offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._entry["size"]}[whence]
        )
        self._fetched, self._next_bytes = io.BytesIO(), FIRST_FETCH_BYTES
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = self._fetched.readinto(buffer)
        if not size and self._position < self._entry["size"]:
            wanted = min(max(self._next_bytes, len(buffer)), LARGEST_FETCH_BYTES)
            options = {"range": (self._position, min(self._position + wanted, self._entry["size"]))}
            version = {"if_match": self._entry["e_tag"]} if self._entry["e_tag"] else {}
            with self._bucket.client() as client:
                self._fetched = io.BytesIO(client.get(self._entry["path"], options=options | version).bytes())
            size, self._next_bytes = self._fetched.readinto(buffer), 4 * wanted
        self._position += size
        return size
