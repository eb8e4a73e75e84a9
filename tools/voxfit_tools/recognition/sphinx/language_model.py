"""A language model or a grammar, made ready for PocketSphinx."""

import lzma
import shutil
import zlib
from codecs import BOM_UTF8
from pathlib import Path

from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.words.language_models import BINARY_MARKS, read_words
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.sphinx.grammar import Grammar, is_grammar, parse_grammar, write_one_public_rule
from voxfit_tools.recognition.sphinx.unigrams import write_as_arpa
from voxfit_tools.recognition.sphinx.workers import start_workers
from voxfit_tools.recognition.text import some


def words_of(path: Path) -> list[str]:
    """The words of a language model or a grammar, as it spells them."""
    return read_grammar(path).words if is_grammar(path) else read_words(path)


def read_grammar(path: Path) -> Grammar:
    with start_workers([], 1, str(path)) as workers:
        return workers.call(parse_grammar, write_one_public_rule(path, workers.scratch))


def sayable_words(path: Path, dictionary: Dictionary) -> Dictionary:
    """The dictionary in the language model's spelling: the decoder skips a word whose letter case differs."""
    words = words_of(path)
    if is_grammar(path) and (missing := [word for word in words if canonical(word) not in dictionary]):
        raise VoxfitError(
            f"The dictionary lacks words of {path}: {some(missing)}. Add them; voxfit pronounce can help."
        )
    # The dictionary's order is kept, because it settles a tie between words that sound the same.
    places = {word: place for place, word in enumerate(dictionary)}
    listed = sorted((word for word in words if canonical(word) in places), key=lambda word: places[canonical(word)])
    sayable = {word: dictionary[canonical(word)] for word in listed}
    if not sayable:
        raise VoxfitError(f"{path} has no word of the dictionary. Give an `lm` and a `dict` that match.")
    return sayable


def search_settings(path: Path, scratch: Path) -> dict[str, str | None]:
    """What makes a decoder search this language model or grammar."""
    if is_grammar(path):
        return {"lm": None, "jsgf": str(write_one_public_rule(path, scratch))}
    return {"lm": str(plain_copy(path, scratch))}


def as_arpa(path: Path, scratch: Path) -> Path:
    """The file itself if it is ARPA text, or else a conversion of the binary model."""
    copy = plain_copy(path, scratch)
    with copy.open("rb") as file:
        head = file.read(32)
    if not any(mark in head for mark in BINARY_MARKS):
        return path
    with start_workers([], 1, str(path)) as workers:
        workers.call(write_as_arpa, copy, scratch / "converted.arpa")
    return scratch / "converted.arpa"


def plain_copy(path: Path, scratch: Path) -> Path:
    """The model under a name of ours, uncompressed and without a byte order mark.

    PocketSphinx hands the name of a compressed file to a shell, and cannot read past the mark.
    """
    copy = scratch / "language.lm"
    try:
        with xopen(path, "rb", threads=0) as source, copy.open("wb") as target:
            target.write(source.read(len(BOM_UTF8)).removeprefix(BOM_UTF8))
            shutil.copyfileobj(source, target)
    except (EOFError, zlib.error, lzma.LZMAError) as error:
        raise VoxfitError(f"{path} is cut short or damaged. Copy it again.") from error
    return copy
