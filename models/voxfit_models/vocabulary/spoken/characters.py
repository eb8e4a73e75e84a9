"""One way to write each digit and mark, so that the rules for reading need know only that one."""

import unicodedata

SYMBOLS = "£€¥₹¢°²³"
"""Those outside ASCII that have a name. After `simplified`, any other character outside ASCII is part of a word."""

_SAME_AS = {"’‘ʼ´′`": "'", "”“″„": '"', "×": "x", "⁄∕": "/", "–—‐‑−": "-", "º": "°", "℃": "°c", "℉": "°f", "№": "#"}
_REPLACEMENTS = {character: plain for characters, plain in _SAME_AS.items() for character in characters}
_JOINERS = "\u200c\u200d"
"""Part of Persian and Indic spelling."""


class _Simpler(dict[int, str]):
    """A table for `str.translate`, which learns characters as they turn up."""

    def __missing__(self, point: int) -> str:
        self[point] = _simpler(chr(point))
        return self[point]


_TABLE = _Simpler()


def simplified(token: str) -> str:
    """Full-width and other digits become 0 to 9, and a character that nobody says becomes a space."""
    return token if token.isascii() else token.translate(_TABLE)


def _simpler(character: str) -> str:
    category, compatible = unicodedata.category(character), unicodedata.normalize("NFKC", character)
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii() or character in SYMBOLS or character in _JOINERS:
        return character
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if "\uff01" <= character <= "\uff5e" or "\uffe0" <= character <= "\uffe6":  # the full-width forms
        return simplified(compatible)
    if category[0] == "N":  # such as ½, ① and ⅳ
        return f" {simplified(compatible) if compatible != character else int(unicodedata.numeric(character, 0))} "
    if category in ("Cf", "Me") or "\ufe00" <= character <= "\ufe0f":  # soft hyphens, and the trimmings of emoji
        return ""
    return character if category[0] in "LM" else " "
