"""The public parts that a recogniser is built from: all but the log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.language.model import LanguageModel
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.trie import Trie
from voxfit_models.vocabulary.lists import WordLists
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.replay.phrases import phrases_of_text
from voxfit_streams.words.arpa import read_language_model
from voxfit_streams.words.word_lists import word_list_file
from voxfit_tools.bundle.cache import cached
from voxfit_tools.bundle.folder import read_bundle, stock_recogniser
from voxfit_tools.recognition.corpora.dictionary import Dictionary, read_dictionary
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.text import read_lines

MOST_PUBLIC_PHRASES = 200_000
"""Kept of the base model and of each text. More make the bundle slower to load, and no more accurate."""
NOISE_MARKS = ("<", "[", "++", "!")
LEAST_BYTES_CACHED = 1 << 20


class Sources(NamedTuple):
    """Where the ingredients are."""

    model: Path
    base: Path
    base_lm: Path
    pronunciations: Path | None
    texts: Sequence[Path]

    @classmethod
    def of(
        cls,
        model: str | Path | None,
        base: str | Path | None,
        base_lm: str | Path | None,
        pronunciations: str | Path | None,
        texts: Sequence[str | Path],
    ) -> Sources:
        """A bundle may stand for any of the first three, and as the model it supplies the other two."""
        bundle = read_bundle(model) if model else None
        defaults, language_bundle = bundle or stock_recogniser(), read_bundle(base_lm) if base_lm else None
        return cls(
            Path(model) if model and not bundle else defaults.model,
            word_list_file(base) if base else defaults.dictionary,
            language_bundle.language_model if language_bundle else Path(base_lm or defaults.language_model),
            Path(pronunciations) if pronunciations else None,
            list(dict.fromkeys(map(Path, texts))),
        )

    @property
    def paths(self) -> list[Path | None]:
        return [self.model, self.base, self.base_lm, self.pronunciations, *self.texts]


@dataclass(frozen=True, eq=False)
class Ingredients:
    """The sources, read and checked."""

    sources: Sources
    model: SphinxModel
    base: Dictionary
    own: Dictionary
    """The user's entries, which win over the base's."""
    base_model: LanguageModel
    texts: list[PhraseCounts]
    language: str
    lists: WordLists
    """The user's, with the dictionaries' words such as wi-fi, which stay whole."""

    @classmethod
    def read(cls, sources: Sources, rules: Rules, lists: WordLists, order: int) -> Ingredients:
        model = read_model(sources.model)
        base = read_dictionary(sources.base, model.definition.phones)
        own = read_dictionary(sources.pronunciations, model.definition.phones) if sources.pronunciations else {}
        own = {word: variants for word, variants in own.items() if not word.startswith(NOISE_MARKS)}
        whole = (word for word in base if not word.isalpha() and is_plain_entry(word))
        lists = replace(lists, checked=frozenset([*whole, *own]))
        texts = [_read_text(path, rules, lists, order) for path in sources.texts]
        return cls(sources, model, base, own, _read_base_model(sources.base_lm), texts, rules.language, lists)


def is_plain_entry(word: str) -> bool:
    """Dictionaries also hold noises, and forms such as "a." and "girls'" that no query is read as."""
    return word.isalpha() or (word[0].isalnum() and word[-1] not in ".'-")


def _read_text(path: Path, rules: Rules, lists: WordLists, order: int) -> PhraseCounts:
    if phrases := phrases_of_text(read_lines(path), rules, lists, order):
        return phrases
    raise VoxfitError(f"{path} has no words. Give `text` a file with a name or a sentence on each line.")


def _read_base_model(path: Path) -> LanguageModel:
    def derive() -> list[np.ndarray]:
        model = read_language_model(path).pruned(MOST_PUBLIC_PHRASES)
        words = np.frombuffer("\n".join(model.words).encode(), np.uint8)
        return [words, *model.trie.keys, *model.probabilities, *model.backoffs]

    if not path.is_file():
        raise VoxfitError(f"{path} is not a file. Give `base_lm` an ARPA or binary Sphinx language model.")
    is_large = path.stat().st_size >= LEAST_BYTES_CACHED
    words, *arrays = cached("base-lm", path.read_bytes(), derive) if is_large else derive()
    order = (len(arrays) + 1) // 3
    keys, probabilities, backoffs = arrays[:order], arrays[order : 2 * order], arrays[2 * order :]
    return LanguageModel(words.tobytes().decode().split("\n"), Trie(keys), probabilities, backoffs)
