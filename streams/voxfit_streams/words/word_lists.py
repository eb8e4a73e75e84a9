"""The words of a word list, a CMU or Kaldi lexicon, a language model or a bundle."""

import importlib.util
import re
from pathlib import Path

from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.logs.sources import explained
from voxfit_streams.words import language_models
from voxfit_streams.words.entries import FORMS, NEARLY_ALL, entries

US_ENGLISH = "en-us"
"""Stands for PocketSphinx's own dictionary."""
MAX_LINE_CHARACTERS = 1 << 16
MAX_BYTES = 1 << 30
LINES_FOR_EACH_IN_LATIN_1 = 10_000
"""The CMU dictionary has one such line. A list with more is in another encoding, which cannot be guessed."""

# Sentence marks, silence, noises and Kaldi's disambiguation symbols.
_NOT_A_WORD = re.compile(r"#.*|<[^<>]*>|\[\w*\]|\+\+.*\+\+|!sil")
_PLAIN_WORD = re.compile(r"[^\"{}\[\]()<>=:/\\|▁]*\w[^\"{}\[\]()<>=:/\\|▁]*")
_PRONUNCIATION_NUMBER = re.compile(r"\(\d+\)$")
_FULL_WIDTH = {letter: letter + 0xFEE0 for letter in range(ord("a"), ord("z") + 1)}
_AROUND_A_WORD = ',;:!?()[]{}*"`“”'


def read_word_list(path: str | Path) -> list[str]:
    """The distinct words, in canonical form and in order."""
    path = word_list_file(path)
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        head = file.read(language_models.HEAD_BYTES)
        is_model = language_models.is_language_model(head)
        found = [] if is_model else entries(_lines(head + file.read(MAX_BYTES)))
    if is_model:
        found = canonical("\n".join(language_models.read_words(path))).split("\n")
    words = {entry if entry.isalpha() else _word_in(entry) for entry in found} - {""}
    if not words:
        raise VoxfitError(f"{path} has no words. {FORMS}")
    plain = [word for word in words if word.isalpha() or _PLAIN_WORD.fullmatch(word)]
    if len(plain) < NEARLY_ALL * len(words) or 2 * sum(word.isdigit() for word in plain) >= len(plain):
        raise VoxfitError(f"{path}: many lines hold no word in a form that can be read. {FORMS}")
    return sorted(words)


def read_every_word(path: str | Path) -> set[str]:
    """For a list of words to block, in any form, since a word that is overlooked would be a leak. It may be empty."""
    with explained(str(path)), xopen(path, "rb", threads=0) as file:
        lines = _lines(file.read(MAX_BYTES + 1))
        if any(re.search(r"\w\*(\W|$)|(^|\W)\*\w", line.replace("**", "")) for line in lines):
            raise VoxfitError("a * stands for nothing in a list to block. Write each word out.")
    words = set()
    for line in lines:
        first, *others = re.split(r"[\s,;|]+", line.strip())
        for token in (first, *(token for token in others if not token.isdigit())):
            words |= {_bare(token), _bare(token.partition("/")[0])}
    return {form for word in words - {""} for form in (word, f"{word}'s", word.translate(_FULL_WIDTH))}


def word_list_file(path: str | Path) -> Path:
    """The file that a name, a bundle or a path stands for."""
    if str(path) == US_ENGLISH and not Path(path).is_file() and (package := importlib.util.find_spec("pocketsphinx")):
        return Path(package.origin or "").parent / "model" / "en-us" / "cmudict-en-us.dict"
    return Path(path) / "lexicon.dict" if (Path(path) / "bundle.json").is_file() else Path(path)


def _word_in(entry: str) -> str:
    return "" if _NOT_A_WORD.fullmatch(entry) else _bare(_PRONUNCIATION_NUMBER.sub("", entry))


def _bare(entry: str) -> str:
    """An apostrophe at one end belongs to the word, as in 'em."""
    word = entry.replace("’", "'").strip(_AROUND_A_WORD)
    word = word[1:-1] if word[:1] == word[-1:] == "'" and word != "'n'" else word
    return word if re.search(r"\w", word) else ""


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
