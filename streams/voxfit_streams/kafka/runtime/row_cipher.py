"""Encrypting the tables' rows.

On a quiet topic a block holds one query, and its hashes beside the spellings would give it away.
"""

import hashlib
import secrets

from cryptography.hazmat.primitives.ciphers.aead import AESGCM, AESSIV

from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.kafka.protocol.rows import PHRASES

BULKY_TABLES = (f"{PHRASES.block_counts}/", f"{PHRASES.day_counts}/")
"""Nine tenths of all bytes. Each of their rows has one writer, who encrypts it once."""
NONCE_BYTES = 12


class RowCipher:
    """AES-SIV needs no nonce, so two workers that write one row write the same bytes. AES-GCM is much faster."""

    def __init__(self, secret: Secret) -> None:
        self._siv = AESSIV(secret.storage_key)
        self._gcm = AESGCM(hashlib.blake2b(secret.storage_key, digest_size=32, person=b"bulky rows").digest())

    def seal(self, name: str, row: bytes) -> bytes:
        if not name.startswith(BULKY_TABLES):
            return self._siv.encrypt(row, [name.encode()])
        nonce = secrets.token_bytes(NONCE_BYTES)
        return nonce + self._gcm.encrypt(nonce, row, name.encode())

    def open(self, name: str, sealed: bytes) -> bytes:
        """Raises `InvalidTag` if the row is damaged, or has another name or secret."""
        if not name.startswith(BULKY_TABLES):
            return self._siv.decrypt(sealed, [name.encode()])
        nonce = sealed[:NONCE_BYTES].ljust(NONCE_BYTES)
        return self._gcm.decrypt(nonce, memoryview(sealed)[NONCE_BYTES:], name.encode())
