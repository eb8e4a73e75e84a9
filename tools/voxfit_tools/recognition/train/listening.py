"""Recordings as training speech, and the first labels for it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.mixture.states.aligning import spread
from voxfit_models.mixture.states.cepstra import FrontEnd
from voxfit_models.mixture.states.speech import STATES, Labels, Speech
from voxfit_models.mixture.states.voices import Voices
from voxfit_models.progress import Progress
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.audio import read_samples, sample_rate
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.definition import SILENCE
from voxfit_tools.recognition.sphinx.model import SphinxModel

SEED_FRAMES = 6_000
"""What the base model aligns, to start from. More changes nothing, and it is slow."""


def commonest_rate(utterances: Sequence[Utterance]) -> int:
    return Counter(map(sample_rate, utterances)).most_common(1)[0][0]


def listen(utterances: Sequence[Utterance], front_end: FrontEnd, seed: int, jobs: int, progress: Progress) -> Voices:
    def log_energies(utterance: Utterance) -> np.ndarray:
        return front_end.log_energies(read_samples(utterance, front_end.rate)).astype(np.float16)

    heard = []
    for own in Parallel(jobs, backend="threading", return_as="generator")(map(delayed(log_energies), utterances)):
        heard.append(own)
        progress("Reading the audio", len(heard), len(utterances))
    return Voices(front_end, heard, seed)


def first_labels(
    speech: Speech, utterances: Sequence[Utterance], among: Sequence[int], base: SphinxModel, jobs: int
) -> Labels:
    """The states without context that the base model finds in a few of the utterances."""
    chosen, definition = spread(speech, among, SEED_FRAMES), base.definition
    dictionary = {word: list(sounds) for word, sounds in speech.language.pronunciations.items()}
    aligned = align([utterances[number] for number in chosen], base, dictionary, jobs=jobs).aligned
    phones = np.array(
        [speech.phones.index(phone if phone in speech.phones else SILENCE) for phone in definition.phones]
    )
    states = np.zeros(definition.senone_count, np.int64)
    states[definition.senones] = np.arange(definition.senones.shape[1]) * STATES // definition.senones.shape[1]
    ours = (STATES * phones[definition.senone_phones] + states).astype(np.int32)
    labels = {}
    for number in chosen:
        if found := aligned.get(utterances[number].id):
            frames = speech.voices.length(number)  # The base may count them a little differently.
            labels[number] = ours[found.senones[np.arange(frames) * len(found.senones) // frames]]
    return labels
