"""Forced alignment: the senone of every frame, given what was said."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.progress import Progress, silent
from voxfit_tools.recognition.corpora.dictionary import Dictionary
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.features import check_features
from voxfit_tools.recognition.sphinx.model import SphinxModel
from voxfit_tools.recognition.sphinx.session import AlignedUtterance, Session
from voxfit_tools.recognition.sphinx.workers import start_workers
from voxfit_tools.recognition.text import some

ALIGNMENT_SETTINGS = {"lm": None, "bestpath": False, "beam": 1e-80, "pbeam": 1e-80, "wbeam": 1e-80}
"""The lattice pass can return part of the text, and the default beams lose hard utterances."""


@dataclass(frozen=True, eq=False)
class Alignment:
    """The utterances that were aligned, and those that could not be."""

    aligned: dict[str, AlignedUtterance]
    failed: dict[str, str]
    """Each utterance that is left out, with the reason."""
    missing_words: Counter[str]

    def archive(self, utterances: Iterable[Utterance] | None = None) -> FrameArchive:
        """The frames of all aligned utterances, or of those among `utterances`."""
        ids = list(self.aligned) if utterances is None else [each.id for each in utterances if each.id in self.aligned]
        if not ids:
            raise nothing_aligned(self.failed)
        parts = [self.aligned[name] for name in ids]
        frames, senones = np.vstack([part.frames for part in parts]), np.hstack([part.senones for part in parts])
        return FrameArchive(frames, senones, np.array(ids), np.array([len(part.senones) for part in parts]))

    def warn(self) -> None:
        warn_of_failures(self.failed)


def warn_of_failures(failed: Mapping[str, str]) -> None:
    if failed:
        logging.getLogger(__name__).warning(f"Could not align {_reasons(failed)}.")


def nothing_aligned(failed: Mapping[str, str]) -> VoxfitError:
    return VoxfitError(f"No utterance could be aligned: {_reasons(failed)}. Check the transcripts, `dict` and `model`.")


def _reasons(failed: Mapping[str, str]) -> str:
    return some((f"{name} ({reason})" for name, reason in failed.items()), 3)


def align(
    utterances: Sequence[Utterance],
    model: SphinxModel,
    dictionary: Dictionary,
    *,
    raw: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Alignment:
    """Align each utterance with its words, on all cores. With `raw`, frames skip the model's feature transform."""
    check_features(model)
    alignment = Alignment({}, {}, Counter())
    sayable = []
    for utterance in utterances:
        words = tuple(word for word in utterance.words if word not in model.fillers)
        if missing := [word for word in words if word not in dictionary]:
            alignment.missing_words.update(missing)
            alignment.failed[utterance.id] = f"not in the dictionary: {' '.join(dict.fromkeys(missing))}"
        else:
            sayable.append(replace(utterance, words=words))
    with start_workers(sayable, jobs, f"the model {model.folder}") as workers:
        used = {word: dictionary[word] for utterance in sayable for word in utterance.words}
        settings = ALIGNMENT_SETTINGS | workers.settings_for(model, used)
        work = partial(Session.align, transform=None if raw else model.transform)
        results = workers.map(Session, work, sayable, settings, "Aligning", progress)
        for utterance, result in zip(sayable, results, strict=True):
            if isinstance(result, str):
                alignment.failed[utterance.id] = result
            else:
                alignment.aligned[utterance.id] = result
    return alignment
