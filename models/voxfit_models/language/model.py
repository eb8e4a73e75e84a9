"""A back-off language model, as an ARPA file holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxfit_models.language.trie import ABSENT, END, START, Trie, renumbering, values_at

LEAST_SPARE = 1e-6
"""The least probability that a history leaves for the words that it does not list."""
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """A word that a history does not list has the shorter history's probability, times the back-off weight."""

    words: Sequence[str]
    trie: Trie
    probabilities: list[np.ndarray]
    backoffs: list[np.ndarray]
    """For each level but the last."""
    frequencies: np.ndarray | None = None
    """Each word's share of the text, where known. A smoothed unigram is its share of the back-offs alone."""

    @classmethod
    def normalised(cls, words: Sequence[str], trie: Trie, listed: Sequence[np.ndarray]) -> Self:
        """With the back-off weights that make each history's probabilities sum to one."""
        unigrams = np.where(trie.keys[0] == START, 0, listed[0])
        probabilities, backoffs = [unigrams / unigrams.sum()], []
        for level in range(1, trie.order):
            used = trie.sum_by_history(level, listed[level])
            room = 1 - trie.sum_by_history(level, probabilities[-1][trie.suffixes[level]])
            lists_all = room < ROUNDING
            allowed = np.where(lists_all, 1, np.minimum(used, 1 - LEAST_SPARE))
            probabilities.append(listed[level] * (allowed / np.maximum(used, ROUNDING**2))[trie.histories(level)])
            backoffs.append(np.where(lists_all, 1, (1 - allowed) / np.maximum(room, ROUNDING)))
        return cls(words, trie, probabilities, backoffs)

    def probabilities_of(self, rows: np.ndarray) -> np.ndarray:
        """Of each row's last word after the others. An `ABSENT` word has none, and cuts a history short."""
        found = values_at(self.probabilities[0], rows[:, -1], 0)
        for level in range(1, min(self.trie.order, rows.shape[1])):
            histories = self.trie.find(rows[:, -level - 1 : -1])
            backed_off = found * values_at(self.backoffs[level - 1], histories, 1)
            found = values_at(self.probabilities[level], self.trie.extend(level, histories, rows[:, -1]), backed_off)
        return found

    def shares_of(self, words: np.ndarray) -> np.ndarray:
        """How likely each word is where nothing is known of its history."""
        return values_at(self.probabilities[0] if self.frequencies is None else self.frequencies, words, 0)

    def ngrams_among(self, words: Sequence[str]) -> list[np.ndarray]:
        """For each level, the n-grams that hold only these words, in their numbers."""
        numbers = renumbering(self.words, words)
        levels = (numbers[self.trie.rows(level)] for level in range(self.trie.order))
        return [rows[(rows != ABSENT).all(axis=1)] for rows in levels]

    def pruned(self, most: int) -> LanguageModel:
        """With the phrases whose loss would cost the most likelihood. Their shorter parts come on top of `most`."""
        trie, costs = self.trie, []
        if sum(map(len, trie.keys[1:])) <= most:
            return self
        likelihoods = self.shares_of(trie.keys[0]).astype(float)
        likelihoods[START] = likelihoods[END]  # as many sentences start as end
        for level in range(1, trie.order):
            histories, own = trie.histories(level), self.probabilities[level]
            likelihoods = likelihoods[histories] * own
            backed_off = self.backoffs[level - 1][histories] * self.probabilities[level - 1][trie.suffixes[level]]
            costs.append(likelihoods * np.log(np.maximum(own, ROUNDING) / np.maximum(backed_off, ROUNDING)))
        least = np.partition(np.concatenate(costs), -most - 1)[-most - 1]
        kept = Trie.of(trie.size, [trie.rows(level)[cost > least] for level, cost in enumerate(costs, 1)])
        listed = [self.probabilities_of(kept.rows(level)) for level in range(kept.order)]
        return replace(self.normalised(self.words, kept, listed), frequencies=self.frequencies)
