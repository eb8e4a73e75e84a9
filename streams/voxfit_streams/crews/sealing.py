"""All that a cluster holds, sends or spills is encrypted, under a key that lives as long as the job."""

import pickle
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from voxfit_models.errors import VoxfitError
from voxfit_models.native.cache import FINGERPRINT

_NONCE_BYTES = 12

Sealed = tuple[bytes, bytes]
"""A nonce, and what was encrypted with it."""


@dataclass(frozen=True)
class _Failure:
    """Stands for the result of a step that raised. Dask would write the error, and any text in it, to its logs."""

    error: BaseException


@dataclass(frozen=True)
class Seal:
    """Travels with each task, which Dask keeps in memory only."""

    key: bytes = field(default_factory=lambda: AESGCM.generate_key(256), repr=False)
    source: bytes = field(default=FINGERPRINT, repr=False)

    def close(self, value: object) -> Sealed:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce, AESGCM(self.key).encrypt(nonce, pickle.dumps(value, protocol=5), None)

    def open(self, sealed: Sealed) -> Any:
        value = pickle.loads(AESGCM(self.key).decrypt(*sealed, None))
        if isinstance(value, _Failure):
            raise value.error
        return value


def perform(seal: Seal, parts: int | None, step: Sealed, *arguments: Sealed | list[Sealed]) -> Sealed | list[Sealed]:
    """A task on a worker. It gives one result, or a list of so many `parts`."""
    try:
        if seal.source != FINGERPRINT:
            raise VoxfitError("A Dask worker has another voxfit or numba than this one. Install the same on them all.")
        function: Callable[..., Any] = seal.open(step)
        result = function(
            *(list(map(seal.open, one)) if isinstance(one, list) else seal.open(one) for one in arguments)
        )
        return seal.close(result) if parts is None else list(map(seal.close, result))
    except Exception as error:
        failure = seal.close(_Failure(error))
        return failure if parts is None else [failure] * parts


def hand_over(sealed: Sealed) -> Sealed:
    """As a task, it puts a value on the cluster so that the scheduler can make it again."""
    return sealed
