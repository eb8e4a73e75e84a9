"""Utterances side by side, one in each lane, with the graph of what was said in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from voxfit_models.mixture.margin.forward_backward import Trellis
from voxfit_models.mixture.margin.graph import Hmms, expand
from voxfit_models.mixture.margin.network import Language
from voxfit_models.native.lanes import LANES

FRAMES_PER_TASK = 1 << 15


@dataclass(frozen=True, eq=False)
class Abreast:
    """A group of utterances that the kernels take at once."""

    utterances: np.ndarray
    """LANES numbers; spare lanes repeat the last."""
    firsts: np.ndarray
    lengths: np.ndarray
    """0 in a spare lane."""
    said: Trellis

    @property
    def rows(self) -> np.ndarray:
        """Frames x LANES rows of the archive. A lane that has ended repeats its last."""
        return self.firsts + np.minimum(np.arange(self.lengths.max())[:, None], np.maximum(self.lengths - 1, 0))

    @property
    def spoken(self) -> np.ndarray:
        return np.arange(self.lengths.max())[:, None] < self.lengths


def plan_tasks(
    lengths: np.ndarray, transcripts: Sequence[Sequence[str]], language: Language, hmms: Hmms, scale: float
) -> list[list[Abreast]]:
    """Groups of like length, longest first, in tasks of about equal work.

    The tasks do not depend on the number of threads, so neither does the result.
    """
    firsts = np.cumsum(lengths) - lengths
    order = np.argsort(-lengths, kind="stable")
    groups = []
    for start in range(0, len(order), LANES):
        own = order[start : start + LANES]
        said = Trellis.of(expand(language.sentences([transcripts[number] for number in own]), hmms, scale))
        padded = np.pad(own, (0, LANES - len(own)), "edge")
        groups.append(Abreast(padded, firsts[padded], lengths[padded] * (np.arange(LANES) < len(own)), said))
    work = np.cumsum([LANES * group.lengths.max() for group in groups])
    tasks = groupby(zip((work - 1) // FRAMES_PER_TASK, groups, strict=True), key=lambda pair: pair[0])
    return [[group for _, group in pairs] for _, pairs in tasks]
