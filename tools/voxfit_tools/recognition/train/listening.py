"""Recordings as training speech, in their own voices and in made-up ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.states.aligning import spread
from voxfit_models.mixture.states.cepstra import FRAMES_PER_SECOND, FrontEnd
from voxfit_models.mixture.states.features import has_energy, less_own_mean, less_running_mean
from voxfit_models.mixture.states.speech import STATES, Labels, Speech
from voxfit_models.progress import Progress
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpora.audio import read_samples, sample_rate, seconds
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.sphinx.definition import SILENCE
from voxfit_tools.recognition.sphinx.model import SphinxModel

MOST_WARP = 0.15
"""Children's voices lie about this far above women's, and men's this far below."""
FEWEST_VOICES, MOST_VOICES, FRAMES_IN_ALL_VOICES = 2, 8, 8_000_000
"""A large corpus has variety of its own, and its copies would take much memory."""
SEED_FRAMES = 15_000
"""What the base model aligns, to start from. More changes nothing, and it is slow."""


def commonest_rate(utterances: Sequence[Utterance]) -> int:
    return Counter(map(sample_rate, utterances)).most_common(1)[0][0]


def listen(
    utterances: Sequence[Utterance], front_end: FrontEnd, seed: int, jobs: int, progress: Progress
) -> tuple[list[list[np.ndarray]], np.ndarray]:
    """Voices x utterances of cepstra, and the mean that a streaming decoder should start from.

    Every second voice is normalised as that decoder would, and the others as whole utterances are.
    """
    frames = FRAMES_PER_SECOND * sum(map(seconds, utterances))
    count = int(np.clip(FRAMES_IN_ALL_VOICES // frames, FEWEST_VOICES, MOST_VOICES))

    def in_all_voices(number: int) -> list[np.ndarray]:
        spectra, random = (
            front_end.spectra(read_samples(utterances[number], front_end.rate)),
            np.random.default_rng([seed, number]),
        )
        # One warp from each part of the range, rounded so that their filter banks can be kept.
        shares = (random.permutation(count - 1) + random.random(count - 1)) / (count - 1)
        warps = np.exp((MOST_WARP * (2 * shares - 1)).round(2))
        return [front_end.cepstra(spectra, warp).astype(np.float16) for warp in (1.0, *warps.tolist())]

    voices: list[list[np.ndarray]] = [[] for _ in range(count)]
    run = Parallel(jobs, backend="threading", return_as="generator")
    for done, heard in enumerate(run(map(delayed(in_all_voices), range(len(utterances)))), 1):
        for voice, cepstra in zip(voices, heard, strict=True):
            voice.append(cepstra)
        progress("Reading the audio", done, len(utterances))
    means = [own[has_energy(own)].mean(axis=0, dtype=np.float32) for own in voices[0] if has_energy(own).any()]
    if not means:
        raise VoxfitError("Every recording is silent. Check the audio, and which channel holds the speech.")
    mean = np.mean(means, axis=0).round(2)
    for number, voice in enumerate(voices):
        for cepstra in voice:
            exact = cepstra.astype(np.float32)
            cepstra[:] = less_running_mean(exact, mean) if number % 2 else less_own_mean(exact)
    return voices, mean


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
            frames = len(speech.voices[0][number])  # The base may count them a little differently.
            labels[number] = ours[found.senones[np.arange(frames) * len(found.senones) // frames]]
    return labels
