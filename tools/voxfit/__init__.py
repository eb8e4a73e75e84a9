"""Fit a speech recogniser to its users' own data.

Each command is a function here, or in `gmm`, `speech` or `kafka`, with the command's options as keyword arguments.
The functions import the heavy libraries when they are called, so that importing voxfit is quick.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from voxfit.bundles import build, pronounce, transcribe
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


def __getattr__(name: str) -> ModuleType:
    if name not in ("gmm", "kafka", "speech"):
        raise AttributeError(f"module 'voxfit' has no attribute {name!r}")
    return import_module(f"voxfit.{name}")


def __dir__() -> list[str]:
    return __all__
