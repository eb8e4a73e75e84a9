"""What is wrong with a corpus's audio, found before a long job rather than by its poor result."""

import logging
from collections.abc import Sequence

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.audio import has_unread_channels, read_samples, sample_rate
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.text import some

UTTERANCES_SAMPLED = 24
WINDOW = 512
SPEECH_BAND_HZ = (2000, 3400)
"""The top of what even a telephone carries."""
EMPTY_BELOW_DECIBELS = -35
"""Speech falls off by some 20 dB from that band to 7 kHz. A filter or resampling cuts far deeper."""
NEEDED_SHARE_OF_BAND = 0.8
"""A model hardly misses the top of its last filter."""


def audio_warnings(utterances: Sequence[Utterance], rate: int, highest_hz: float) -> list[str]:
    """Log and return what limits a model that listens at `rate`, up to `highest_hz`. Unusable audio is an error."""
    warnings = []
    if mixed := [utterance for utterance in utterances if has_unread_channels(utterance)]:
        if segments := [utterance.id for utterance in mixed if utterance.span]:
            raise VoxfitError(
                f"The recordings of {some(segments, 3)} have channels that differ. "
                "Add the channel, counted from 0, to the end of each line in segments."
            )
        warnings.append(f"Only the first channel is used of {some((each.id for each in mixed), 3)}.")
    needed = NEEDED_SHARE_OF_BAND * highest_hz
    slow = [utterance.id for utterance in utterances if sample_rate(utterance) / 2 < needed]
    narrow = slow or [each.id for each in spread_over(utterances) if lacks_band(each, rate, needed, highest_hz)]
    if slow or 2 * len(narrow) > len(spread_over(utterances)):
        warnings.append(
            f"The model listens up to {highest_hz:,.0f} Hz, but the audio lacks the top of that band, as telephone "
            f"or 8 kHz audio does ({some(narrow, 3)}). Expect many errors, or use a model made for such audio."
        )
    for warning in warnings:
        logging.getLogger(__name__).warning(warning)
    return warnings


def spread_over(utterances: Sequence[Utterance]) -> Sequence[Utterance]:
    return utterances[:: max(1, len(utterances) // UTTERANCES_SAMPLED)]


def lacks_band(utterance: Utterance, rate: int, low_hz: float, high_hz: float) -> bool:
    samples = read_samples(utterance, rate)
    windows = samples[: len(samples) // WINDOW * WINDOW].reshape(-1, WINDOW) * np.blackman(WINDOW)
    power, hertz = (np.abs(np.fft.rfft(windows)) ** 2).sum(axis=0), np.fft.rfftfreq(WINDOW, 1 / rate)
    top, middle = (power[(low <= hertz) & (hertz <= high)] for low, high in ((low_hz, high_hz), SPEECH_BAND_HZ))
    return bool(top.size and middle.size and top.mean() < middle.mean() * 10 ** (EMPTY_BELOW_DECIBELS / 10))
