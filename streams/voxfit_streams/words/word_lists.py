"""The words of a word list, a CMU or Kaldi lexicon, or an ARPA model."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.logs.sources import explained
from voxfit_streams.words import language_models

MAX_LINE_CHARACTERS = 1 << 16

# Comments, sentence marks, silence, noises and Kaldi's disambiguation symbols.
_NOT_A_WORD = re.compile(r";;;.*|#.*|<.*>|\[.*\]|\+\+.*\+\+|!sil")
_HEADER = re.compile(r'"?(word|term|token)s?"?[\s,;]+"?(count|freq|pron|phone)[^\d]*', re.IGNORECASE)
_PRONUNCIATION_NUMBER = re.compile(r"\(\d+\)$")


def read_word_list(path: Path) -> list[str]:
    """Each line's first field, or an ARPA model's unigrams: distinct, in lower case and NFC."""
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        is_model = language_models.is_language_model(file.read(language_models.HEAD_BYTES))
    unigrams = language_models.read_words(path) if is_model else []
    with explained(str(path)), xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as text:
        lines = _checked(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""))
        entries = canonical("\n".join(unigrams or _first_fields(lines))).split("\n")
        words = {_PRONUNCIATION_NUMBER.sub("", entry) if entry[-1:] == ")" else entry for entry in entries}
        words = {word for word in words if word and not _NOT_A_WORD.fullmatch(word)}
        if 2 * sum(word[0].isalpha() for word in words) <= len(words):
            raise VoxfitError("most lines start with no word. Give one word a line, a lexicon or an ARPA model.")
        return sorted(words)


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if "\ufffd" in line or "\0" in line:
            raise VoxfitError(f"line {number} is not UTF-8 text. Save the list as UTF-8, or a binary model as ARPA.")
        if len(line) == MAX_LINE_CHARACTERS:
            raise VoxfitError(f"line {number} is too long. A word list has one word a line.")
        yield line


def _first_fields(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if number < 10 and _HEADER.fullmatch(line.strip()):
            continue
        if fields := line.split(None, 1):
            word = fields[0]
            # A spreadsheet's word,count or "word";count.
            yield word if word.isalpha() else re.sub(r'^"([^"]+)"(?:[,;].*)?$|^([^,;]+)[,;].*', r"\1\2", word)
