"""A trained model as Sphinx's files, and how many bytes they take."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxfit_models.mixture.archive import rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.states.acoustics import Acoustics
from voxfit_models.mixture.states.cepstra import CEPSTRA, FrontEnd
from voxfit_models.mixture.states.speech import STATES, Space, Tied, learn_transitions
from voxfit_models.mixture.states.trees import Forest
from voxfit_tools.recognition.sphinx.arrays import write_array
from voxfit_tools.recognition.sphinx.definition import POSITIONS, SILENCE, ModelDefinition
from voxfit_tools.recognition.sphinx_model import model_files, write_acoustics

SETTINGS_BYTES = 400
"""Kept free for the decoder settings that are chosen after the model."""
NOISE_DICTIONARY = f"<s> {SILENCE}\n</s> {SILENCE}\n<sil> {SILENCE}\n"


@dataclass(frozen=True, eq=False)
class ModelWriter:
    """What all models of one training share."""

    phones: Sequence[str]
    front_end: FrontEnd
    starting_mean: np.ndarray

    def write(self, model: Acoustics, folder: Path, decoder_settings: Mapping[str, object] | None = None) -> Path:
        definition, numbers = self._definition(model.tied)
        settings = self.front_end.settings() | {"feat": "1s_c_d_dd", "cmn": "batch"}
        settings["cmninit"] = ",".join(f"{value:.2f}" for value in self.starting_mean)
        settings |= {name: str(value) for name, value in (decoder_settings or {}).items()}
        folder.mkdir(parents=True, exist_ok=True)
        write_acoustics(folder, _with_plain_senones(model, numbers), definition, settings, model.tied.space.transform)
        write_array(folder / "transition_matrices", model.transitions)
        (folder / "noisedict").write_text(NOISE_DICTIONARY)
        return folder

    def bytes(self, model: Acoustics) -> int:
        """The most that its folder can take."""
        with tempfile.TemporaryDirectory(prefix="voxfit-") as scratch:
            return folder_bytes(self.write(model, Path(scratch))) + SETTINGS_BYTES

    def fewest_bytes(self, dimensions: int) -> int:
        """Of a model with one Gaussian for each state of each phone."""
        count, ones = STATES * len(self.phones), np.ones(STATES * len(self.phones))
        tied = Tied(Space(np.eye(dimensions, 3 * CEPSTRA)), Forest(count, []).leaves(len(self.phones)))
        means = np.arange(count * dimensions).reshape(count, dimensions)
        mixtures = MixtureModel(np.arange(count), ones, ones, means, means + 1)
        return self.bytes(Acoustics(tied, mixtures, ones, learn_transitions({}, len(self.phones))))

    def _definition(self, tied: Tied) -> tuple[ModelDefinition, np.ndarray]:
        """Also each senone's number in the files, where the states without context come first.

        A state whose tree has only one leaf needs no further senone.
        """
        phones, plain = len(self.phones), len(tied.leaves)
        has_siblings = np.bincount(tied.roots)[tied.roots] > 1
        numbers = np.where(has_siblings, plain - 1 + np.cumsum(has_siblings), tied.roots)
        in_context = numbers[tied.leaves].reshape(phones, STATES, -1).transpose(0, 2, 1).reshape(-1, STATES)
        senones = np.vstack([np.arange(plain).reshape(phones, STATES), in_context])
        hmm_phones = np.concatenate([np.arange(phones), np.repeat(np.arange(phones), phones**2)])
        triphones = np.broadcast_to(
            np.arange(phones, len(senones)).reshape(phones, phones, phones), (len(POSITIONS), phones, phones, phones)
        )
        count = max(plain, int(numbers.max()) + 1)
        whole = ModelDefinition(
            tuple(self.phones), frozenset([SILENCE]), count, hmm_phones, senones, hmm_phones, triphones
        )
        return whole.without_repeats(), numbers


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in model_files(folder))


def _with_plain_senones(model: Acoustics, numbers: np.ndarray) -> MixtureModel:
    """The decoder's lookahead scores states without context. Each gets the one Gaussian of all its senones."""
    own = model.mixtures
    roots, shares = (np.repeat(values, own.components) for values in (model.tied.roots, model.frames + 1))
    mixtures = {
        root: Mixture(own.weights[rows] * shares[rows], own.means[rows], own.variances[rows]).collapsed()
        for root, rows in rows_by_senone(roots).items()
    }
    return MixtureModel.from_mixtures(mixtures | dict(zip(numbers.tolist(), own.mixtures().values(), strict=True)))
