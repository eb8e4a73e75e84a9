"""Queries as text, on which a language model is tried."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.language.trie import ABSENT, END, MARKS, START
from voxfit_models.vocabulary.lexicon import Spellings
from voxfit_models.vocabulary.queries import BREAK, Queries


class Sentences(NamedTuple):
    """Queries with their own list of words, whatever the floor says of them. They are never written."""

    words: list[str]
    text: np.ndarray
    """Each query stands between its marks."""
    times: np.ndarray

    @classmethod
    def of(cls, queries: Queries, spellings: Spellings, wanted: slice = slice(None)) -> Self:
        is_wanted, is_break = np.zeros(len(queries.cookies), np.bool_), queries.text == BREAK
        is_wanted[wanted] = True
        numbers, text = np.unique(queries.text[is_wanted[is_break.cumsum() - is_break]], return_inverse=True)
        starts = np.append(0, np.flatnonzero(text == 0)[:-1] + 1)  # BREAK comes first
        words = [*MARKS, *spellings.of(numbers[1:]).strings()]
        return cls(words, np.insert(text + END, starts, START), queries.times[wanted])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        words = [*MARKS, *sorted({word for part in parts for word in part.words[len(MARKS) :]})]
        numbers = {word: number for number, word in enumerate(words)}
        texts = [np.array([numbers[word] for word in part.words])[part.text] for part in parts]
        return cls(words, np.concatenate(texts), np.concatenate([part.times for part in parts]))

    def respelt(self, respellings: Mapping[str, Sequence[str]]) -> Sentences:
        numbers = {word: number for number, word in enumerate(self.words)}
        runs = [
            [numbers.setdefault(part, len(numbers)) for part in respellings.get(word, [word])] for word in self.words
        ]
        return Sentences(
            list(numbers), np.array([part for word in self.text.tolist() for part in runs[word]]), self.times
        )

    def ngrams(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        """A row for each word and each </s>, with its history, and how many times it stands for."""
        places, sentences = np.flatnonzero(self.text != START), np.cumsum(self.text == START) - 1
        spans = np.maximum(places[:, None] + np.arange(1 - order, 1), -1)
        is_inside = (spans >= 0) & (sentences[spans] == sentences[places, None])
        return np.where(is_inside, self.text[spans], ABSENT), self.times[sentences[places]].astype(float)
