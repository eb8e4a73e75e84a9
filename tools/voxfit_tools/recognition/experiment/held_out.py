"""The choice of a model, on training speakers that the candidates have not heard."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.sample import pooled
from voxfit_tools.recognition.decode import references
from voxfit_tools.recognition.experiment.steps import frames_of
from voxfit_tools.recognition.experiment.trainer import Trainer
from voxfit_tools.recognition.scoring.bootstrap import Estimate, estimates
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.word_errors import word_errors


@dataclass(frozen=True)
class HeldOut:
    """How each model did on training speakers that it was trained without."""

    speakers: int
    words: int
    base_handicap: float | None
    """What was added to the base's rate because it was trained on these speakers; None if it was not."""
    rates: dict[str, Estimate]
    told_apart: frozenset[tuple[str, str]] = frozenset()
    """The pairs of rows whose difference is more than chance explains."""
    new_voices: bool = True
    """False if one person spoke everything, so that only utterances could be held out."""

    def alike(self, name: str) -> list[str]:
        return [other for other in self.rates if other != name and (name, other) not in self.told_apart]

    def best(self, gaussians: Mapping[str, int], budget: int | None) -> str:
        """The row with the fewest errors that fits the budget. Ties go to the base, then to the smaller model."""
        fitting = [name for name in self.rates if budget is None or gaussians[name] <= budget] or list(self.rates)
        return min(fitting, key=lambda name: (self.rates[name].wer, name != "base", gaussians[name]))


def judge_on_held_out(full: Trainer) -> HeldOut:
    """Train every row again without some speakers, and decode those."""
    (kept, held), partial = full.sides, full.without_held_out()
    steps = partial.steps
    said = references(held, steps.base)

    def errors_of(model: Path, name: str) -> np.ndarray:
        return word_errors(said, steps.heard(held, model, f"Decoding held-out speakers with {name}")).utterance_errors

    base = word_errors(said, steps.heard(held, steps.base.folder, "Decoding held-out speakers with base"))
    errors, handicap = {"base": base.utterance_errors}, None
    if steps.base.continuous:
        familiar = errors_of(full.like_base(), "a stand-in")
        # Margin training moves the means away, but shows itself by beating a model that has heard these speakers.
        beats_it = base.errors <= familiar.sum()
        if beats_it or was_trained_on(steps.base, partial.archive, frames_of(full.archive, list(said))):
            # Charge the base what a model of its size gains by having heard them.
            gain = errors_of(partial.like_base(), "a second stand-in") - familiar
            gain *= gain.sum() > 0
            errors["base"], handicap = errors["base"] + gain, int(gain.sum()) / base.words
    errors |= {name: errors_of(partial.model(name), name) for name in full.plan.names}
    speakers, table = [each.speaker for each in held], np.array(list(errors.values()))
    against = {name: estimates(base.utterance_words, table, speakers, place) for place, name in enumerate(errors)}
    apart = {
        (name, other) for name in errors for other, rate in zip(errors, against[name], strict=True) if rate.differs
    }
    rates = dict(zip(errors, against["base"], strict=True))
    return HeldOut(
        len(set(speakers)), base.words, handicap, rates, frozenset(apart), kept[0].speaker != held[0].speaker
    )


def was_trained_on(model: SphinxModel, some: FrameArchive, others: FrameArchive) -> bool:
    """Whether the model's senone means lie closer to the means of these frames than sampling error allows.

    The gap between two groups of speakers measures that error. A model of other speech is at least that far off.
    """
    centres, close = model.collapsed(), []
    groups = rows_by_senone(some.senones), rows_by_senone(others.senones)
    for senone in groups[0].keys() & groups[1].keys():
        first, second = pooled(some.frames, groups[0][senone]).means, pooled(others.frames, groups[1][senone]).means
        share = len(groups[1][senone]) / (len(groups[0][senone]) + len(groups[1][senone]))
        offset = ((centres.means[senone] - first - share * (second - first)) ** 2 / centres.variances[senone]).sum()
        chance = share * (1 - share) * ((second - first) ** 2 / centres.variances[senone]).sum()
        close.append(offset < chance / 2)
    return 2 * sum(close) > len(close)
