"""One model from several. After each history, a model's weight grows with how well it foresaw that history."""

from collections.abc import Sequence

import numpy as np

from voxfit_models.language.model import LanguageModel
from voxfit_models.language.trie import ABSENT, START, Trie, renumbering

LEAST_WEIGHT = 0.02
"""People say what nobody typed on the held-out days, so no model may lose all its weight there."""
UNFORESEEN = 1e-12
"""The likelihood of a history that a model cannot say."""
ROUNDS = 50


def mix(models: Sequence[LanguageModel], weights: Sequence[float], words: Sequence[str], order: int) -> LanguageModel:
    """A model of `words`, each of which one of the models must know."""
    trie = Trie.of(len(words), [rows for model in models for rows in model.ngrams_among(words)[:order]])
    listed = [np.zeros(len(keys)) for keys in trie.keys]
    trust = [np.zeros(len(keys)) for keys in trie.keys]
    ngrams = [trie.rows(level) for level in range(trie.order)]
    for model, weight in zip(models, weights, strict=True):
        numbers, foreseen = renumbering(words, model.words), np.ones(1)
        for level, rows in enumerate(ngrams):
            probabilities, of_history = model.probabilities_of(numbers[rows]), foreseen[trie.histories(level)]
            listed[level] += weight * (of_history + UNFORESEEN) * probabilities
            trust[level] += weight * (of_history + UNFORESEEN)
            foreseen = of_history * probabilities if level else _or_certain(model.shares_of(numbers[:-1]), rows[:, 0])
    return LanguageModel.normalised(words, trie, [part / whole for part, whole in zip(listed, trust, strict=True)])


def best_weights(
    models: Sequence[LanguageModel], words: Sequence[str], rows: np.ndarray, times: np.ndarray
) -> tuple[list[float], float]:
    """The weights under which the rows' last words are likeliest, and that mean log-likelihood.

    Each row is an n-gram of `words` that occurs `times` times. It may be led by `ABSENT` places.
    """
    foreseen, probabilities = np.ones((2, len(models), len(rows)))
    for place, model in enumerate(models):
        own_rows = renumbering(words, model.words)[rows]
        probabilities[place] = model.probabilities_of(own_rows)
        for column in range(rows.shape[1] - 1):
            chances = model.probabilities_of(own_rows[:, : column + 1]) if column else model.shares_of(own_rows[:, 0])
            foreseen[place] *= _or_certain(chances, rows[:, column])
    foreseen += UNFORESEEN
    joint, weights = foreseen * (probabilities + UNFORESEEN), np.full(len(models), 1 / len(models))
    for _ in range(ROUNDS):
        weights *= (joint @ (times / (weights @ joint))) / (foreseen @ (times / (weights @ foreseen)))
        weights = np.maximum(weights / weights.sum(), LEAST_WEIGHT)
    # Two digits are all that matter, and say nothing of any one held-out query.
    weights = np.round(weights / weights.sum(), 2)
    return weights.tolist(), float(np.average(np.log((weights @ joint) / (weights @ foreseen)), weights=times))


def _or_certain(probabilities: np.ndarray, words: np.ndarray) -> np.ndarray:
    """No model has to foresee <s>, or a place with no word."""
    return np.where((words == START) | (words == ABSENT), 1, probabilities)
