"""The words of a language model, in ARPA text or in one of Sphinx's two binary forms."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from xopen import xopen

from voxfit_models.errors import VoxfitError

BINARY_MARKS = (b"Trie Language Model", b"Darpa Trigram LM")
HEAD_BYTES = 1 << 16
"""Room for the comments that may stand above an ARPA model."""
MOST_VOCABULARY_BYTES = 1 << 26


def is_language_model(head: bytes) -> bool:
    """Judged by a file's first `HEAD_BYTES`."""
    return _is_binary(head) or b"\\data\\" in map(bytes.strip, head.removeprefix(BOM_UTF8).splitlines())


def read_words(path: Path) -> list[str]:
    """As the model spells them, sentence marks included. The file may be compressed."""
    try:
        with xopen(path, "rb", threads=0) as file:
            head = file.read(HEAD_BYTES)
        with xopen(path, "rb", threads=0) as file:
            words = _last_strings(file.read()[-MOST_VOCABULARY_BYTES:]) if _is_binary(head) else _unigrams(file)
        if words and is_language_model(head):
            return [word.decode() for word in words]
    except UnicodeDecodeError as error:
        raise VoxfitError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except EOFError, ValueError:
        pass
    raise VoxfitError(f"{path} is not a whole ARPA or binary Sphinx language model. Copy or export it again.")


def _is_binary(head: bytes) -> bool:
    return any(mark in head[:32] for mark in BINARY_MARKS)


def _unigrams(lines: Iterator[bytes]) -> list[bytes]:
    """None at all if the file ends among them. Bytes are split, because a no-break space may stand inside a word."""
    words: list[bytes] = []
    # The comments above the data may explain the format, with its marks.
    if all(any(line.strip().removeprefix(BOM_UTF8) == mark for line in lines) for mark in (b"\\data\\", b"\\1-grams:")):
        for line in lines:
            if line.lstrip().startswith(b"\\"):
                return words
            words += line.split()[1:2]
    return []


def _last_strings(content: bytes) -> list[bytes]:
    """Both binary formats end with a count of bytes, and then that many bytes of words."""
    for order in "<>":
        counts = np.ndarray(len(content) - 4, f"{order}u4", content, strides=(1,))
        places = np.flatnonzero(counts == np.arange(len(counts), 0, -1, dtype=np.uint32))
        if len(places) and content.endswith(b"\0"):
            return content[places[-1] + 4 : -1].split(b"\0")
    return []
