"""Fit a speech recogniser to its users' own data.

Each command is a function here, or in `gmm`, `speech` or `kafka`, with the command's options as keyword arguments.
The functions import the heavy libraries when they are called, so that importing voxfit is quick.
"""

from typing import TYPE_CHECKING

from voxfit.bundles import build, pronounce, transcribe
from voxfit.lazy import lazy_names
from voxfit.scoring import wer
from voxfit.vocabulary import check, demo, replay, study
from voxfit_models.errors import UsageError, VoxfitError

if TYPE_CHECKING:
    from voxfit import gmm, kafka, speech

__all__ = [
    "UsageError",
    "VoxfitError",
    "build",
    "check",
    "demo",
    "gmm",
    "kafka",
    "pronounce",
    "replay",
    "speech",
    "study",
    "transcribe",
    "wer",
]

__getattr__ = lazy_names(__name__, {name: f"voxfit.{name}" for name in ("gmm", "kafka", "speech")})


def __dir__() -> list[str]:
    return __all__
