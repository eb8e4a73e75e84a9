"""Training speech: each utterance in many voices, and the graph of what was said in it."""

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
from voxfit_models.mixture.states.cepstra import CEPSTRA
from voxfit_models.mixture.states.features import with_differences
from voxfit_models.mixture.states.trees import Contexts
from voxfit_models.mixture.states.viterbi import SentenceGraph, best_path
from voxfit_models.mixture.states.voices import REAL, Voices
from voxfit_models.mixture.statistics import Scorer

STATES = 3
"""Of each phone's HMM. Each can repeat or lead to the next."""
STAY = 0.7
"""The chance of repeating while aligning. It hardly matters beside the Gaussians."""
PAUSE = 0.5
"""The chance of a pause between two words, likewise."""

MOST_SHARE_OF_ONE_STATE = 0.03
"""Of a sample's frames. Silence would otherwise take a third of them, and has no use for so many."""

Labels = dict[int, np.ndarray]
"""By the number of an utterance that is aligned, a number for each of its frames."""


@dataclass(frozen=True, eq=False)
class Space:
    """The features that a model scores."""

    transform: np.ndarray | None = None

    @property
    def dimensions(self) -> int:
        return 3 * CEPSTRA if self.transform is None else len(self.transform)

    def frames(self, cepstra: np.ndarray) -> np.ndarray:
        frames = with_differences(cepstra)
        return frames if self.transform is None else frames @ self.transform.T


@dataclass(frozen=True, eq=False)
class Speech:
    """The graphs' states are rows of `contexts`, so one set of graphs serves every way of tying them."""

    phones: Sequence[str]
    voices: Voices
    graphs: Sequence[SentenceGraph]
    contexts: Contexts
    transcripts: Sequence[Sequence[str]]
    language: Language

    @classmethod
    def of(
        cls,
        phones: Sequence[str],
        voices: Voices,
        transcripts: Sequence[Sequence[str]],
        language: Language,
    ) -> Speech:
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
            scores = scorer(self.frames(utterance, space), needed)
            return utterance, graph.labels[best_path(graph, scores, columns)]

        results = Parallel(jobs, backend="threading", batch_size=32)(map(delayed(labelled), utterances))
        return {utterance: labels for utterance, labels in results if len(labels)}

    def frames(self, utterance: int, space: Space, voice: int = REAL) -> np.ndarray:
        return space.frames(self.voices.cepstra(utterance, voice))

    def sample(self, labels: Labels, states: np.ndarray, space: Space, voices: int, most_frames: int) -> FrameArchive:
        """The labelled frames in each of the first `voices`, thinned at random to about `most_frames`.

        `states` gives each label's state without context.
        """
        counts = np.zeros(states.max() + 1)
        for own in labels.values():
            counts += voices * np.bincount(states[own], minlength=len(counts))
        wanted = np.minimum(counts, max(MOST_SHARE_OF_ONE_STATE * counts.sum(), np.median(counts[counts > 0])))
        chances = (wanted / np.maximum(counts, 1) * min(1, most_frames / wanted.sum()))[states]
        random = np.random.default_rng(0)
        drawn = [
            (utterance, voice, random.random(len(own)) < chances[own])
            for voice in range(voices)
            for utterance, own in labels.items()
        ]
        senones = np.concatenate([labels[utterance][kept] for utterance, _, kept in drawn])
        # Half precision is far finer than the frames' spread.
        frames, start = np.empty((len(senones), space.dimensions), np.float16), 0
        for utterance, voice, kept in drawn:
            own = self.frames(utterance, space, voice)[kept]
            frames[start : start + len(own)], start = own, start + len(own)
        return FrameArchive(frames, senones)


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
