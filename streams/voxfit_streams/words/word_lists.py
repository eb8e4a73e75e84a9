"""The words of a word list, a CMU or Kaldi lexicon, a language model or a bundle."""

import importlib.util
import re
from collections.abc import Sequence
from pathlib import Path

from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.header_line import plain_name
from voxfit_streams.logs.sources import explained
from voxfit_streams.words import language_models

US_ENGLISH = "en-us"
"""Stands for PocketSphinx's own dictionary."""
MAX_LINE_CHARACTERS = 1 << 16
MAX_BYTES = 1 << 30
LINES_FOR_EACH_IN_LATIN_1 = 10_000
"""The CMU dictionary has one such line. A list with more is in another encoding, which cannot be guessed."""
SAMPLE_LINES = 2000
SMALLEST_SHARE_OF_SINGLE_WORDS = 0.1
"""In a lexicon, every word has more on its line. Where this share of lines has not, the longer lines are phrases."""

# Comments, sentence marks, silence, noises and Kaldi's disambiguation symbols.
_NOT_A_WORD = re.compile(r";;;.*|#.*|<.*>|\[\w*\]|\+\+.*\+\+|!sil")
_HEADINGS = {"word", "words", "term", "terms", "token", "tokens", "keyword", "headword"}
_OTHER_HEADINGS = re.compile(r"count|freq|pron|phone|rank|occurrence|total|weight|^(n|id)$")
_FIELD = re.compile(r'"([^"]+)"(?=[\s,;|]|$)|((?:[^\s,;|]|(?<=\d),(?=\d{3}\D))+)')
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?[%):]?")
_PLAIN_ENTRY = re.compile(r"[^\s\"{}\[\]<>=:/\\]*\w[^\s\"{}\[\]<>=:/\\]*")
_PRONUNCIATION_NUMBER = re.compile(r"\(\d+\)$")
_FORMS = "Give one word a line, a lexicon or a language model."


def read_word_list(path: str | Path) -> list[str]:
    """The distinct words, in canonical form and in order."""
    path = word_list_file(path)
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        head = file.read(language_models.HEAD_BYTES)
        is_model = language_models.is_language_model(head)
        entries = [] if is_model else _entries(_lines(head + file.read(MAX_BYTES)))
    if is_model:
        entries = canonical("\n".join(language_models.read_words(path))).split("\n")
    words = {entry if entry.isalpha() else _word_in(entry) for entry in entries} - {""}
    if 2 * sum(word.isalpha() or bool(_PLAIN_ENTRY.fullmatch(word)) for word in words) <= len(words):
        raise VoxfitError(f"{path}: most lines start with no word. {_FORMS}")
    return sorted(words)


def read_every_word(path: str | Path) -> set[str]:
    """For a list of words to block, where a word that is overlooked would be a leak. It may be empty."""
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        lines = _lines(file.read(MAX_BYTES + 1))
    return {word for line in lines for word in " ".join(_phrase(_fields(line), 0)).replace("’", "'").split()}


def word_list_file(path: str | Path) -> Path:
    """The file that a name, a bundle or a path stands for."""
    if str(path) == US_ENGLISH and not Path(path).is_file() and (package := importlib.util.find_spec("pocketsphinx")):
        return Path(package.origin or "").parent / "model" / "en-us" / "cmudict-en-us.dict"
    return Path(path) / "lexicon.dict" if (Path(path) / "bundle.json").is_file() else Path(path)


def _word_in(entry: str) -> str:
    return "" if _NOT_A_WORD.fullmatch(entry) else _PRONUNCIATION_NUMBER.sub("", entry).replace("’", "'")


def _lines(content: bytes) -> list[str]:
    """In canonical form, without the empty ones and the comments."""
    if len(content) > MAX_BYTES:
        raise VoxfitError(f"a word list may have {MAX_BYTES >> 30} GiB at most.")
    text = content.decode("utf-8-sig", "surrogateescape")
    if strays := [] if text.isascii() and "\0" not in text else _lines_with_stray_bytes(text):
        if "\0" in text or len(strays) > 1 + text.count("\n") // LINES_FOR_EACH_IN_LATIN_1:
            raise VoxfitError(f"line {strays[0]} is not UTF-8 text. Save the list as UTF-8.")
        text = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)
    lines = canonical(text).splitlines()
    if max(map(len, lines), default=0) >= MAX_LINE_CHARACTERS:
        raise VoxfitError(f"line {1 + lines.index(max(lines, key=len))} is too long. A word list has one word a line.")
    return [line for line in lines if line.strip(" \t,;|") and not line.startswith((";;;", "#"))]


def _lines_with_stray_bytes(text: str) -> list[int]:
    stray = re.compile("[\0\udc80-\udcff]")
    return (
        [number for number, line in enumerate(text.splitlines(), 1) if stray.search(line)] if stray.search(text) else []
    )


def _fields(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _FIELD.findall(line)]


def _entries(lines: list[str]) -> list[str]:
    """The column that holds the words or, in a list of phrases, all of their words."""
    for number, line in enumerate(lines[:10]):
        names = [plain_name(field) for field in _fields(line)]
        if _HEADINGS.intersection(names) and len(names) > 1 and any(map(_OTHER_HEADINGS.search, names)):
            lines = lines[number + 1 :]  # and a title above the header
            break
    sample = [_fields(line) for line in lines[:: len(lines) // SAMPLE_LINES + 1]]
    if not sample:
        return []
    if (
        lines[0].lstrip().startswith(("{", '["', "[{"))
        or lines[0].strip() == "["
        or (len(lines) == 1 and "," in lines[0] and len(sample[0]) > 2)
    ):
        raise VoxfitError(f"this is JSON, or has many words on one line. {_FORMS}")
    column = _word_column(sample)
    if sum(len(_without_numbers(fields)) == 1 for fields in sample) >= SMALLEST_SHARE_OF_SINGLE_WORDS * len(sample):
        return [word for line in lines for word in ([line] if line.isalpha() else _phrase(_fields(line), column))]
    if column == 0:
        firsts = [(line.split(None, 1) or [""])[0] for line in lines]  # much the quicker way, for a lexicon
        return [first if first.isalpha() else (_fields(first) or [""])[0] for first in firsts]
    return [field for line in lines for field in _fields(line)[column : column + 1]]


def _word_column(sample: Sequence[Sequence[str]]) -> int:
    """The first that is not mostly numbers, since `uniq -c` and tables with ranks put those first."""
    for column in range(max(map(len, sample))):
        if 2 * sum(bool(_without_numbers(fields[column : column + 1])) for fields in sample) > len(sample):
            return column
    raise VoxfitError(f"most lines start with no word. {_FORMS}")


def _phrase(fields: Sequence[str], column: int) -> list[str]:
    """The field in the word column, even if it is a number, and the words after it."""
    return " ".join([*fields[column : column + 1], *_without_numbers(fields[column + 1 :])]).split()


def _without_numbers(fields: Sequence[str]) -> list[str]:
    return [field for field in fields if not _NUMBER.fullmatch(field)]
