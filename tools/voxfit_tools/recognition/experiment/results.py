"""What an experiment found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxfit_tools.recognition.corpora.dictionary import Dictionary, as_text
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.experiment.held_out import HeldOut
from voxfit_tools.recognition.scoring.bootstrap import Estimate
from voxfit_tools.recognition.scoring.by_speaker import rates_by_speaker
from voxfit_tools.recognition.word_errors import WordErrors

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Score:
    """One model on one part of the corpus."""

    errors: WordErrors
    rate: Estimate


@dataclass(frozen=True)
class Cost:
    """Of decoding the test set."""

    cpu_seconds: float
    real_time_factor: float
    memory_bytes: int | None


@dataclass(frozen=True)
class Row:
    """One model of an experiment, with its size and its scores."""

    name: str
    model: Path
    gaussians: int
    average_components: float
    train: Score
    test: Score
    cost: Cost
    held_out: Estimate
    normalised_likelihood: float | None
    """The test frames' log-likelihood under `none` over that under this model, if it scores the same frames."""
    bytes: int
    streaming: WordErrors | None = None
    """On the test set, from a cold start, if that was measured."""

    @property
    def streaming_wer(self) -> float | None:
        return self.streaming.wer if self.streaming else None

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
            "test_decoding_cpu_seconds": self.cost.cpu_seconds,
            "real_time_factor": self.cost.real_time_factor,
            "memory_bytes": self.cost.memory_bytes,
            "test_streaming_wer": self.streaming_wer,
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
    test_utterances: Sequence[Utterance]
    guessed_words: Dictionary

    @property
    def by_speaker(self) -> list[dict[str, Any]]:
        """The recommended model on each test speaker, beside the base."""
        base, best = self.rows[0], self.recommended
        assert best.streaming
        return rates_by_speaker(
            [utterance.speaker for utterance in self.test_utterances],
            base.test.errors.utterance_words,
            wer=best.test.errors.utterance_errors,
            streaming_wer=best.streaming.utterance_errors,
            base_wer=base.test.errors.utterance_errors,
        )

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
            "by_speaker": self.by_speaker,
            "guessed_words": as_text(self.guessed_words),
            "failed": self.failed,
            "warnings": self.warnings,
        }
