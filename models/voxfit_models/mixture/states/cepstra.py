"""Mel cepstra as PocketSphinx computes them, and the same as a shorter or longer throat would have spoken them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

# The decoder's defaults.
FRAMES_PER_SECOND = 100
WINDOW_SECONDS = 0.025625
PRE_EMPHASIS = 0.97
ENERGY_FLOOR = 1e-4
CEPSTRA = 13

LIFTER = 22
LOWEST_HZ, HIGHEST_HZ = 130, 6800
"""The band of Sphinx's own models."""
USABLE_SHARE_OF_RATE = 0.45
"""Recorders filter out what is nearer to half the rate."""
FILTERS, NARROW_BAND_FILTERS = 25, 20


@dataclass(frozen=True)
class FrontEnd:
    """Turns samples at one rate into cepstra."""

    rate: int

    @property
    def highest_hz(self) -> int:
        return min(HIGHEST_HZ, round(USABLE_SHARE_OF_RATE * self.rate))

    @property
    def filters(self) -> int:
        return FILTERS if self.highest_hz == HIGHEST_HZ else NARROW_BAND_FILTERS

    @property
    def window(self) -> int:
        return int(WINDOW_SECONDS * self.rate + 0.5)

    @property
    def fft_size(self) -> int:
        return 1 << (self.window - 1).bit_length()

    def settings(self) -> dict[str, str]:
        """What makes the decoder do the same."""
        numbers = {"samprate": self.rate, "lowerf": LOWEST_HZ, "upperf": self.highest_hz, "nfilt": self.filters}
        return {name: str(value) for name, value in numbers.items()} | {"transform": "dct", "lifter": str(LIFTER)}

    def log_energies(self, samples: np.ndarray) -> np.ndarray:
        """Frames x filters, from 16-bit samples. The last frame is filled up with zeros."""
        step = int(self.rate / FRAMES_PER_SECOND + 0.5)
        signal = np.zeros(max(len(samples), self.window) + step, np.float32)
        signal[: len(samples)] = samples
        signal[1 : len(samples)] -= np.float32(PRE_EMPHASIS) * samples[:-1]
        frames = sliding_window_view(signal, self.window)[::step] * np.hamming(self.window).astype(np.float32)
        spectra = fft.rfft(frames, self.fft_size)
        return np.log((spectra.real**2 + spectra.imag**2) @ _filter_bank(self) + np.float32(ENERGY_FLOOR))

    def cepstra(self, log_energies: np.ndarray, warp: float = 1.0) -> np.ndarray:
        """With a `warp` above 1, every sound seems that much higher."""
        return log_energies.astype(np.float32) @ _warped_cosines(self, warp)

    @property
    def corner_mels(self) -> np.ndarray:
        """A filter rises from one corner to the next, and falls to the one after."""
        lowest, highest = _mels(np.array([LOWEST_HZ, self.highest_hz]))
        return np.linspace(lowest, highest, self.filters + 2)


def _mels(hertz: np.ndarray) -> np.ndarray:
    """Without their usual factor, which cancels."""
    return np.log1p(hertz / 700)


def _hertz(mels: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mels)


@cache
def _filter_bank(front_end: FrontEnd) -> np.ndarray:
    """Frequencies x filters: triangles of area 1, with their corners on the FFT's bins."""
    bin_hz = front_end.rate / front_end.fft_size
    corners = np.floor(_hertz(front_end.corner_mels) / bin_hz + 0.5) * bin_hz
    left, middle, right = corners[:-2], corners[1:-1], corners[2:]
    hertz = np.arange(front_end.fft_size // 2 + 1)[:, None] * bin_hz
    triangles = np.minimum((hertz - left) / (middle - left), (right - hertz) / (right - middle)).clip(0)
    return (triangles * 2 / (right - left)).astype(np.float32)


@cache
def _warped_cosines(front_end: FrontEnd, warp: float) -> np.ndarray:
    """Filters x cepstra. The energies are taken for a smooth curve, and read at each filter's frequency over `warp`."""
    filters, centres = np.arange(front_end.filters), front_end.corner_mels[1:-1]
    places = np.interp(_mels(_hertz(centres) / warp), centres, filters)
    curves, wanted = (np.cos(np.outer(filters, at + 0.5) * np.pi / len(filters)) for at in (filters, places))
    lifter = 1 + LIFTER / 2 * np.sin(np.arange(CEPSTRA) * np.pi / LIFTER)
    return (fft.dct(np.linalg.solve(curves, wanted), norm="ortho")[:, :CEPSTRA] * lifter).astype(np.float32)
