"""The words of a language model, which PocketSphinx has no call to list."""

from codecs import BOM_UTF8
from itertools import takewhile
from pathlib import Path

import numpy as np
from xopen import xopen

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.text import comparable

BINARY_MARKS = (b"Trie Language Model", b"Darpa Trigram LM")
MOST_VOCABULARY_BYTES = 1 << 26


def sayable_words(path: Path, dictionary: Dictionary) -> Dictionary:
    """The dictionary in the language model's spelling: the decoder skips a word whose letter case differs."""
    sayable = {word: dictionary[comparable(word)] for word in read_vocabulary(path) if comparable(word) in dictionary}
    if not sayable:
        raise VoxfitError(f"{path} has no word of the dictionary. Give an --lm and a --dict that match.")
    return sayable


def read_vocabulary(path: Path) -> list[str]:
    """The words of an ARPA or binary Sphinx model, as it spells them."""
    try:
        with xopen(path, "rb", threads=0) as file:
            start = file.read(32)
            file.seek(0)
            if any(mark in start for mark in BINARY_MARKS):
                words = _last_strings(file.read()[-MOST_VOCABULARY_BYTES:])
            else:
                found = all(
                    any(line.strip().removeprefix(BOM_UTF8) == mark for line in file)
                    for mark in (b"\\data\\", b"\\1-grams:")
                )
                unigrams = map(bytes.split, takewhile(lambda line: not line.startswith(b"\\"), file))
                words = [fields[1] for fields in unigrams if found and len(fields) > 1]
        if words:
            return [word.decode() for word in words]
    except UnicodeDecodeError as error:
        raise VoxfitError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (EOFError, ValueError):
        pass
    raise VoxfitError(f"{path} is not a whole ARPA or binary Sphinx language model. Give another --lm.")


def without_byte_order_mark(path: Path, scratch: Path) -> Path:
    """The file, or a copy in `scratch` if it starts with the mark, which PocketSphinx cannot read past."""
    with path.open("rb") as file:
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            return path
        (scratch / "language.lm").write_bytes(file.read())
    return scratch / "language.lm"


def _last_strings(content: bytes) -> list[bytes]:
    """Both binary formats end with a count of bytes, and then that many bytes of words."""
    for order in "<>":
        counts = np.ndarray(len(content) - 4, f"{order}u4", content, strides=(1,))
        places = np.flatnonzero(counts == np.arange(len(counts), 0, -1, dtype=np.uint32))
        if len(places) and content.endswith(b"\0"):
            return content[places[-1] + 4 : -1].split(b"\0")
    return []
