"""The client of one bucket, whose errors become ours."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_streams.logs.extras import from_extra
from voxfit_streams.logs.stores.variables import settings_from_environment

RETRIES = 10
VARIABLES = {"s3": "AWS_*", "gs": "GOOGLE_*", "az": "AZURE_*"}
"""By scheme, the environment variables that the client reads."""

Entry = dict[str, Any] | None
"""What a store says of a file, or None for a folder."""


class Bucket:
    """A client, and what it has listed."""

    def __init__(self, scheme: str, name: str) -> None:
        self._scheme, self._root = scheme, f"{scheme}://{name}"
        self.listings: dict[tuple[str, ...], dict[str, Entry]] = {}
        self._client: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """Another machine makes a client of its own, with its own keys."""
        return vars(self) | {"listings": {}, "_client": None}

    @property
    def options(self) -> dict[str, str]:
        """allow_http takes effect only if the user's endpoint starts with http://."""
        return {"allow_http": "true", **settings_from_environment(self._scheme)}

    @contextmanager
    def client(self) -> Iterator[Any]:
        """The library's messages can hold keys and signed addresses, so only their kind is passed on."""
        stores = from_extra("cloud", "obstore.store", "an object store")
        advice = f"Check the address, and the keys, region and endpoint in the {VARIABLES[self._scheme]} variables."
        try:
            self._client = self._client or stores.from_url(
                self._root,
                config=settings_from_environment(self._scheme),
                client_options={"allow_http": True},
                retry_config={"max_retries": RETRIES},
            )
            yield self._client
        except FileNotFoundError:
            raise FileNotFoundError from None
        except BaseException as error:
            if not re.search("obstore|Panic|ValueError|OSError", repr(type(error))):
                raise
            status = found[1] if (found := re.search(r"status code: (\d{3})", str(error))) else None
            if status in ("401", "403"):
                raise StoreDenied(errno.EACCES, f"the store denied access. {advice}") from None
            if status == "404":
                raise FileNotFoundError from None
            if status == "412":
                raise VoxfitError("the file was replaced while it was read. Run this again.") from None
            problem = f"answered with the status {status}" if status else "could not be reached"
            raise VoxfitError(f"the store {problem}. {advice}") from None


class StoreDenied(PermissionError):
    """Its message says what to do."""
