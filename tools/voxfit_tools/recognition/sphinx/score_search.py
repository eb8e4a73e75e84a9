"""PocketSphinx's search, over senone scores that it is given.

Its Python module does not offer that, and the C library's `ps_decode_senscr` loses its place in the file whenever the
search looks ahead. So we call the functions that this one is made of. They are private, and used only in the version
that the tests compare with ordinary decoding.
"""

import ctypes
import importlib.metadata
import weakref
from pathlib import Path

import numpy as np
from pocketsphinx import Config, _pocketsphinx

from voxfit_tools.recognition.sphinx.arrays import BYTE_ORDER_MARK

CHECKED_VERSION = "5.1.1"
POINTER, TEXT, STATUS = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
SIGNATURES = {
    "ps_config_parse_json": (POINTER, POINTER, TEXT),
    "ps_config_free": (STATUS, POINTER),
    "ps_init": (POINTER, POINTER),
    "ps_free": (STATUS, POINTER),
    "ps_start_utt": (STATUS, POINTER),
    "ps_end_utt": (STATUS, POINTER),
    "ps_get_hyp": (TEXT, POINTER, POINTER),
    "acmod_set_grow": (STATUS, POINTER, ctypes.c_int),
    "acmod_set_insenfh": (STATUS, POINTER, POINTER),
    "acmod_read_scores": (STATUS, POINTER),
    "fopen": (POINTER, TEXT, TEXT),
    "fclose": (STATUS, POINTER),
}
"""Each function's result, then its arguments."""
HEADER = b"s3\nversion 0.1\nendhdr\n" + np.uint32(BYTE_ORDER_MARK).tobytes()

_library = ctypes.CDLL(_pocketsphinx.__file__)
AVAILABLE = importlib.metadata.version("pocketsphinx") == CHECKED_VERSION and all(
    hasattr(_library, name) for name in SIGNATURES
)


class _DecoderHead(ctypes.Structure):
    _fields_ = (("config", POINTER), ("references", ctypes.c_int), ("acoustics", POINTER))


class ScoreSearch:
    """A decoder that hears no audio. Each utterance's scores reach it through `file`."""

    def __init__(self, config: Config, file: Path) -> None:
        for name, (result, *arguments) in SIGNATURES.items():
            getattr(_library, name).restype, getattr(_library, name).argtypes = result, arguments
        parsed = _library.ps_config_parse_json(None, config.dumps().encode())
        self._decoder, self._file = parsed and _library.ps_init(parsed), file
        _library.ps_config_free(parsed)
        _require(self._decoder)
        weakref.finalize(self, _library.ps_free, self._decoder)
        self._acoustics = _DecoderHead.from_address(self._decoder).acoustics
        _library.acmod_set_grow(self._acoustics, True)  # To hold a whole utterance.

    def best_sentence(self, scores: np.ndarray) -> str:
        """`scores` is frames x senones."""
        # Each row starts with its length. The decoder looks for a frame one row too far on, so a spare row leads.
        rows = np.pad(scores, ((1, 0), (1, 0)), constant_values=scores.shape[1])
        self._file.write_bytes(HEADER + rows.tobytes())
        _require(stream := _library.fopen(bytes(self._file), b"rb"))
        try:
            _require(_library.ps_start_utt(self._decoder) == 0)
            _require(_library.acmod_set_insenfh(self._acoustics, stream) == 0)
            _require(all(_library.acmod_read_scores(self._acoustics) == 1 for _ in range(len(scores))))
            _require(_library.ps_end_utt(self._decoder) >= 0)
            return (_library.ps_get_hyp(self._decoder, None) or b"").decode()
        finally:
            _library.acmod_set_insenfh(self._acoustics, None)
            _library.fclose(stream)


def _require(success: object) -> None:
    if not success:
        raise RuntimeError("PocketSphinx has logged why it failed.")
