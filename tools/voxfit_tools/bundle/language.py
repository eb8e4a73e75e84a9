"""A recogniser's language model: the log's, mixed with the public ones by weights that held-out days choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxfit_models.language.daily_phrases import DailyPhrases
from voxfit_models.language.estimation import estimate
from voxfit_models.language.mixing import best_weights, mix
from voxfit_models.language.model import LanguageModel
from voxfit_models.language.phrases import PhraseCounts
from voxfit_models.language.sentences import Sentences
from voxfit_models.language.trie import ABSENT, END, MARKS, renumbering
from voxfit_models.vocabulary.days import day_number
from voxfit_streams.replay.phrases import HeldOut
from voxfit_tools.bundle.ingredients import MOST_PUBLIC_PHRASES, Ingredients
from voxfit_tools.bundle.lexicon import ChosenWords

HALF_WEIGHT_DAYS = (16, 4, 1, 0.25)
"""Tried in turn after equal weights, until one does no better."""
LEAST_GAIN = 0.002
"""In log-likelihood for each word. A smaller one is chance."""
USUAL_BASE_WEIGHT, USUAL_TEXT_WEIGHT = 0.02, 0.1
"""For a log of which no day can be held out."""


class Trial(NamedTuple):
    """How a model of the earlier days does on the held-out ones."""

    words: int
    oov_rate: float
    base_oov_rate: float
    perplexity: float
    base_perplexity: float
    """Both are over the words that each model has, and the ends of queries."""


@dataclass(frozen=True)
class Recipe:
    """How the models are mixed."""

    weights: list[float]
    """Of the log, the base model, and each text."""
    half_weight_days: float | None = None
    trial: Trial | None = None


class Mixer:
    """Makes models of one lexicon from any counts of the log."""

    def __init__(self, chosen: ChosenWords, parts: Ingredients, order: int) -> None:
        self._chosen, self._order = chosen, order
        self._public = [parts.base_model, *(estimate(text).pruned(MOST_PUBLIC_PHRASES) for text in parts.texts)]

    def model(self, phrases: PhraseCounts, weights: Sequence[float]) -> LanguageModel:
        of_log = self._of_log(phrases)
        return mix([of_log, *self._public], weights, [*MARKS, *sorted(of_log.words[len(MARKS) :])], self._order)

    def usual_recipe(self) -> Recipe:
        weights = [USUAL_BASE_WEIGHT, *[USUAL_TEXT_WEIGHT / max(1, len(self._public) - 1)] * (len(self._public) - 1)]
        return Recipe([round(1 - sum(weights), 2), *weights])

    def best_recipe(self, daily: DailyPhrases, held_out: HeldOut) -> Recipe:
        """The earlier days must pass the floor by themselves, as they would have before the held-out days came."""
        last, queries = day_number(held_out.days.start) - 1, held_out.queries.respelt(self._chosen.respellings)
        rows, times = queries.ngrams(self._order)
        best = None
        for days in (None, *(HALF_WEIGHT_DAYS if last > min(daily.queries) else ())):
            of_log = self._of_log(daily.up_to(last, days))
            known = renumbering(queries.words, of_log.words)[rows[:, -1]] != ABSENT
            weights, score = best_weights([of_log, *self._public], queries.words, rows[known], times[known])
            if best and score < best.score + LEAST_GAIN:
                break
            best = _Candidate(score, weights, days, of_log)
        assert best
        model = mix([best.of_log, *self._public], best.weights, best.of_log.words, self._order)
        (oov_rate, perplexity), (base_oov_rate, base_perplexity) = (
            _score(m, queries) for m in (model, self._public[0])
        )
        trial = Trial(int(times[rows[:, -1] != END].sum()), oov_rate, base_oov_rate, perplexity, base_perplexity)
        return Recipe(best.weights, best.half_weight_days, trial)

    def _of_log(self, phrases: PhraseCounts) -> LanguageModel:
        return estimate(self._chosen.counts_of(phrases), self._chosen.public)


class _Candidate(NamedTuple):
    score: float
    weights: list[float]
    half_weight_days: float | None
    of_log: LanguageModel


def _score(model: LanguageModel, queries: Sentences) -> tuple[float, float]:
    """The OoV rate and the perplexity."""
    rows, times = queries.ngrams(model.trie.order)
    probabilities = model.probabilities_of(renumbering(queries.words, model.words)[rows])
    known, is_word = probabilities > 0, rows[:, -1] != END
    perplexity = np.exp(-np.average(np.log(probabilities[known]), weights=times[known]))
    return float(np.average(~known[is_word], weights=times[is_word])), float(perplexity)
