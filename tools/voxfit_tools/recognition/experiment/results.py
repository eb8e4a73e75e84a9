"""What an experiment found."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_tools.recognition.experiment.held_out import HeldOut
from voxfit_tools.recognition.scoring.bootstrap import Estimate
from voxfit_tools.recognition.word_errors import WordErrors

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Score:
    """One model on one part of the corpus."""

    errors: WordErrors
    rate: Estimate
    cpu_seconds: float


@dataclass(frozen=True)
class Row:
    """One model of an experiment, with its size and its scores."""

    name: str
    model: Path
    gaussians: int
    average_components: float
    train: Score
    test: Score
    held_out: Estimate
    normalised_likelihood: float | None
    """The test frames' log-likelihood under `none` over that under this model, if it scores the same frames."""
    bytes: int

    def summary(self) -> dict[str, object]:
        figures: dict[str, object] = {
            "name": self.name,
            "model": str(self.model),
            "gaussians": self.gaussians,
            "bytes": self.bytes,
            "average_components": self.average_components,
            "train_accuracy": self.train.errors.accuracy,
            "test_accuracy": self.test.errors.accuracy,
            "normalised_test_likelihood": self.normalised_likelihood,
            "test_decoding_cpu_seconds": self.test.cpu_seconds,
        }
        for part, rate in (("train", self.train.rate), ("test", self.test.rate), ("held_out", self.held_out)):
            figures[f"{part}_wer"], figures[f"{part}_wer_interval"] = rate.wer, rate.interval
            figures[f"{part}_wer_difference"] = rate.difference
            figures[f"{part}_wer_difference_interval"] = rate.difference_interval
        return figures


@dataclass(frozen=True, eq=False)
class Experiment:
    """Every model's figures, and the model to take."""

    corpus: Path
    base: Path
    budget: int | None
    rows: list[Row]
    """The base model's first."""
    recommended: Row
    held_out: HeldOut
    senones: np.ndarray
    """Those that have training frames."""
    misclassified: np.ndarray | None
    """For each of the model's senones, false negatives and false positives, if `mbic` was among the criteria."""
    failed: dict[str, str]
    """Utterances that could not be aligned, and why. They are decoded and scored, but not trained on."""
    warnings: list[str]
    """What about the corpus limits the figures."""

    @property
    def as_good(self) -> list[str]:
        """The other rows within the budget that the held-out speakers cannot tell from the recommended one."""
        fitting = {row.name for row in self.rows if self.budget is None or row.gaussians <= self.budget}
        return [name for name in self.held_out.alike(self.recommended.name) if name in fitting]

    def summary(self) -> dict[str, object]:
        return {
            "format_version": FORMAT_VERSION,
            "results": [row.summary() for row in self.rows],
            "recommended": self.recommended.name,
            "as_good_as_recommended": self.as_good,
            "budget": self.budget,
            "held_out_speakers": self.held_out.speakers,
            "base_handicap": self.held_out.base_handicap,
            "failed": self.failed,
            "warnings": self.warnings,
        }
