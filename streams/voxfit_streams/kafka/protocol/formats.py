"""The versioned JSON of the ledger and results topics."""

from typing import Any

import msgspec

from voxfit_models.errors import VoxfitError

LEDGER_FORMAT = 2
RESULT_FORMAT = 1


class _Versioned(msgspec.Struct):
    format: int = 1


def decode(value: bytes | None, kinds: dict[int, Any], topic: str) -> Any:
    """Read a record of one of our topics as the type that `kinds` gives for its format."""
    try:
        version, newest = msgspec.json.decode(value or b"", type=_Versioned).format, max(kinds)
        if version > newest:
            raise VoxfitError(f"Topic {topic} has format {version}; this voxfit reads up to {newest}. Upgrade voxfit.")
        return msgspec.json.decode(value or b"", type=kinds[version])
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError:
        raise foreign_record(topic) from None


def foreign_record(topic: str) -> VoxfitError:
    return VoxfitError(f"Topic {topic} holds a record that voxfit did not write. Use another --app-id.")
