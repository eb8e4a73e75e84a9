"""Utterances side by side, one in each lane, with the graph of what was said in them."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy import sparse

from voxfit_models.mixture.margin.forward_backward import Trellis
from voxfit_models.mixture.margin.graph import Hmms, expand
from voxfit_models.mixture.margin.network import Language
from voxfit_models.native.lanes import LANES

FRAMES_PER_TASK = 1 << 15


class Abreast:
    """A group of at most LANES utterances, longest first, that the kernels take at once."""

    def __init__(self, utterances: np.ndarray, lengths: np.ndarray, said: Trellis) -> None:
        self.utterances = utterances
        self.lengths = np.pad(lengths, (0, LANES - len(lengths)))
        # The start and the final nodes are few, and whole tables of them would be larger than the speech.
        self._arcs, self._ends = said[:3], (sparse.coo_array(said.start), sparse.coo_array(said.final))

    @property
    def said(self) -> Trellis:
        return Trellis(*self._arcs, self._ends[0].toarray(), self._ends[1].toarray())

    def side_by_side(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """Frames x LANES, from an array for each utterance. Zeros fill the lanes that have ended."""
        table = np.zeros((self.lengths[0], LANES, *arrays[0].shape[1:]), arrays[0].dtype)
        for lane, own in enumerate(arrays):
            table[: len(own), lane] = own
        return table


def plan_tasks(
    lengths: np.ndarray, transcripts: Sequence[Sequence[str]], language: Language, hmms: Hmms, scale: float
) -> list[list[Abreast]]:
    """Groups of like length, longest first, in tasks of about equal work.

    The tasks do not depend on the number of threads, so neither does the result.
    """
    order = np.argsort(-lengths, kind="stable")
    groups = []
    for start in range(0, len(order), LANES):
        own = order[start : start + LANES]
        said = Trellis.of(expand(language.sentences([transcripts[number] for number in own]), hmms, scale))
        groups.append(Abreast(own, lengths[own], said))
    work = np.cumsum([LANES * group.lengths[0] for group in groups])
    tasks = groupby(zip((work - 1) // FRAMES_PER_TASK, groups, strict=True), key=lambda pair: pair[0])
    return [[group for _, group in pairs] for _, pairs in tasks]
