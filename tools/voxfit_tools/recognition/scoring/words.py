"""What counts as a word of a transcript."""

import re
import unicodedata
from functools import cache

from voxfit_models.vocabulary.spelling import canonical
from voxfit_tools.recognition.text import VARIANT

NOT_A_WORD = re.compile(r"</?s>|<sil>|(?<!\S)\+\+\S+\+\+(?!\S)", re.IGNORECASE)
"""Sphinx's marks for the ends of a sentence, silence and noise."""
_INSIDE_A_WORD_OR_ANY_SIGN = re.compile(r"(?P<inside>(?<=\w)'(?=\w)|(?<=\d)[.,:](?=\d))|[^\w\s]|_")
SPOKEN_SIGNS = "%&#@"
"""Unicode calls these punctuation, but people say them."""


def spoken(text: str, case_sensitive: bool = False) -> str:
    """The text as it is compared: without Sphinx's marks, and with one way to write an accent."""
    text = unicodedata.normalize("NFC", text) if case_sensitive else canonical(text)
    may_hold_marks = "<" in text or "+" in text or "(" in text  # Far quicker than the patterns.
    return VARIANT.sub("", NOT_A_WORD.sub(" ", text)) if may_hold_marks else text


def without_punctuation(text: str) -> str:
    """Each mark becomes a space, but for those inside don't, 3.5 and 10:30."""
    return _INSIDE_A_WORD_OR_ANY_SIGN.sub(
        lambda sign: sign["inside"] or _unless_punctuation(sign[0]), text.replace("’", "'")
    )


@cache
def _unless_punctuation(sign: str) -> str:
    return " " if unicodedata.category(sign).startswith("P") and sign not in SPOKEN_SIGNS else sign
