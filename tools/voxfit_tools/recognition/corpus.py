"""A speech corpus, in any of its layouts: utterances, a dictionary and a language model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.dictionary import Dictionary, read_dictionary, read_spellings
from voxfit_tools.recognition.corpora.layouts import Part, is_recipe, only, read_parts, read_recipe_part
from voxfit_tools.recognition.corpora.speakers import hold_out_speakers
from voxfit_tools.recognition.corpora.spelling import dictionary_words, is_plain
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import EN_US

LEXICONS = [f"{folder}{name}.txt" for name in ("lexicon", "lexiconp") for folder in ("", "dict/", "local/dict/")]
DICTIONARIES = ("*.dic", "*.dict", *LEXICONS)
LISTS = (
    "etc/*.fileids",
    "etc/*.transcription",
    "etc/*.filler",
    "*/wav.scp",
    "*/text",
    "*/segments",
    "*/utt2spk",
    "*/spk2utt",
)
LANGUAGE_MODELS = ("*.lm", "*.arpa", "*.lm.bin", "*.lm.DMP", "*.lm.gz", "*.arpa.gz", "*.gram", "*.jsgf")


@dataclass(frozen=True)
class Corpus:
    """A corpus folder or list. Its files are read when they are asked for, so that a job needs only those it uses."""

    folder: Path
    dictionary_file: Path | None = None
    """Overrides the folder's own."""
    language_model_file: Path | None = None
    added_words: Dictionary = field(default_factory=dict, compare=False)
    """Pronunciations for words that the dictionary lacks."""
    models_own_transcripts: bool = False
    """Whether `language_model_file` was made of the training transcripts."""

    def utterances(self, part: Part) -> list[Utterance]:
        """If the corpus is in one piece, the test part is some of its speakers, always the same."""
        if not (utterances := self._written(part)):
            problem = "has no {} part" if utterances is None else "lists no utterances in its {} part"
            raise VoxfitError(
                f"{self.folder} {problem.format(part)}. Give a folder with etc/ and wav/ (SphinxTrain), train/ and "
                "test/ (Kaldi), a metadata.csv, or audio with .txt files beside it."
            )
        if all(is_plain(word) for utterance in utterances for word in utterance.words):
            return utterances
        known, prose = read_spellings(self.dictionary_path()), not is_recipe(self.folder)
        return [replace(each, words=dictionary_words(each.words, known, prose)) for each in utterances]

    def has(self, part: Part) -> bool:
        return self._written(part) is not None

    @property
    def in_one_piece(self) -> bool:
        """Whether the test part is voxfit's choice."""
        return not is_recipe(self.folder) and list(self._parts) == ["train"]

    def _written(self, part: Part) -> list[Utterance] | None:
        if is_recipe(self.folder):
            return read_recipe_part(self.folder, part)
        if self.in_one_piece:
            return hold_out_speakers(self._parts["train"])[part == "test"]
        return self._parts.get(part)

    @cached_property
    def _parts(self) -> dict[Part, list[Utterance]]:
        return read_parts(self.folder)

    def dictionary(self, model: SphinxModel) -> Dictionary:
        """The words that `model` can say, less its fillers."""
        entries = read_dictionary(self.dictionary_path(), model.definition.phones) | self.added_words
        return {word: sounds for word, sounds in entries.items() if word not in model.fillers}

    def dictionary_path(self) -> Path:
        """PocketSphinx's US English, if the corpus has none."""
        return self.dictionary_file or self._find(DICTIONARIES, "dict") or _en_us("cmudict-en-us.dict", "dictionary")

    def own_language_model(self) -> Path | None:
        return self.language_model_file or self._find(LANGUAGE_MODELS, "lm")

    def language_model(self) -> Path:
        path = self.own_language_model() or _en_us("en-us.lm.bin", "language model")
        if not path.is_file():
            raise VoxfitError(f"{path} is not a file. Give `lm` an ARPA or binary Sphinx language model, or a grammar.")
        return path.absolute()

    def text_files(self) -> list[Path]:
        """The lists, dictionaries and language models that a job may read."""
        patterns = [f"{place}{name}" for place in ("", "etc/") for name in (*DICTIONARIES, *LANGUAGE_MODELS)]
        found = [file for pattern in (*LISTS, *patterns) for file in self.folder.glob(pattern)]
        return found + [file for file in (self.dictionary_file, self.language_model_file) if file]

    def _find(self, patterns: Sequence[str], option: str) -> Path | None:
        home = self.folder.parent if self.folder.is_file() else self.folder
        for pattern in patterns:
            if found := sorted([*home.glob(f"etc/{pattern}"), *home.glob(pattern)]):
                return only(found, f"Choose one with `{option}`.")
        return None


@cache
def _en_us(name: str, what: str) -> Path:
    """Cached so that it is said once."""
    logging.getLogger(__name__).info(f"The corpus has no {what}, so PocketSphinx's {name} is used.")
    return EN_US.parent / name
