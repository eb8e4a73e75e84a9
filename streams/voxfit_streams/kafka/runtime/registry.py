"""Source messages that are Avro, Protobuf or JSON behind a Schema Registry, turned into plain JSON."""

import asyncio
import logging
import math
import time
import warnings
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import numpy as np

from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.vocabulary.events import Texts
from voxfit_streams.logs.messages import NOT_TEXT

logger = logging.getLogger(__name__)

HEADER_BYTES = 5
"""A message starts with a zero byte, and its schema's id in four more."""
UNFRAMED, CUT_SHORT = -1, -2
"""In place of an id."""
SCHEMA_NOT_FOUND = 40403
TRY_LATER = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
SECONDS_BETWEEN_TRIES, SECONDS_UNTIL_ASKED_AGAIN = 2, 60


def without_login(url: str) -> tuple[str, str | None]:
    """The address, which a study stores, and any USER:PASSWORD in it, which it must not."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    if parts.scheme not in ("http", "https") or not host or "@" in parts.path + parts.query + parts.fragment:
        raise UsageError("--schema-registry must be one address, such as https://registry.example.com:8081.")
    return parts._replace(netloc=host).geturl(), unquote(login) or None


def _schema_ids(messages: Texts) -> np.ndarray:
    data, starts, sizes = messages.data, messages.starts, messages.ends - messages.starts
    ids = np.zeros(len(starts), np.int64)
    for place in range(1, HEADER_BYTES):
        ids = ids << 8 | data[starts + place]
    return np.where((sizes > 0) & (data[starts] == 0), np.where(sizes < HEADER_BYTES, CUT_SHORT, ids), UNFRAMED)


class Registry:
    """Waits while the registry is down, because a message must mean the same whenever it is read."""

    def __init__(self, url: str, login: str | None) -> None:
        try:
            # Importing them warns of a change in a library that they use.
            with warnings.catch_warnings(record=True):
                from confluent_kafka.schema_registry import SchemaRegistryClient

                from voxfit_streams.kafka.runtime import schemas
        except ImportError:
            raise VoxfitError("--schema-registry needs more libraries: pip install 'voxfit[registry]'.") from None
        if login is not None and ":" not in login:
            raise UsageError("--schema-registry-login is USER:PASSWORD.")
        options = {"url": url, "max.retries": 0} | ({"basic.auth.user.info": login} if login else {})
        self.url, self.answers = url, True
        self._converter = partial(schemas.converter, SchemaRegistryClient(options))
        self._known: dict[int, Callable[[Texts], Texts]] = {}
        self._unknown_until: dict[int, float] = {CUT_SHORT: math.inf}

    async def as_json(self, values: Texts) -> Texts:
        """Messages without the header, such as markers, stay as they are."""
        ids, parts, places = _schema_ids(values), [], []
        for schema_id in np.unique(ids).tolist():
            places.append(rows := np.flatnonzero(ids == schema_id))
            if schema_id == UNFRAMED:
                parts.append(values.take(rows).packed())
                continue
            if schema_id not in self._known and time.monotonic() >= self._unknown_until.get(schema_id, 0):
                await self._learn(schema_id)
            bodies = Texts(values.data, values.starts[rows] + HEADER_BYTES, values.ends[rows])
            convert = self._known.get(schema_id)
            parts.append(convert(bodies) if convert else Texts.of_bytes([NOT_TEXT] * len(rows)))
        return parts[0] if len(parts) == 1 else Texts.concatenate(parts).take(np.concatenate(places).argsort())

    async def _learn(self, schema_id: int) -> None:
        import httpx
        from confluent_kafka.schema_registry.error import SchemaRegistryError

        while True:
            try:
                self._known[schema_id] = await asyncio.to_thread(self._converter, schema_id)
                break
            except httpx.TransportError as error:
                problem = type(error).__name__
            except SchemaRegistryError as error:
                if error.error_code == SCHEMA_NOT_FOUND:
                    self._unknown_until[schema_id] = time.monotonic() + SECONDS_UNTIL_ASKED_AGAIN
                    break
                problem = f"HTTP status {error.http_status_code}"
                if httpx.codes.is_client_error(error.http_status_code) and error.http_status_code not in TRY_LATER:
                    raise VoxfitError(
                        f"{self.url} refuses to give schema {schema_id} ({problem}). "
                        "Check --schema-registry and --schema-registry-login."
                    ) from None
            except Exception as error:
                raise VoxfitError(f"Cannot use schema {schema_id} of {self.url}: {error!r}.") from None
            if self.answers:
                logger.warning("Waiting for the Schema Registry at %s: %s.", self.url, problem)
            self.answers = False
            await asyncio.sleep(SECONDS_BETWEEN_TRIES)
        self.answers = True
