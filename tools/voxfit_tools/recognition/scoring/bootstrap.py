"""How far a word error rate would move on another sample of utterances."""

from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    """A word error rate with its 95% interval, alone and against the first model's."""

    wer: float
    interval: tuple[float, float]
    difference: float
    """This model's rate less the first model's."""
    difference_interval: tuple[float, float]

    @property
    def differs(self) -> bool:
        """Whether these utterances tell the model from the first one."""
        return not self.difference_interval[0] <= 0 <= self.difference_interval[1]


def estimates(words: np.ndarray, errors: np.ndarray) -> list[Estimate]:
    """Percentile intervals from `words` per utterance and `errors` per model and utterance.

    Every model is scored on the same resamples, so a difference is free of how hard the utterances are.
    """
    random, table = np.random.default_rng(0), np.vstack([words, errors]).astype(float)
    draws = (np.bincount(random.integers(len(words), size=len(words)), minlength=len(words)) for _ in range(RESAMPLES))
    totals = np.array([table @ times_drawn for times_drawn in draws])
    totals = totals[totals[:, 0] > 0]
    resampled, rates = totals[:, 1:] / totals[:, :1], (errors.sum(axis=1) / words.sum()).tolist()

    def interval(values: np.ndarray) -> tuple[float, float]:
        low, high = np.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
        return low, high

    return [
        Estimate(rate, interval(samples), rate - rates[0], interval(samples - resampled[:, 0]))
        for rate, samples in zip(rates, resampled.T, strict=True)
    ]
