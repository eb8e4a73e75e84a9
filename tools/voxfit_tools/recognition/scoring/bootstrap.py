"""How far a word error rate would move on another sample of utterances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A word error rate with its 95% interval, alone and against a baseline's."""

    wer: float
    interval: tuple[float, float]
    difference: float
    """This model's rate less the baseline's."""
    difference_interval: tuple[float, float]

    @property
    def differs(self) -> bool:
        """Whether these utterances tell the model from the baseline."""
        return not self.difference_interval[0] <= 0 <= self.difference_interval[1]


def estimates(
    words: np.ndarray, errors: np.ndarray, speakers: Sequence[str | None] = (), baseline: int = 0
) -> list[Estimate]:
    """Percentile intervals from `words` per utterance and `errors` per model and utterance.

    Every model is scored on the same resamples, so a difference from the `baseline` is free of how hard the utterances
    are. One speaker's utterances are alike, so whole speakers are resampled too, and the wider interval is taken.
    """
    by_utterance = np.vstack([words, errors]).astype(float)
    resampled = [_resampled_rates(by_utterance)]
    if len(set(speakers)) > 1:
        owners = np.unique(np.array(speakers, str), return_inverse=True)[1]
        resampled.append(_resampled_rates(np.array([np.bincount(owners, row) for row in by_utterance])))
    rates = (errors.sum(axis=1) / words.sum()).tolist()
    return [
        Estimate(
            rate,
            _interval([samples[:, model] for samples in resampled]),
            rate - rates[baseline],
            _interval([samples[:, model] - samples[:, baseline] for samples in resampled]),
        )
        for model, rate in enumerate(rates)
    ]


def _resampled_rates(table: np.ndarray) -> np.ndarray:
    """Resamples x models. The table's first row holds words, the others errors, and its columns are drawn."""
    random, units = np.random.default_rng(0), table.shape[1]
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    totals = np.array([table @ times_drawn for times_drawn in draws])
    totals = totals[totals[:, 0] > 0]
    return totals[:, 1:] / totals[:, :1]


def _interval(resamplings: list[np.ndarray]) -> tuple[float, float]:
    tail = (1 - CONFIDENCE) / 2
    lows, highs = zip(*(np.quantile(values, [tail, 1 - tail]).tolist() for values in resamplings), strict=True)
    return min(lows), max(highs)
