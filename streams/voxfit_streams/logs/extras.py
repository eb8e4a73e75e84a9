"""Libraries that only some logs need, and that a plain install leaves out."""

from importlib import import_module
from types import ModuleType

from voxfit_models.errors import VoxfitError


def from_extra(extra: str, module: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise VoxfitError(f"reading {purpose} needs the {extra} extra: pip install 'voxfit[{extra}]'") from None
