"""`feat.params`: how features are made, and any other decoder setting that a model needs."""

from pathlib import Path

from voxfit_tools.recognition.sphinx.arrays import broken
from voxfit_tools.recognition.text import read_lines


def read_feature_settings(path: Path) -> dict[str, str]:
    tokens = [token for line in read_lines(path) if not line.startswith("#") for token in line.split()]
    if len(tokens) % 2 or not all(name.startswith("-") for name in tokens[::2]):
        raise broken(path, "its lines are not all of the form '-name value'")
    return {name[1:]: value for name, value in zip(tokens[::2], tokens[1::2], strict=True)}


def write_feature_settings(path: Path, settings: dict[str, str]) -> None:
    path.write_text("".join(f"-{name} {value}\n" for name, value in settings.items()), encoding="utf-8")
