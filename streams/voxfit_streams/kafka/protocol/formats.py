"""The versioned JSON of the ledger and results topics."""

from typing import Any

import msgspec

from voxfit_models.errors import VoxfitError

FORMAT = 1


class Versioned(msgspec.Struct, kw_only=True):
    """A record that says which format it has."""

    format: int = FORMAT


def decode(value: bytes | None, kind: Any, topic: str) -> Any:
    """Read a record of one of our topics as `kind`, a `Versioned` type or a union of them."""
    try:
        version = msgspec.json.decode(value or b"", type=Versioned).format
        if version > FORMAT:
            raise VoxfitError(f"Topic {topic} has format {version}; this voxfit reads up to {FORMAT}. Upgrade voxfit.")
        return msgspec.json.decode(value or b"", type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise VoxfitError(f"Topic {topic} holds a record that voxfit did not write. Use another --app-id.") from None
