"""What may stand in a word, and the one form in which words are compared."""

import unicodedata


def canonical(text: str) -> str:
    """Lower case, with one way to write an accent. İ becomes i, where Python would give it a second dot."""
    return unicodedata.normalize("NFC", text.lower().replace("i\u0307", "i"))


def is_letter_or_mark(character: str) -> bool:
    """Whether it may stand inside a word. ZWNJ and ZWJ are part of Persian and Indic spelling."""
    return unicodedata.category(character)[0] in "LM" or character in "\u200c\u200d"
