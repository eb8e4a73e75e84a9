"""The speech that margin training learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.model import MixtureModel


@dataclass(frozen=True, eq=False)
class Pieces:
    """Utterances, or parts of long ones. Each list has an item for each piece."""

    transcripts: Sequence[Sequence[str]]
    senones: Sequence[np.ndarray]
    """Of each frame."""
    frames: Callable[[int, int], np.ndarray]
    """From the numbers of a piece and of a pass. Each pass may hear the piece in another voice."""

    @classmethod
    def of(cls, archive: FrameArchive, transcripts: Sequence[Sequence[str]]) -> Pieces:
        """The archive's utterances, which sound the same in every pass."""
        assert archive.utterance_lengths is not None
        ends = np.cumsum(archive.utterance_lengths)[:-1]
        frames = np.split(archive.frames, ends)
        return cls(transcripts, np.split(archive.senones, ends), lambda piece, _: frames[piece])

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(own) for own in self.senones])

    def offsets(self, model: MixtureModel) -> np.ndarray:
        """How far each piece's frames lie from their senones' means, on average: its voice and its channel."""
        means = np.add.reduceat(model.weights[:, None] * model.means, model.offsets[:-1]).astype(np.float32)
        return np.array([(self.frames(at, 0) - means[own]).mean(axis=0) for at, own in enumerate(self.senones)])
