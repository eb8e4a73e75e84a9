"""Queries as word numbers, held in memory so that their phrases can be counted one length at a time."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from voxfit_models.language.trie import ABSENT, END, MARKS, START
from voxfit_models.native.compiled import kernel
from voxfit_models.vocabulary.lexicon import Words

Speller = Callable[[np.ndarray], list[str]]
"""From a lexicon's numbers to words."""

BREAK = -1


class Queries(NamedTuple):
    """Some queries of one day. Each has at least one word."""

    day: int
    text: np.ndarray
    """Each query's words, and then `BREAK`."""
    cookies: np.ndarray
    """The 32 bits of each hash that the cookie rule compares."""
    weights: np.ndarray | None

    @classmethod
    def of(cls, day: int, words: Words) -> Self:
        has_words = np.zeros(len(words.cookies), bool)
        has_words[words.rows] = True
        text = np.empty(len(words.numbers) + np.count_nonzero(has_words), np.int32)
        _write_text(words.numbers, words.rows, text)
        weights = None if words.weights is None else words.weights[has_words]
        return cls(day, text, words.cookies[has_words].astype(np.uint32), weights)

    @property
    def times(self) -> np.ndarray:
        """How many queries each stands for."""
        return np.ones(len(self.cookies)) if self.weights is None else self.weights


class Sentences(NamedTuple):
    """Queries with their own list of words, whatever the floor says of them. They never leave memory."""

    words: list[str]
    text: np.ndarray
    """Each query stands between its marks."""
    times: np.ndarray

    @classmethod
    def of(cls, batches: Sequence[Queries], spell: Speller, step: int = 1) -> Self:
        """Of every `step`th query."""
        text = np.concatenate([batch.text for batch in batches])
        times = np.concatenate([batch.times for batch in batches])[::step]
        text = text[(np.cumsum(text == BREAK) - (text == BREAK)) % step == 0]
        numbers, text = np.unique(text, return_inverse=True)  # BREAK comes first
        starts = np.append(0, np.flatnonzero(text == 0)[:-1] + 1)
        return cls([*MARKS, *spell(numbers[1:])], np.insert(text + END, starts, START), times)

    def respelt(self, respellings: Mapping[str, Sequence[str]]) -> "Sentences":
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


@kernel
def _write_text(numbers: np.ndarray, rows: np.ndarray, text: np.ndarray) -> None:
    size = 0
    for i in range(len(numbers)):
        text[size], text[size + 1] = numbers[i], BREAK
        size += 1 + (i + 1 == len(numbers) or rows[i + 1] != rows[i])
