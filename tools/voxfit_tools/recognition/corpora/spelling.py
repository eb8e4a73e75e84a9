"""Transcripts as people write them, turned into the words of a dictionary."""

import re
from collections.abc import Container, Iterable

from voxfit_models.vocabulary.spoken import speak
from voxfit_tools.recognition.scoring.words import without_punctuation

_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
_MARK = re.compile(r"<.*>|\[.*\]|\+.*\+")
SENTENCE_PUNCTUATION = '.,;:!?"“”«»„…()'


def is_mark(token: str) -> bool:
    """Such as [cough], <unk> or ++um++."""
    return _MARK.fullmatch(token) is not None


def is_plain(token: str) -> bool:
    """A word of letters, or a mark for noise."""
    return token.isalpha() or is_mark(token) or _PLAIN_WORD.fullmatch(token) is not None


def dictionary_words(tokens: Iterable[str], known: Container[str], prose: bool) -> tuple[str, ...]:
    """Punctuation goes, and numbers are written out if the dictionary has the words for that.

    A recipe's transcripts were made for their dictionary, so "a." may be a word there. In `prose` it ends a sentence.
    """
    words: list[str] = []
    for written in tokens:
        token = written.replace("’", "'").strip(SENTENCE_PUNCTUATION) if prose else written
        if is_plain(token) or token in known:
            words.append(token)
        elif (said := speak(token)) and all(word in known for word in said):
            words += said
        else:
            words += without_punctuation(token).split()
    return tuple(words)
