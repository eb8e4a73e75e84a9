"""Counts of words and phrases: all that a language model is estimated from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from voxfit_models.language.trie import END, MARKS, START, Trie


@dataclass(frozen=True, eq=False)
class PhraseCounts:
    """Some of a text's n-grams, with <s> and </s>. What is left out shows only as a gap in the shorter ones' counts."""

    words: Sequence[str]
    trie: Trie
    counts: list[np.ndarray]
    """By level. They may be weighted, and so need not be whole."""
    withheld: float = 0
    """How often the text has a word that is not among `words`."""

    @classmethod
    def of(cls, counts: Mapping[tuple[str, ...], float], tokens: float) -> Self:
        """`tokens` counts all the text's words, listed or not, and no sentence marks."""
        words = [*MARKS, *sorted({word for phrase in counts for word in phrase} - set(MARKS))]
        numbers = {word: number for number, word in enumerate(words)}
        parts = []
        for length in range(1, max(map(len, counts), default=1) + 1):
            phrases = [phrase for phrase in counts if len(phrase) == length]
            rows = np.array([numbers[word] for phrase in phrases for word in phrase], np.int64).reshape(-1, length)
            parts.append((rows, np.array([counts[phrase] for phrase in phrases], float)))
        listed = sum(counts.get((word,), 0) for word in words[len(MARKS) :])
        return cls.of_rows(words, parts, max(0, tokens - listed))

    @classmethod
    def of_rows(cls, words: Sequence[str], parts: Sequence[tuple[np.ndarray, np.ndarray]], withheld: float) -> Self:
        """From pairs of n-grams and their counts. An n-gram that is given twice gets the sum."""
        trie = Trie.of(len(words), [rows for rows, _ in parts])
        counts = [np.zeros(len(keys)) for keys in trie.keys]
        for rows, part in parts:
            np.add.at(counts[rows.shape[1] - 1], trie.find(rows), part)
        return cls(words, trie, counts, withheld)

    @classmethod
    def of_sentences(cls, sentences: Iterable[Sequence[str]], order: int) -> Self:
        """Every n-gram, however rare, so this is for public text only."""
        numbers = {mark: number for number, mark in enumerate(MARKS)}
        marked = ((MARKS[START], *sentence, MARKS[END]) for sentence in sentences if sentence)
        text = np.array([numbers.setdefault(word, len(numbers)) for sentence in marked for word in sentence], np.int64)
        return cls.of_text(list(numbers), text, order)

    @classmethod
    def of_text(cls, words: Sequence[str], text: np.ndarray, order: int) -> Self:
        """The same, from word numbers in which each sentence stands between its marks."""
        keys, counts = [np.arange(len(words))], [np.bincount(text, minlength=len(words)).astype(float)]
        ends, places = np.arange(len(text)), text.astype(np.int64)
        for _ in range(1, order):
            goes_on = text[ends] != END
            ends = ends[goes_on] + 1
            wanted = places[goes_on] * len(words) + text[ends]
            distinct, places, times = np.unique(wanted, return_inverse=True, return_counts=True)
            keys.append(distinct)
            counts.append(times.astype(float))
        return cls(words, Trie(keys), counts)

    def word_counts(self) -> dict[str, float]:
        return dict(zip(self.words[len(MARKS) :], self.counts[0][len(MARKS) :].tolist(), strict=True))

    def only(self, wanted: Iterable[str]) -> PhraseCounts:
        """As if the other words had been withheld, with every phrase that holds one."""
        kept = {*MARKS, *wanted}
        longer = (np.ones(len(keys), bool) for keys in self.trie.keys[1:])
        return self.where([np.array([word in kept for word in self.words]), *longer])

    def where(self, wanted: Sequence[np.ndarray]) -> PhraseCounts:
        """As if the other n-grams of each level had been withheld, with every longer one that holds them."""
        if all(flags.all() for flags in wanted):
            return self
        trie, kept = self.trie, [wanted[0] | (self.trie.keys[0] < len(MARKS))]
        words = list(compress(self.words, kept[0].tolist()))
        keys, word_places = [np.arange(len(words))], kept[0].cumsum() - 1
        for level in range(1, trie.order):
            histories, places = trie.histories(level), kept[-1].cumsum() - 1
            kept.append(wanted[level] & kept[-1][histories] & kept[-1][trie.suffixes[level]])
            keys.append((places[histories] * len(words) + word_places[trie.last_words(level)])[kept[-1]])
        counts = [counts[flags] for counts, flags in zip(self.counts, kept, strict=True)]
        return PhraseCounts(words, Trie(keys), counts, self.withheld + self.counts[0][~kept[0]].sum())
