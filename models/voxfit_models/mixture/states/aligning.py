"""From no model to a good alignment: each stage trains a better model on the labels of the one before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.margin.recipe import Recipe
from voxfit_models.mixture.margin.transform import learn_transform
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.sample import ROWS_AT_A_TIME
from voxfit_models.mixture.states.speech import STATES, Labels, Space, Speech, Tied, relabelled
from voxfit_models.mixture.states.trees import Forest, add_statistics, grow_forest, phone_questions
from voxfit_models.mixture.states.voices import REAL
from voxfit_models.mixture.training import fit_paths
from voxfit_models.progress import Progress

MONOPHONE_SIZES = (1, 1, 1, 1, 2, 2, 2, 4, 4, 4)
"""The largest mixture in each round. Large ones would learn the first guess's mistakes."""
MONOPHONE_FRAMES = 150_000
"""Plenty for states without context."""
TRIPHONE_SIZE, TRIPHONE_SPLITS, TRIPHONE_ROUNDS = 4, 300, 2
TRIPHONE_FRAMES = 500_000
"""Plenty for so few senones."""
TRANSFORM_FRAMES, TRANSFORM_VOICES = 300_000, 3
"""Plenty for one matrix."""
FEWEST_LEAF_FRAMES = 100
"""Of real speech. A rarer context would only teach a tree its few speakers."""
LOUD_SHARE = 0.3
"""At a flat start, speech is where the energy passes this share of the way from the quiet frames to the loud ones."""


@dataclass(frozen=True, eq=False)
class Aligner:
    """A small model whose only job is to label frames."""

    tied: Tied
    model: MixtureModel

    @classmethod
    def fit(cls, speech: Speech, senones: Labels, tied: Tied, size: int, seed: int, jobs: int) -> Aligner:
        archive = speech.sample(senones, tied.roots, tied.space, 1, TRIPHONE_FRAMES)
        paths = fit_paths(archive, FitOptions(size, seed=seed, smoothing=Recipe.smoothing), jobs=jobs)
        return cls(tied, paths.select(Selection("bic"), paths.overall_for(len(tied.roots))))

    def align(self, speech: Speech, utterances: Iterable[int], jobs: int) -> Labels:
        return speech.align(utterances, self.tied.space, self.model, self.tied.senones(speech.contexts), jobs)


def spread(speech: Speech, utterances: Sequence[int], frames: int) -> Sequence[int]:
    """Every so many of the utterances, which have about this many frames together."""
    return utterances[:: max(1, sum(map(speech.voices.length, utterances)) // frames)]


def learn_aligner(
    speech: Speech, utterances: Sequence[int], known: Labels, dimensions: int, seed: int, jobs: int, progress: Progress
) -> Aligner:
    """`known` labels some utterances with states without context. If it is empty, this is a flat start."""
    sizes = MONOPHONE_SIZES[1::2] if known else MONOPHONE_SIZES  # A good start needs half the rounds.
    phones, rounds = len(speech.phones), len(sizes) + TRIPHONE_ROUNDS
    some = spread(speech, utterances, MONOPHONE_FRAMES)
    tied = Tied(Space(), Forest(STATES * phones, []).leaves(phones))
    senones = known or {utterance: evenly_spaced(speech, utterance) for utterance in some}
    for done, size in enumerate(sizes):
        progress("Aligning", done, rounds)
        aligner = Aligner.fit(speech, senones, tied, size, seed, jobs)
        if not (labels := aligner.align(speech, some, jobs)):
            raise VoxfitError("Every recording is too short for its words. Check the transcripts.")
        senones = relabelled(labels, speech.contexts.roots)
    for done in range(len(sizes), rounds):
        progress("Aligning", done, rounds)
        labels = aligner.align(speech, spread(speech, utterances, TRIPHONE_FRAMES), jobs)
        space = learn_space(speech, labels, aligner.tied, dimensions)
        archive = speech.sample(labels, speech.contexts.roots, space, 1, TRIPHONE_FRAMES)
        tied = Tied(space, learn_forest(speech, labels, archive, TRIPHONE_SPLITS).leaves(phones))
        aligner = Aligner.fit(
            speech, relabelled(labels, tied.senones(speech.contexts)), tied, TRIPHONE_SIZE, seed, jobs
        )
    return aligner


def evenly_spaced(speech: Speech, utterance: int) -> np.ndarray:
    """A first guess at each frame's state: silence at the quiet ends, and equal shares for the phones between."""
    energies, silence = speech.voices.cepstra(utterance, REAL)[:, 0], [speech.language.silence]
    said = [phone for word in speech.transcripts[utterance] for phone in speech.language.pronunciations[word][0]]
    quiet, loud = np.quantile(energies, [0.05, 0.95])
    first, last = np.flatnonzero(energies >= quiet + LOUD_SHARE * (loud - quiet))[[0, -1]]
    stretches = []
    for phones, length in ((silence, first), (said or silence, last + 1 - first), (silence, len(energies) - 1 - last)):
        states = np.array([STATES * speech.phones.index(phone) + state for phone in phones for state in range(STATES)])
        stretches.append(states[np.arange(length) * len(states) // max(1, length)])
    return np.concatenate(stretches).astype(np.int32)


def learn_space(speech: Speech, labels: Labels, tied: Tied, dimensions: int) -> Space:
    """The transform that best tells these senones apart, in any voice."""
    some = {utterance: labels[utterance] for utterance in spread(speech, list(labels), TRANSFORM_FRAMES)}
    senones = relabelled(some, tied.senones(speech.contexts))
    archive = speech.sample(senones, tied.roots, Space(), TRANSFORM_VOICES, TRANSFORM_FRAMES)
    return Space(learn_transform(archive.frames, archive.senones, dimensions).astype(np.float32))


def learn_forest(speech: Speech, labels: Labels, archive: FrameArchive, most_splits: int) -> Forest:
    """`archive` holds the labelled frames, perhaps in several voices."""
    statistics = np.zeros((len(speech.contexts.roots), 2 * archive.dimensions + 1))
    for start in range(0, len(archive), ROWS_AT_A_TIME):
        rows = slice(start, start + ROWS_AT_A_TIME)
        add_statistics(statistics, archive.senones[rows], archive.frames[rows].astype(np.float32))
    by_state = np.zeros((STATES * len(speech.phones), statistics.shape[1]))
    np.add.at(by_state, speech.contexts.roots, statistics)
    questions = phone_questions(by_state.reshape(len(speech.phones), STATES, -1))
    fewest_frames = FEWEST_LEAF_FRAMES * len(archive) / sum(map(len, labels.values()))
    return grow_forest(speech.contexts, statistics, questions, len(by_state), most_splits, fewest_frames)
