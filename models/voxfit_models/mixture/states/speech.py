"""Training speech: each utterance's cepstra in several voices, and the graph of what was said in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.margin.graph import Hmms, expand
from voxfit_models.mixture.margin.network import Language
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.states.features import with_differences
from voxfit_models.mixture.states.trees import Contexts
from voxfit_models.mixture.states.viterbi import SentenceGraph, best_path
from voxfit_models.mixture.statistics import Scorer

STATES = 3
"""Of each phone's HMM. Each can repeat or lead to the next."""
STAY = 0.7
"""The chance of repeating while aligning. It hardly matters beside the Gaussians."""
PAUSE = 0.5
"""The chance of a pause between two words, likewise."""

Labels = dict[int, np.ndarray]
"""By the number of an utterance that is aligned, a number for each of its frames."""


@dataclass(frozen=True, eq=False)
class Space:
    """The features that a model scores."""

    transform: np.ndarray | None = None

    def frames(self, cepstra: np.ndarray) -> np.ndarray:
        frames = with_differences(cepstra.astype(np.float32))
        return frames if self.transform is None else frames @ self.transform.T


@dataclass(frozen=True, eq=False)
class Speech:
    """The graphs' states are rows of `contexts`, so one set of graphs serves every way of tying them."""

    phones: Sequence[str]
    voices: Sequence[Sequence[np.ndarray]]
    """Voices x utterances of normalised cepstra. The first voice is the real one, and all keep its timing."""
    graphs: Sequence[SentenceGraph]
    contexts: Contexts
    transcripts: Sequence[Sequence[str]]
    language: Language

    @classmethod
    def of(
        cls,
        phones: Sequence[str],
        voices: Sequence[Sequence[np.ndarray]],
        transcripts: Sequence[Sequence[str]],
        language: Language,
    ) -> "Speech":
        number = {phone: place for place, phone in enumerate(phones)}
        triphones: dict[tuple[int, int, int], int] = defaultdict(lambda: len(triphones))

        def look_up(phone: str, left: str, right: str, position: str) -> tuple[range, int]:
            left, right = heard_context(left, right, position, language.silence)
            first = STATES * triphones[number[phone], number[left], number[right]]
            return range(first, first + STATES), 0

        pausing = replace(language, fillers={language.silence: PAUSE})
        hmms = Hmms(look_up, transition_matrices(np.full((1, STATES), STAY)), language.silence)
        graphs = [SentenceGraph.of(expand(pausing.sentences([words]), hmms, 1)) for words in transcripts]
        states = np.repeat(np.array(list(triphones)), STATES, axis=0)
        roots = STATES * states[:, 0] + np.arange(len(states)) % STATES
        return cls(phones, voices, graphs, Contexts(roots, states[:, 1:]), transcripts, language)

    def align(
        self, utterances: Iterable[int], space: Space, model: MixtureModel, senones: np.ndarray, jobs: int
    ) -> Labels:
        """Label frames with rows of `contexts`, which `senones` maps to the model. Too short audio is left out."""
        scorer = Scorer(model)

        def labelled(utterance: int) -> tuple[int, np.ndarray]:
            graph = self.graphs[utterance]
            needed, columns = np.unique(senones[graph.labels], return_inverse=True)
            scores = scorer(space.frames(self.voices[0][utterance]), needed)
            return utterance, graph.labels[best_path(graph, scores, columns)]

        results = Parallel(jobs, backend="threading", batch_size=32)(map(delayed(labelled), utterances))
        return {utterance: labels for utterance, labels in results if len(labels)}

    def frames(self, utterances: Sequence[int], space: Space, voices: Sequence[int]) -> np.ndarray:
        """Each utterance in its own one of `voices`, at half precision, which is far finer than their spread."""
        ends = np.cumsum([len(self.voices[0][utterance]) for utterance in utterances])
        frames = np.empty((ends[-1], space.frames(self.voices[0][utterances[0]]).shape[1]), np.float16)
        for utterance, voice, rows in zip(utterances, voices, np.split(frames, ends[:-1]), strict=True):
            rows[:] = space.frames(self.voices[voice][utterance])
        return frames

    def archive(self, labels: Labels, space: Space, voices: int = 1, most_frames: int | None = None) -> FrameArchive:
        """The labelled utterances in each of the first `voices`, or an even spread of about `most_frames` of them."""
        pairs = [(utterance, voice) for voice in range(voices) for utterance in labels]
        total = voices * sum(map(len, labels.values()))
        if most_frames and total > most_frames:
            drawn = np.random.default_rng(0).permutation(len(pairs))[: max(1, len(pairs) * most_frames // total)]
            pairs = [pairs[place] for place in np.sort(drawn)]
        utterances, own_voices = zip(*pairs, strict=True)
        senones = np.concatenate([labels[utterance] for utterance in utterances])
        lengths = np.array([len(labels[utterance]) for utterance in utterances])
        return FrameArchive(self.frames(utterances, space, own_voices), senones, utterance_lengths=lengths)


@dataclass(frozen=True, eq=False)
class Tied:
    """Senones, and the features that they score."""

    space: Space
    leaves: np.ndarray
    """State without context x left x right: its senone."""

    @cached_property
    def roots(self) -> np.ndarray:
        """For each senone, its state without context."""
        roots = np.zeros(self.leaves.max() + 1, np.int64)
        roots[self.leaves] = np.arange(len(self.leaves))[:, None, None]
        return roots

    def senones(self, contexts: Contexts) -> np.ndarray:
        return self.leaves[contexts.roots, *contexts.neighbours.T]


def heard_context(left: str, right: str, position: str, silence: str) -> tuple[str, str]:
    """The decoder gives a filler no context, and never looks past a word of one phone."""
    return left if position else silence, silence if position in ("", "s") else right


def relabelled(labels: Labels, numbers: np.ndarray) -> Labels:
    return {utterance: numbers[own].astype(np.int32) for utterance, own in labels.items()}


def transition_matrices(stay: np.ndarray) -> np.ndarray:
    """Phones x states x (states + 1), from each state's chance of repeating."""
    return stay[..., None] * np.eye(STATES, STATES + 1) + (1 - stay[..., None]) * np.eye(STATES, STATES + 1, 1)


def learn_transitions(states: Labels, phones: int) -> np.ndarray:
    """From frames that are labelled with their phone's state. One imagined visit covers the phones never heard."""
    frames, visits = np.full(STATES * phones, 1 / (1 - STAY)), np.ones(STATES * phones)
    for own in states.values():
        np.add.at(frames, own, 1)
        np.add.at(visits, own[np.diff(own, prepend=-1) != 0], 1)
    return transition_matrices((1 - visits / frames).reshape(phones, STATES))
