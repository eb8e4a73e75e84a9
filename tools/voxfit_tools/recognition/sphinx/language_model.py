"""A language model, made ready for PocketSphinx."""

import lzma
import shutil
import zlib
from codecs import BOM_UTF8
from pathlib import Path

from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.spelling import canonical
from voxfit_streams.words.language_models import read_words
from voxfit_tools.recognition.corpora.dictionary import Dictionary


def sayable_words(path: Path, dictionary: Dictionary) -> Dictionary:
    """The dictionary in the language model's spelling: the decoder skips a word whose letter case differs."""
    sayable = {word: dictionary[canonical(word)] for word in read_words(path) if canonical(word) in dictionary}
    if not sayable:
        raise VoxfitError(f"{path} has no word of the dictionary. Give an `lm` and a `dict` that match.")
    return sayable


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
