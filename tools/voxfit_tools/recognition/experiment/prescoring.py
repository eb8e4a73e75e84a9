"""What the decoder would hear, several times sooner: it spends most of its time on scores that we can give it."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from pocketsphinx import Config

from voxfit_models.mixture.decoder_scores import DecoderTables
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.words import spoken
from voxfit_tools.recognition.sphinx import score_search
from voxfit_tools.recognition.sphinx.features import scored_frames
from voxfit_tools.recognition.sphinx.model import VARIANCE_FLOOR, SphinxModel
from voxfit_tools.recognition.sphinx.session import Session
from voxfit_tools.recognition.sphinx_model import PACKING_SETTINGS, read_model

OTHER_ARITHMETIC = frozenset(["aw", "logbase", "mllr", "varfloor", "svspec"])
"""Settings under which the decoder scores in a way that we do not follow."""
NO_SEARCH = {"lm": None, "jsgf": None, "pl_window": 0, "bestpath": False}


def can_prescore(model: SphinxModel) -> bool:
    """The decoder must also sum over whole codebooks, as it does for packed models and narrow ones."""
    settings = model.feature_settings
    whole_codebooks = float(settings.get("topn", Config()["topn"])) >= model.weights.shape[2]
    return score_search.AVAILABLE and model.continuous and whole_codebooks and not OTHER_ARITHMETIC & settings.keys()


class PrescoringSession:
    """The sessions of one `scratch` folder share their cepstra."""

    def __init__(self, scratch: Path, settings: dict[str, Any]) -> None:
        self._scratch, self._own_folder = scratch, Path(tempfile.mkdtemp(dir=scratch))
        self._model = model = read_model(settings["hmm"])
        self._listener = Session(scratch, settings | NO_SEARCH)
        config = Config(**settings, loglevel="ERROR")
        self._search = score_search.ScoreSearch(config, self._own_folder / "scores")
        weights = model.weights[:, 0].clip(float(model.feature_settings.get("mixwfloor", config["mixwfloor"])))
        self._tables = DecoderTables.of(
            model.means[0], model.variances[0].clip(VARIANCE_FLOOR), model.codebooks, weights
        )

    def decode(self, utterance: Utterance) -> tuple[str, ...]:
        if not len(cepstra := self._cepstra(utterance)):
            return ()
        frames = scored_frames(cepstra, self._model.feature_settings.get("cmn") != "none", self._model.transform)
        return tuple(spoken(self._search.best_sentence(self._tables.scores(frames))).split())

    def _cepstra(self, utterance: Utterance) -> np.ndarray:
        front_end = sorted(item for item in self._model.feature_settings.items() if item[0] not in PACKING_SETTINGS)
        file = self._scratch / f"{hashlib.sha256(repr((utterance, front_end)).encode()).hexdigest()}.npy"
        if not file.exists():
            cepstra = self._listener.cepstra(utterance)
            np.save(self._own_folder / "cepstra.npy", np.empty(0) if cepstra is None else cepstra)
            (self._own_folder / "cepstra.npy").replace(file)
        return np.load(file)
