"""An address stands in for a `Path`, as far as finding and reading logs needs one."""

import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from voxfit_models.errors import UsageError
from voxfit_streams.logs.stores.bucket import RETRIES, VARIABLES, Bucket, Entry, StoreDenied
from voxfit_streams.logs.stores.download import Download

_ADDRESS = re.compile(r"([a-z][a-z\d+]+)://([^/]*)(.*)", re.IGNORECASE | re.DOTALL)
_SECRET = re.compile(r"://[^/]*:.*@|\?[\w-]+=")


def path_or_address(log: str | os.PathLike[str]) -> Path | Address:
    """An address that we refuse is not repeated, since it may hold a key."""
    if not isinstance(log, str) or not (found := _ADDRESS.fullmatch(log)):
        return Path(log)
    if (scheme := found[1].lower()) not in VARIABLES:
        raise UsageError(f"voxfit does not read {scheme}:// addresses. Give a path, or s3://, gs:// or az://.")
    if _SECRET.search(log) or not re.fullmatch(r"[\w.-]+", found[2]):
        raise UsageError(f"Write an address as {scheme}://bucket/path. Keys go in the {VARIABLES[scheme]} variables.")
    return Address(f"{scheme}://{found[2]}", tuple(filter(None, found[3].split("/"))), Bucket(scheme, found[2]))


@dataclass(frozen=True, order=True)
class Address:
    """A file or folder in a bucket. Its methods are those of `Path`."""

    root: str
    parts: tuple[str, ...]
    bucket: Bucket = field(compare=False, repr=False)

    def __str__(self) -> str:
        return "/".join((self.root, *self.parts))

    def __truediv__(self, name: str) -> Address:
        return replace(self, parts=(*self.parts, *name.split("/")))

    @property
    def name(self) -> str:
        return self.parts[-1] if self.parts else ""

    @property
    def parent(self) -> Address:
        return replace(self, parts=self.parts[:-1])

    @property
    def parents(self) -> list[Address]:
        return [self.parent, *self.parent.parents] if self.parts else []

    def resolve(self) -> Address:
        return self

    def exists(self) -> bool:
        return self.is_dir() or self.is_file()

    def is_dir(self) -> bool:
        try:
            return bool(self._listing())
        except StoreDenied:  # a key may allow the reading of a file, and no listing
            if self.is_file():
                return False
            raise

    def is_file(self) -> bool:
        return self._entry() is not None

    def stat(self) -> SimpleNamespace:
        if (entry := self._entry()) is None:
            raise FileNotFoundError
        return SimpleNamespace(st_size=entry["size"])

    def iterdir(self) -> Iterator[Address]:
        return (self / name for name in self._listing())

    def open(self, mode: str) -> io.BufferedReader:
        if (entry := self._entry()) is None:
            raise FileNotFoundError
        return io.BufferedReader(Download(self.bucket, entry))

    def _listing(self) -> dict[str, Entry]:
        listings, key = self.bucket.listings, "/".join(self.parts)
        siblings = listings.get(self.parts[:-1]) if self.parts else None
        if siblings is not None and siblings.get(self.name, {}) is not None:
            return {}
        if self.parts not in listings:
            with self.bucket.client() as client:
                listed = client.list_with_delimiter(key or None)
            # Some programs mark a folder with an empty object of its name.
            files = {file["path"].rpartition("/")[2]: file for file in listed["objects"] if file["path"] != key}
            listings[self.parts] = files | {path.rpartition("/")[2]: None for path in listed["common_prefixes"]}
        return listings[self.parts]

    def _entry(self) -> Entry:
        if not self.parts or self.parts[:-1] in self.bucket.listings:
            return self.bucket.listings.get(self.parts[:-1], {}).get(self.name)
        try:
            with self.bucket.client() as client:
                return client.head("/".join(self.parts))
        except FileNotFoundError:
            return None


Location = Path | Address


def for_polars(location: Location) -> tuple[str, dict[str, Any]]:
    """The name and options by which Polars fetches the parts of a Parquet file that it needs."""
    if isinstance(location, Path):
        return str(location.absolute()), {}
    options = {**location.bucket.options, "max_retries": RETRIES}
    return str(location), {"storage_options": options, "credential_provider": None}
