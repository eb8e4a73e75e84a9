"""Speech corpora, laid out for SphinxTrain or as Kaldi data folders."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.dictionary import Dictionary, read_dictionary
from voxfit_tools.recognition.corpora.kaldi import read_kaldi
from voxfit_tools.recognition.corpora.sphinxtrain import read_sphinxtrain
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import EN_US
from voxfit_tools.recognition.text import some

Part = Literal["train", "test"]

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
LANGUAGE_MODELS = ("*.lm", "*.arpa", "*.lm.bin", "*.lm.DMP", "*.lm.gz", "*.arpa.gz")


@dataclass(frozen=True)
class Corpus:
    """A corpus folder. Its files are read when they are asked for, so that a job needs only those it uses."""

    folder: Path
    dictionary_file: Path | None = None
    """Overrides the folder's own."""
    language_model_file: Path | None = None

    def utterances(self, part: Part) -> list[Utterance]:
        if (self.folder / part / "wav.scp").is_file():
            utterances = read_kaldi(self.folder / part)
        elif lists := sorted(self.folder.glob(f"etc/*{part}.fileids")):
            utterances = read_sphinxtrain(self.folder, _only(lists, "Keep one of them."))
        else:
            raise VoxfitError(
                f"{self.folder} has no {part} part: neither etc/NAME_{part}.fileids (SphinxTrain) "
                f"nor {part}/wav.scp (Kaldi). Give the folder that holds etc/ and wav/, or train/ and test/."
            )
        if not utterances:
            raise VoxfitError(f"The {part} part of {self.folder} lists no utterances.")
        return utterances

    def dictionary(self, model: SphinxModel) -> Dictionary:
        """The words that `model` can say, less its fillers; from PocketSphinx's en-us if the corpus has none."""
        path = self.dictionary_file or self._find(DICTIONARIES, "dict") or _en_us("cmudict-en-us.dict", "dictionary")
        entries = read_dictionary(path, model.definition.phones)
        return {word: sounds for word, sounds in entries.items() if word not in model.fillers}

    def language_model(self) -> Path:
        path = self.language_model_file or self._find(LANGUAGE_MODELS, "lm") or _en_us("en-us.lm.bin", "language model")
        if not path.is_file():
            raise VoxfitError(f"{path} is not a file. Give `lm` an ARPA or binary Sphinx language model.")
        return path.absolute()

    def text_files(self) -> list[Path]:
        """The lists, dictionaries and language models that a job may read."""
        patterns = [f"{place}{name}" for place in ("", "etc/") for name in (*DICTIONARIES, *LANGUAGE_MODELS)]
        found = [file for pattern in (*LISTS, *patterns) for file in self.folder.glob(pattern)]
        return found + [file for file in (self.dictionary_file, self.language_model_file) if file]

    def _find(self, patterns: Sequence[str], option: str) -> Path | None:
        for pattern in patterns:
            if found := sorted([*self.folder.glob(f"etc/{pattern}"), *self.folder.glob(pattern)]):
                return _only(found, f"Choose one with `{option}`.")
        return None


@cache
def _en_us(name: str, what: str) -> Path:
    """Cached so that it is said once."""
    logging.getLogger(__name__).info(f"The corpus has no {what}, so PocketSphinx's {name} is used.")
    return EN_US.parent / name


def _only(candidates: Sequence[Path], advice: str) -> Path:
    if len(candidates) > 1:
        raise VoxfitError(f"The corpus has several files for one purpose: {some(map(str, candidates))}. {advice}")
    return candidates[0]
