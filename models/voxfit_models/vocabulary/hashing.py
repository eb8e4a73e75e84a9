"""Two keyed hashes: a quick one that never leaves memory, and SipHash-1-3 for all that does.

Published vocabularies are known plaintext, so a stored key must come from a pseudo-random function.
"""

import hashlib
import secrets

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.instructions import U, eight_bytes, folded_product, low_bits
from voxfit_models.vocabulary.events import Texts

NO_COOKIE = U(0)
ODD_NUMBER = U(0x9E3779B97F4A7C15)
"""A product with it spreads nearby numbers over all 64 bits, and no two numbers give the same one."""
Seeds = tuple[np.uint64, ...]
"""Unlike an array, a tuple stays in registers."""
_ONES_THEN_ZEROS = np.repeat(np.array([0xFF, 0], np.uint8), 16)


class Secret:
    """The keys of every hash, derived from one secret. Without one, it is random and dies with the process."""

    def __init__(self, secret: bytes | None = None) -> None:
        material = secrets.token_bytes(32) if secret is None else secret

        def derive(purpose: bytes) -> np.ndarray:
            return np.frombuffer(hashlib.blake2b(material, digest_size=32, person=purpose).digest(), "<u8").copy()

        self.quick: Seeds = tuple(derive(b"quick"))
        self._word, self._pair = derive(b"word"), derive(b"pair")
        self.storage_key = derive(b"storage").tobytes()
        """Encrypts what a worker stores."""
        self.fingerprint = derive(b"fingerprint")[:2].tobytes().hex()
        """Tells two secrets apart, and is safe to publish."""

    def word_keys(self, words: Texts) -> np.ndarray:
        return siphash_each(*words, self._word)

    def pair_keys(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """A key for each pair of numbers, which links no two pairs."""
        return _siphash_pairs(left.astype(U, copy=False), right.astype(U, copy=False), self._pair)

    def quick_hashes(self, texts: Texts) -> np.ndarray:
        """For use in memory only. The empty string, and only it, gives `NO_COOKIE`."""
        return _quick_hash_each(*texts, self.quick)


@inlined
def quick_hash(data: np.ndarray, start: np.int64, end: np.int64, seeds: Seeds) -> np.uint64:
    state, at = seeds[0], start
    while end - at > 16:
        state = folded_product(eight_bytes(data, at) ^ seeds[1], eight_bytes(data, at + 8) ^ state)
        at += 16
    first = eight_bytes(data, at) & eight_bytes(_ONES_THEN_ZEROS, 16 - (end - at))
    second = eight_bytes(data, at + 8) & eight_bytes(_ONES_THEN_ZEROS, 24 - (end - at))
    return folded_product(folded_product(first ^ seeds[1], second ^ state) ^ seeds[2], seeds[3] ^ U(end - start))


@kernel
def _quick_hash_each(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, seeds: Seeds) -> np.ndarray:
    hashes = np.empty(len(starts), U)
    for i in range(len(starts)):
        hashed = quick_hash(data, np.int64(starts[i]), np.int64(ends[i]), seeds) or U(1)
        hashes[i] = hashed if ends[i] > starts[i] else NO_COOKIE
    return hashes


@inlined
def _rotated(x: np.uint64, bits: int) -> np.uint64:
    return (x << U(bits)) | (x >> U(64 - bits))


@inlined
def _sip_round(a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> tuple[np.uint64, ...]:
    a, c = a + b, c + d
    b, d = _rotated(b, 13) ^ a, _rotated(d, 16) ^ c
    c, a = c + b, _rotated(a, 32) + d
    return a, _rotated(b, 17) ^ c, _rotated(c, 32), _rotated(d, 21) ^ a


@kernel
def siphash_each(data: np.ndarray, starts: np.ndarray, ends: np.ndarray, key: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(starts), U)
    for i in range(len(starts)):
        a, b = key[0] ^ U(0x736F6D6570736575), key[1] ^ U(0x646F72616E646F6D)
        c, d = key[0] ^ U(0x6C7967656E657261), key[1] ^ U(0x7465646279746573)
        for at in range(starts[i], ends[i] + 1, 8):
            block = eight_bytes(data, at)
            if ends[i] - at < 8:
                block = block & low_bits(8 * (ends[i] - at)) | U(ends[i] - starts[i]) << U(56)
            a, b, c, d = _sip_round(a, b, c, d ^ block)
            a ^= block
        c ^= U(0xFF)
        for _ in range(3):
            a, b, c, d = _sip_round(a, b, c, d)
        hashes[i] = a ^ b ^ c ^ d
    return hashes


@kernel
def _siphash_pairs(left: np.ndarray, right: np.ndarray, key: np.ndarray) -> np.ndarray:
    """`siphash_each` of 16 bytes, written out so that the processor hashes several pairs at once."""
    hashes, first, second, length = np.empty(len(left), U), key[0], key[1], U(16 << 56)
    for i in range(len(left)):
        a, b = first ^ U(0x736F6D6570736575), second ^ U(0x646F72616E646F6D)
        c, d = first ^ U(0x6C7967656E657261), second ^ U(0x7465646279746573)
        a, b, c, d = _sip_round(a, b, c, d ^ left[i])
        a, b, c, d = _sip_round(a ^ left[i], b, c, d ^ right[i])
        a, b, c, d = _sip_round(a ^ right[i], b, c, d ^ length)
        a, b, c, d = _sip_round(a ^ length, b, c ^ U(0xFF), d)
        a, b, c, d = _sip_round(a, b, c, d)
        a, b, c, d = _sip_round(a, b, c, d)
        hashes[i] = a ^ b ^ c ^ d
    return hashes
