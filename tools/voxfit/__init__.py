"""Fit a speech recogniser to its users' own data.

Each command is a function here, or in `gmm`, `speech` or `kafka`, with the command's options as keyword arguments.
The functions import the heavy libraries when they are called, so that importing voxfit is quick.
"""

from voxfit import gmm, kafka, speech
from voxfit.bundles import pronounce, transcribe
from voxfit.scoring import wer
from voxfit.vocabulary import check, demo, replay, study
from voxfit_models.errors import UsageError, VoxfitError

__all__ = [
    "UsageError",
    "VoxfitError",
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
