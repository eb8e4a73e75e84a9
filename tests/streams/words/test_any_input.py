"""Whatever a file of words holds, it is read or it gives one error that names the file."""

import gzip
import itertools
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pocketsphinx import NGramModel

from tests.damage import damaged
from voxfit_models.errors import VoxfitError
from voxfit_models.language.estimation import model_of_sentences
from voxfit_streams.words.arpa import read_language_model, write_arpa
from voxfit_streams.words.rewrites import read_rewrites
from voxfit_streams.words.word_lists import read_every_word, read_word_list

MANY = settings(max_examples=150)
LISTS = [
    b'rank,word,count\n1,pizza,30\n2,"baby food",20\n',
    b";;; a comment\nPIZZA  P IY T S AH\nPIZZA(2) 0.5 P IY T S AA\n",
    b'typed\tspoken\nmw3\tmodern warfare three\n"55"""\tbig\n',
    gzip.compress(b"pizza 30\nbaby 20\n", mtime=0),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    write_arpa(folder / "arpa", model_of_sentences([["red", "shoes"], ["red", "hat", "box"]]))
    NGramModel.readfile(str(folder / "arpa")).write(str(folder / "binary"), NGramModel.str_to_type("bin"))
    return folder


@pytest.fixture(scope="module")
def holding(folder):
    numbers = itertools.count()

    @contextmanager
    def file(content):
        path = folder / f"file-{next(numbers)}"
        path.write_bytes(content)
        try:
            yield path
        except VoxfitError as error:
            assert str(error).startswith(str(path)) and str(error).count(path.name) == 1 and str(error).endswith(".")
        path.unlink()

    return file


@MANY
@given(st.sampled_from(LISTS).flatmap(damaged) | st.binary())
@pytest.mark.parametrize("read", [read_word_list, read_every_word, read_rewrites])
def test_lists(holding, read, content):
    with holding(content) as path:
        assert all(word and word == word.strip() for word in read(path))


@MANY
@given(st.data())
@pytest.mark.parametrize("form", ["arpa", "binary"])
@pytest.mark.filterwarnings("error")
def test_language_models(folder, holding, form, data):
    with holding(data.draw(damaged((folder / form).read_bytes()))) as path:
        model = read_language_model(path)
        assert all(((values >= 0) & (values <= 1.001)).all() for values in model.probabilities)
        assert all(np.isfinite(values).all() for values in model.backoffs) and model.probabilities[0].any()
