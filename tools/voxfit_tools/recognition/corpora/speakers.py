"""Keeping speakers apart, so that a model is judged on voices that it has not heard."""

import random
from collections.abc import Sequence

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.utterance import Utterance

HELD_OUT_SHARE = 0.2


def hold_out_speakers(
    utterances: Sequence[Utterance], share: float = HELD_OUT_SHARE, seed: int = 0
) -> tuple[list[Utterance], list[Utterance]]:
    """Split into utterances to train on and those of `share` of the speakers; of the utterances, if one spoke all."""
    groups = [utterance.speaker for utterance in utterances]
    if len(set(groups)) == 1:
        groups = [utterance.id for utterance in utterances]
    names = sorted(set(groups))
    if len(names) < 2:
        raise VoxfitError("One training utterance is too few to hold some out. Add more speech.")
    held = set(random.Random(seed).sample(names, min(max(1, round(share * len(names))), len(names) - 1)))
    sides: tuple[list[Utterance], list[Utterance]] = [], []
    for utterance, group in zip(utterances, groups, strict=True):
        sides[group in held].append(utterance)
    return sides
