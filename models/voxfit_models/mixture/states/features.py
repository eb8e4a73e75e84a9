"""From cepstra to the frames that the decoder scores: a mean is subtracted, and differences are added."""

import numpy as np

LIVE_MEAN_FRAMES, LIVE_UPDATE_FRAMES = 500, 300
"""A streaming decoder gives its old mean the weight of so many frames, and renews it after so many more."""
REACH = 3
"""The differences look so many frames each way."""


def has_energy(cepstra: np.ndarray) -> np.ndarray:
    """The decoder leaves other frames out of its means."""
    return cepstra[:, 0] >= 0


def less_own_mean(cepstra: np.ndarray) -> np.ndarray:
    """As a decoder sees an utterance that it is given whole."""
    sounding = cepstra[has_energy(cepstra)]
    return cepstra - sounding.sum(axis=0) / np.float32(max(1, len(sounding)))


def less_running_mean(cepstra: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """As a streaming decoder sees it, which starts from `mean`."""
    normalised, rows = cepstra.copy(), np.flatnonzero(has_energy(cepstra))
    for start in range(0, len(rows), LIVE_UPDATE_FRAMES):
        part = rows[start : start + LIVE_UPDATE_FRAMES]
        normalised[part] -= mean
        mean = (LIVE_MEAN_FRAMES * mean + cepstra[part].sum(axis=0)) / (LIVE_MEAN_FRAMES + len(part))
    return normalised


def with_differences(cepstra: np.ndarray) -> np.ndarray:
    """Each frame with its first and second differences, which Sphinx calls 1s_c_d_dd."""
    padded = cepstra[np.arange(-REACH, len(cepstra) + REACH).clip(0, len(cepstra) - 1)]

    def at(offset: int) -> np.ndarray:
        return padded[REACH + offset : REACH + offset + len(cepstra)]

    return np.hstack([at(0), at(2) - at(-2), (at(3) - at(-1)) - (at(1) - at(-3))])
