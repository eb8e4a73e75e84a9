"""Sentences as networks of phones: the ones that were said, and all those that compete with them."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Phones = tuple[str, ...]


class PhoneArc(NamedTuple):
    """One phone between two nodes of a network."""

    source: Hashable
    target: Hashable
    phone: str
    position: str
    """In its word, by Sphinx's letters: single, begin, internal or end. Empty for silence and noise."""
    weight: float


class Network(NamedTuple):
    """The sequences of phones that lead from a start to a final node."""

    arcs: list[PhoneArc]
    starts: list[Hashable]
    """One node for each utterance, or one for all."""
    finals: list[Hashable]


@dataclass(frozen=True)
class Language:
    """What the decoder can hear, and the factors by which it weighs each word."""

    pronunciations: Mapping[str, Sequence[Phones]]
    unigrams: Mapping[str, float]
    """The words that compete, with their probabilities."""
    fillers: Mapping[str, float]
    """The phones of silence and noise, with their penalties."""
    silence: str
    language_weight: float
    word_penalty: float

    def word_loop(self, whole_words: int) -> Network:
        """Any word after any other.

        The first `whole_words` of `unigrams` form a prefix tree, which accepts exactly them. The rest share one
        phone bigram, so the phone set bounds the network's size however large the dictionary is.
        """
        hub: Hashable = ()
        arc_mass: dict[tuple[Hashable, Hashable, str, str], float] = defaultdict(float)
        node_mass: dict[Hashable, float] = defaultdict(float)
        for rank, (word, probability) in enumerate(self.unigrams.items()):
            for phones in self.pronunciations[word]:
                inner = [phones[:end] if rank < whole_words else phones[end - 1] for end in range(1, len(phones))]
                for step in _steps(hub, inner, hub, phones):
                    arc_mass[step] += probability
                    node_mass[step[0]] += probability
        node_mass[hub] = 1  # as in the decoder, each pronunciation has its word's whole probability
        arcs = [PhoneArc(None, hub, self.silence, "", 1), *self._pauses(hub)]
        for step, mass in arc_mass.items():
            penalty = self.word_penalty if step[1] == hub else 1
            arcs.append(PhoneArc(*step, penalty * (mass / node_mass[step[0]]) ** self.language_weight))
        return Network(arcs, [None], [hub])

    def sentences(self, transcripts: Sequence[Sequence[str]]) -> Network:
        """Each transcript in any of its pronunciations, with optional pauses. Its words weigh 1."""
        network = Network([], [], [])
        for number, words in enumerate(transcripts):
            gaps = [(number, place) for place in range(len(words) + 1)]
            network.starts.append(number)
            network.finals.append(gaps[-1])
            network.arcs.append(PhoneArc(number, gaps[0], self.silence, "", 1))
            network.arcs.extend(pause for gap in gaps for pause in self._pauses(gap))
            for before, word, after in zip(gaps, words, gaps[1:], strict=False):
                for phones in self.pronunciations[word]:
                    inner = [(before, phones, end) for end in range(1, len(phones))]
                    network.arcs.extend(PhoneArc(*step, 1) for step in _steps(before, inner, after, phones))
        return network

    def _pauses(self, node: Hashable) -> list[PhoneArc]:
        return [PhoneArc(node, node, phone, "", penalty) for phone, penalty in self.fillers.items()]


def _steps(
    first: Hashable, inner: Sequence[Hashable], last: Hashable, phones: Phones
) -> list[tuple[Hashable, Hashable, str, str]]:
    positions = "b" + "i" * (len(phones) - 2) + "e" if inner else "s"
    return list(zip([first, *inner], [*inner, last], phones, positions, strict=True))
