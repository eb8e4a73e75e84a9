import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.tools.recognition.toy_corpus import make_corpus, make_model


@dataclass
class Toy:
    corpus: Path
    model: Path
    truth: dict = field(repr=False)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    truth = make_corpus(folder / "corpus")
    make_model(folder / "model", folder / "corpus", truth)
    return Toy(folder / "corpus", folder / "model", truth)


@pytest.fixture
def own(toy, tmp_path):
    """A copy of the toy corpus and model, for a test to change."""
    return Toy(
        shutil.copytree(toy.corpus, tmp_path / "corpus"), shutil.copytree(toy.model, tmp_path / "model"), toy.truth
    )
