"""`feat.params`: how features are made, and any other decoder setting that a model needs."""

from pathlib import Path

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.sphinx.arrays import broken
from voxfit_tools.recognition.text import read_lines

FILE_SETTINGS = frozenset(
    ["lm", "lmctl", "allphone", "jsgf", "fsg", "kws", "dict", "logfn", "mfclogdir", "rawlogdir", "senlogdir"]
)
"""These would override our own, and PocketSphinx hands the name of a compressed language model to a shell."""


def read_feature_settings(path: Path) -> dict[str, str]:
    tokens = [token for line in read_lines(path) if not line.startswith("#") for token in line.split()]
    if len(tokens) % 2 or not all(name.startswith("-") for name in tokens[::2]):
        raise broken(path, "its lines are not all of the form '-name value'")
    settings = {name[1:]: value for name, value in zip(tokens[::2], tokens[1::2], strict=True)}
    if named := sorted(settings.keys() & FILE_SETTINGS):
        raise VoxfitError(
            f"{path} sets -{named[0]}, which would have the decoder open a file of its choice. Remove that line."
        )
    return settings


def write_feature_settings(path: Path, settings: dict[str, str]) -> None:
    path.write_text("".join(f"-{name} {value}\n" for name, value in settings.items()), encoding="utf-8")
