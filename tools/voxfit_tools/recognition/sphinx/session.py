"""One PocketSphinx decoder, as a worker process uses it. It imports little, so that workers start quickly."""

import mmap
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pocketsphinx import Decoder

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.audio import read_samples
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.scoring.words import spoken
from voxfit_tools.recognition.sphinx.features import scored_frames

STREAMED_SECONDS = 0.1
SPHINXTRAIN_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("lw", "fwdflatlw", "bestpathlw"), 10.0),
    **dict.fromkeys(("beam", "pbeam", "lpbeam", "lponlybeam", "fwdflatbeam"), 1e-80),
    **dict.fromkeys(("wbeam", "fwdflatwbeam"), 1e-40),
    "wip": 0.2,
    "topn": 4,
}


@dataclass(frozen=True, eq=False)
class AlignedUtterance:
    """An utterance's frames, each with its senone."""

    frames: np.ndarray
    senones: np.ndarray
    words: tuple[str, ...]
    """As the aligner heard them, with its choice of pronunciations and fillers: `<sil>`, `read(2)`."""


class Session:
    """A decoder whose result for an utterance does not depend on the utterances before it."""

    def __init__(self, scratch: Path, settings: dict[str, Any]) -> None:
        self._cepstra_folder = Path(tempfile.mkdtemp(dir=scratch))
        self._bytes_before = _resident_bytes()
        self._decoder = Decoder(**settings, mfclogdir=str(self._cepstra_folder), loglevel="ERROR")
        self._config = self._decoder.config
        if self._config["cmn"] in ("live", "prior"):
            # A running mean would make each result depend on the utterances that this worker had before.
            self._config["cmn"] = "batch"
            self._decoder.reinit_feat()

    def decode(self, utterance: Utterance, streaming: bool = False) -> tuple[tuple[str, ...], float, int]:
        """The words heard, the CPU seconds that it took, and the bytes of memory that the decoder holds."""
        start = time.process_time()
        heard = () if self._hear(utterance, streaming) is None else self._words()
        return heard, time.process_time() - start, _resident_bytes() - self._bytes_before

    def cepstra(self, utterance: Utterance) -> np.ndarray | None:
        """None if it has no sound at all. The decoder must search something, and silence costs least."""
        self._decoder.set_align_text("<sil>")
        return self._hear(utterance)

    def align(self, utterance: Utterance, transform: np.ndarray | None) -> AlignedUtterance | str:
        """One pass finds the words' times and pronunciations, a second the states. Returns the reason on failure."""
        decoder = self._decoder
        if unknown := [word for word in utterance.words if decoder.lookup_word(word) is None]:
            return f"PocketSphinx cannot take the spelling {unknown[0]}"
        decoder.set_align_text(" ".join(utterance.words) or "<sil>")
        cepstra = self._hear(utterance)
        if cepstra is None:
            return "the audio is silent"
        if self._words() != utterance.words or decoder.seg() is None:
            return "the words do not fit the audio"
        try:
            decoder.set_alignment()
            decoder.start_utt()
            decoder.process_cep(bytearray(cepstra), full_utt=True)  # A copy: the decoder normalises in place.
            decoder.end_utt()
        except RuntimeError:
            return "the states do not fit the audio"
        found = decoder.get_alignment()
        senones = np.repeat(*np.array([(int(state.name), state.duration) for state in found.states()], np.int32).T)
        frames = scored_frames(cepstra, self._config["cmn"] != "none", transform)
        return AlignedUtterance(frames[: len(senones)], senones, tuple(word.name for word in found.words()))

    def _stream(self, samples: np.ndarray) -> None:
        """Feed the audio as a microphone would, to a decoder that has heard nothing yet."""
        if self._config["cmn"] != "none":
            self._decoder.set_cmn(self._config["cmninit"])
        step = round(STREAMED_SECONDS * self._config["samprate"])
        for start in range(0, len(samples), step):
            self._decoder.process_raw(samples[start : start + step].tobytes())

    def _words(self) -> tuple[str, ...]:
        found = self._decoder.hyp()
        return tuple(spoken(found.hypstr).split()) if found else ()

    def _hear(self, utterance: Utterance, streaming: bool = False) -> np.ndarray | None:
        """Search the utterance. Returns its cepstra, or None if it has no sound at all."""
        samples = read_samples(utterance, int(self._config["samprate"]))
        if not samples.any():
            return None
        if self._config["remove_noise"]:
            self._decoder.start_stream()  # Forgets the noise of the last utterance.
        self._decoder.start_utt()
        if streaming:
            self._stream(samples)
        else:
            self._decoder.process_raw(samples.tobytes(), full_utt=True)
        self._decoder.end_utt()
        logs = sorted(self._cepstra_folder.iterdir())
        values = np.fromfile(logs[-1], ">f4")[1:].astype(np.float32)
        for log in logs:
            log.unlink()
        width = self._config["ceplen"]
        if len(values) % width or len(values) // width < self._decoder.n_frames() - 1:
            raise VoxfitError(f"Cannot write to {self._cepstra_folder.parent}. Free some space, or set TMPDIR.")
        cepstra = values.reshape(-1, width)
        return cepstra if (cepstra[:, 0] >= 0).any() else None


def _resident_bytes() -> int:
    """0 where the system is not Linux."""
    status = Path("/proc/self/statm")
    return int(status.read_text().split()[1]) * mmap.PAGESIZE if status.exists() else 0
