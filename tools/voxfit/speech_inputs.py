"""What the jobs of `speech` start from: a corpus, and a model folder or a bundle."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.bundle.folder import read_bundle
from voxfit_tools.recognition.corpora.layouts import Part
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import Settings, references
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx_model import model_files, read_model
from voxfit_tools.recognition.text import some

OptionalPath = str | Path | None


@dataclass(frozen=True)
class SpeechInputs:
    """A corpus with the dictionary and language model to use on it, and a model."""

    corpus: Corpus
    base: SphinxModel
    settings: Settings
    """The decoder's settings, unless the user asks for others."""

    @classmethod
    def open(
        cls, corpus: str | Path, model: OptionalPath, dictionary: OptionalPath, lm: OptionalPath = None
    ) -> "SpeechInputs":
        """A bundle supplies whichever of the dictionary and the language model is not given."""
        bundle = read_bundle(model) if model else None
        if bundle:
            model, dictionary, lm = bundle.model, dictionary or bundle.dictionary, lm or bundle.language_model
        words, phrases = (Path(path) if path else None for path in (dictionary, lm))
        return cls(Corpus(Path(corpus), words, phrases), read_model(model), "pocketsphinx" if bundle else "sphinxtrain")

    def files(self) -> list[Path]:
        return [*self.corpus.text_files(), *model_files(self.base.folder)]

    def with_pronunciations(self, part: Part = "train") -> "SpeechInputs":
        """The words of this part that the dictionary lacks are looked up in en-us's, or else guessed."""
        from voxfit_tools.bundle.corpus_words import missing_pronunciations

        said = Counter(word for words in references(self.corpus.utterances(part), self.base).values() for word in words)
        wanted = (word for word, _ in said.most_common())
        looked_up, guessed = missing_pronunciations(self.corpus.dictionary(self.base), said, wanted, self.base)
        if added := looked_up | guessed:
            logging.getLogger(__name__).info(f"The dictionary lacks {some(added)}, so voxfit supplied pronunciations.")
        return replace(self, corpus=replace(self.corpus, added_words=added))

    @contextmanager
    def with_language_model(self) -> Iterator[Corpus]:
        """The corpus, with a trigram model of its training transcripts if it has no language model."""
        if self.corpus.own_language_model() or not self.corpus.has("train"):
            yield self.corpus
            return
        from voxfit_models.language.estimation import model_of_sentences
        from voxfit_streams.words.arpa import write_arpa

        logging.getLogger(__name__).info(
            "The corpus has no language model, so one is made of its training transcripts."
        )
        sentences = [words for words in references(self.corpus.utterances("train"), self.base).values() if words]
        if not sentences:
            raise VoxfitError(f"The transcripts of the train part of {self.corpus.folder} hold no words.")
        with tempfile.TemporaryDirectory(prefix="voxfit-") as scratch:
            write_arpa(path := Path(scratch) / "transcripts.arpa", model_of_sentences(sentences))
            yield replace(self.corpus, language_model_file=path, models_own_transcripts=True)


def model_folder(path: str | Path) -> Path:
    """The folder itself, or a bundle's model."""
    bundle = read_bundle(path)
    return bundle.model if bundle else Path(path)
