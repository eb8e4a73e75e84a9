"""All that a cluster holds, sends or spills is encrypted, under a key that lives as long as the job."""

import pickle
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from voxfit_models.errors import VoxfitError
from voxfit_models.native.cache import FINGERPRINT

_NONCE_BYTES, _TAG_BYTES, _SIZE = 12, 16, np.dtype("<i8")
_ALIGNMENT = 16
"""Of each buffer, so that an array can be used where it was decrypted."""

Sealed = np.ndarray
"""A nonce; encrypted, the number and sizes of some buffers, and those; and a tag. Dask moves arrays without a copy."""


@dataclass(frozen=True)
class _Failure:
    """Stands for the result of a step that raised. Dask would write the error, and any text in it, to its logs."""

    error: BaseException


@dataclass(frozen=True)
class Seal:
    """Travels with each task, which Dask keeps in memory only."""

    key: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)
    source: bytes = field(default=FINGERPRINT, repr=False)

    def close(self, value: object) -> Sealed:
        """Arrays are encrypted from where they lie, since a copy would cost more than the cipher does."""
        arrays: list[pickle.PickleBuffer] = []
        buffers = [memoryview(pickle.dumps(value, protocol=5, buffer_callback=arrays.append))]
        buffers += [array.raw() for array in arrays]
        buffers.insert(0, np.array([len(buffers), *map(len, buffers)], _SIZE).view(np.uint8).data)
        sealed, at = (
            np.empty(_NONCE_BYTES + sum(_padded(len(one)) for one in buffers) + _TAG_BYTES, np.uint8),
            _NONCE_BYTES,
        )
        sealed.data[:at] = nonce = secrets.token_bytes(_NONCE_BYTES)
        cipher = Cipher(algorithms.AES(self.key), modes.GCM(nonce)).encryptor()
        for buffer in buffers:
            at += cipher.update_into(buffer, sealed.data[at:])
            at += cipher.update_into(bytes(-len(buffer) % _ALIGNMENT), sealed.data[at:])
        cipher.finalize()
        sealed.data[at:] = cipher.tag
        return sealed

    def open(self, sealed: Sealed) -> Any:
        mode = modes.GCM(sealed[:_NONCE_BYTES].tobytes(), sealed[-_TAG_BYTES:].tobytes())
        cipher, plain = Cipher(algorithms.AES(self.key), mode).decryptor(), np.empty_like(sealed)
        cipher.update_into(sealed[_NONCE_BYTES:-_TAG_BYTES].data, plain.data)
        cipher.finalize()
        sizes = np.frombuffer(plain, _SIZE, 1 + np.frombuffer(plain, _SIZE, 1)[0])
        starts = accumulate(map(_padded, sizes[1:].tolist()), initial=_padded(sizes.nbytes))
        pickled, *arrays = (plain.data[start : start + size] for start, size in zip(starts, sizes[1:], strict=False))
        value = pickle.loads(pickled, buffers=arrays)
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


def _padded(size: int) -> int:
    return size + -size % _ALIGNMENT


def hand_over(sealed: Sealed) -> Sealed:
    """As a task, it puts a value on the cluster so that the scheduler can make it again."""
    return sealed
