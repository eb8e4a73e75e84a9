"""Keeping speakers apart, so that a model is judged on voices that it has not heard."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.audio import fingerprint, seconds
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.text import some

HELD_OUT_SHARE = 0.2
ENOUGH_SPEAKERS = 5
"""With fewer, a difference between models may be the luck of one voice."""
LARGEST_HELD_OUT_SHARE = 1 / 3


def hold_out_speakers(utterances: Sequence[Utterance], seed: int = 0) -> tuple[list[Utterance], list[Utterance]]:
    """Split into utterances to train on and those of some speakers; of some utterances, if one person spoke all."""
    one_speaker = len({utterance.speaker for utterance in utterances}) == 1
    groups = [utterance.id if one_speaker else str(utterance.speaker) for utterance in utterances]
    names = sorted(set(groups))
    if len(names) < 2:
        raise VoxfitError("One training utterance is too few to hold some out. Add more speech.")
    fewest = min(ENOUGH_SPEAKERS, int(LARGEST_HELD_OUT_SHARE * len(names)))
    held = set(random.Random(seed).sample(names, max(1, fewest, round(HELD_OUT_SHARE * len(names)))))
    sides: tuple[list[Utterance], list[Utterance]] = [], []
    for utterance, group in zip(utterances, groups, strict=True):
        sides[group in held].append(utterance)
    return sides


def sample_of(utterances: Sequence[Utterance], most_seconds: float) -> list[Utterance]:
    """All of them, or about so many seconds that are spread evenly over them, and so over their speakers."""
    step = max(1.0, sum(map(seconds, utterances)) / most_seconds)
    return [utterances[int(step * number)] for number in range(math.ceil(len(utterances) / step - 1e-9))]


def check_speakers_known(utterances: Sequence[Utterance], corpus: Path) -> None:
    if any(utterance.speaker is None for utterance in utterances):
        raise VoxfitError(
            f"{corpus} does not say who speaks, so models cannot be compared on voices that they have not heard. "
            "Add a speaker column to its list, or a file utt2spk with an id and a speaker on each line."
        )


def check_apart(train: Sequence[Utterance], test: Sequence[Utterance]) -> None:
    """Refuse test speech that is also trained on, under whatever id or file name."""
    by_recording, by_length = defaultdict(list), defaultdict(list)
    for utterance in train:
        by_recording[utterance.audio.resolve(), utterance.channel or 0].append(utterance)
        by_length[round(seconds(utterance), 2)].append(utterance)

    @cache
    def sounds_of_length(length: float) -> dict[bytes | None, Utterance]:
        return {fingerprint(utterance): utterance for utterance in by_length[length]}

    def twin(utterance: Utterance) -> Utterance | None:
        for other in by_recording[utterance.audio.resolve(), utterance.channel or 0]:
            if _shared_seconds(utterance, other) > seconds(utterance) / 2:
                return other
        alike = sounds_of_length(round(seconds(utterance), 2))
        return alike.get(sound) if alike and (sound := fingerprint(utterance)) else None

    if twins := [f"{utterance.id} (as {other.id})" for utterance in test if (other := twin(utterance))]:
        raise VoxfitError(
            f"Test utterances are also in the training part: {some(twins, 3)}. "
            "A model is flattered by speech that it was trained on, so take them out of one part."
        )


def _shared_seconds(one: Utterance, other: Utterance) -> float:
    spans = [each.span or (0, -1) for each in (one, other)]
    return min(math.inf if end == -1 else end for _, end in spans) - max(start for start, _ in spans)


def without_false_speakers(utterances: list[Utterance]) -> list[Utterance]:
    """Folders and ids are no speakers if each is one utterance's own, or if each holds one sentence many times."""
    sentences = {(utterance.speaker, utterance.words) for utterance in utterances}
    speakers = {utterance.speaker for utterance in utterances}
    named_after_id = all(utterance.speaker == utterance.id for utterance in utterances)
    named_after_words = (
        len(utterances) > len(sentences) == len(speakers) > 1 and len({words for _, words in sentences}) > 1
    )
    if named_after_id or named_after_words:
        return [replace(utterance, speaker=None) for utterance in utterances]
    return utterances
