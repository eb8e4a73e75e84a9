"""A cached file is trusted by its name alone. If these fail, what is cached has changed: raise `FORMAT_VERSION`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from voxfit_models.language.estimation import model_of_sentences
from voxfit_streams.words.arpa import write_arpa
from voxfit_tools.bundle import ingredients, pronouncing

SAMPLES = Path(__file__).parent / "samples" / "cache"
WORDS = {word: [tuple(word.upper())] for word in ("bat", "tab", "bit", "tin", "nab")}


@pytest.fixture
def fill(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(pronouncing, "LEAST_ENTRIES_CACHED", 0)
    monkeypatch.setattr(ingredients, "LEAST_BYTES_CACHED", 0)
    write_arpa(tmp_path / "base.arpa", model_of_sentences([["bat", "tin"], ["tab"]]))

    def use_both():
        assert pronouncing.pronounce_words(["nit"], WORDS, 1) == {"nit": [("N", "I", "T")]}
        assert ingredients._read_base_model(tmp_path / "base.arpa").words[2:] == ["bat", "tin", "tab"]
        return sorted((tmp_path / "voxfit").iterdir())

    return use_both


def test_what_is_cached_equals_the_stored_sample(fill):
    files = fill()
    assert [file.name for file in files] == sorted(file.name for file in SAMPLES.iterdir())
    for file in files:
        with np.load(file) as made, np.load(SAMPLES / file.name) as stored:
            assert [(array.dtype, array.shape) for array in made.values()] == [
                (array.dtype, array.shape) for array in stored.values()
            ]


def test_the_sample_is_used_and_a_damaged_file_is_made_again(fill, tmp_path):
    shutil.copytree(SAMPLES, tmp_path / "voxfit")
    for file in fill():
        assert file.read_bytes() == (SAMPLES / file.name).read_bytes()
        file.write_bytes(file.read_bytes()[:-9])
    assert all(np.load(file).files for file in fill())
