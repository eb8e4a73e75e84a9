"""The one form in which words are compared."""

import unicodedata


def canonical(text: str) -> str:
    """Lower case, with one way to write an accent."""
    return unicodedata.normalize("NFC", text.lower())
