"""Recordings as they were spoken, and as any number of made-up speakers would have spoken them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.states.cepstra import FrontEnd
from voxfit_models.mixture.states.features import has_energy, less_own_mean, less_running_mean

REAL = 0
"""The number of the voice that was recorded."""
MOST_WARP = 0.15
"""Children's voices lie about this far above women's, and men's this far below."""
GOLDEN_STEP = (5**0.5 - 1) / 2
"""Steps of this size spread evenly over a range, however many are taken."""


@dataclass(frozen=True, eq=False)
class Voices:
    """A voice is computed when it is asked for, so voices take no memory. All keep the recording's timing."""

    front_end: FrontEnd
    log_energies: Sequence[np.ndarray]
    """For each utterance, frames x filters."""
    seed: int

    def length(self, utterance: int) -> int:
        return len(self.log_energies[utterance])

    def cepstra(self, utterance: int, voice: int) -> np.ndarray:
        """Odd voices are normalised as a streaming decoder would, and even ones as whole utterances are."""
        share = (self._first_shares[utterance] + voice * GOLDEN_STEP) % 1
        log_warp = 0 if voice == REAL else round(MOST_WARP * (2 * share - 1), 2)
        heard = self.front_end.cepstra(self.log_energies[utterance], float(np.exp(log_warp)))
        return less_running_mean(heard, self.starting_mean) if voice % 2 else less_own_mean(heard)

    @cached_property
    def starting_mean(self) -> np.ndarray:
        """What a streaming decoder should subtract until it has heard enough."""
        sounding = (own[has_energy(own)] for own in map(self.front_end.cepstra, self.log_energies))
        if not (means := [own.mean(axis=0) for own in sounding if len(own)]):
            raise VoxfitError("Every recording is silent. Check the audio, and which channel holds the speech.")
        return np.mean(means, axis=0).round(2)

    @cached_property
    def _first_shares(self) -> np.ndarray:
        return np.random.default_rng(self.seed).random(len(self.log_energies))
