import gzip

import numpy as np
import pocketsphinx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import language_oracle as oracle
from voxfit_models.errors import VoxfitError
from voxfit_models.language.estimation import estimate, model_of_sentences
from voxfit_models.language.mixing import best_weights, mix
from voxfit_models.language.phrases import PhraseCounts
from voxfit_streams.words.arpa import read_language_model, write_arpa

texts = st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=5), min_size=1, max_size=40)


def written(model, folder):
    write_arpa(folder / "lm.arpa", model)
    return oracle.Arpa(folder / "lm.arpa")


@given(texts, st.integers(1, 4))
def test_counts_equal_the_oracle(text, order):
    assert oracle.as_dict(PhraseCounts.of_sentences(text, order)) == oracle.counts(text, order)


@settings(max_examples=60)
@given(texts, texts, st.integers(1, 4), st.integers(1, 6), st.booleans())
def test_every_history_sums_to_one(tmp_path, text, other, order, floor, has_background):
    counts = oracle.counts(text, order, min(floor, len(text)))
    phrases = PhraseCounts.of(counts, sum(map(len, text)))
    own = estimate(phrases, {"a": 1, "e": 2, "z": 3} if has_background else None)
    base = model_of_sentences(other, 3).pruned(8)
    words = [word for word in dict.fromkeys([*own.words, *base.words]) if word != "b"]
    for model in (own, base, mix([own, base], [0.9, 0.1], words, order)):
        assert written(model, tmp_path).worst_sum() < 1e-5


def test_without_a_floor_it_is_kneser_ney(tmp_path):
    model = written(model_of_sentences([["a", "b"], ["a", "b"], ["c", "b"]], 2), tmp_path)
    # Words follow 1, 2, 1 and 1 kinds of word. The discounts are 0.5 for a count of 1, and 1 for a count of 2.
    b = (2 - 1) / 5 + (2.5 / 5) / 4
    assert model.probability("b") == pytest.approx(b, 1e-5)
    assert model.probability("a", "b") == pytest.approx((2 - 1) / 2 + b / 2, 1e-5)


def test_what_is_withheld_goes_to_what_is_not_listed(tmp_path):
    counts = {("<s>",): 100, ("</s>",): 100, ("a",): 60, ("<s>", "a"): 60, ("a", "</s>"): 60}
    model = written(estimate(PhraseCounts.of(counts, 100), {"a": 9, "y": 3, "z": 1}), tmp_path)
    assert model.probability("<s>", "a") == pytest.approx(0.6, abs=0.02)
    assert model.probability("y") == pytest.approx(3 * model.probability("z"), 1e-4)


def test_weights_follow_the_held_out_text():
    own, other = oracle.sentences(300), [[word.upper() for word in each] for each in oracle.sentences(300, 1)]
    models = [model_of_sentences(own), model_of_sentences(other)]
    words = list(dict.fromkeys([*models[0].words, *models[1].words]))
    held_out = [("<s>", each[0]) for each in own[:80] + other[:20]]
    rows = np.array([[words.index(word) for word in row] for row in held_out])
    assert best_weights(models, words, rows, np.ones(100))[0] == [0.8, 0.2]


def test_a_model_is_read_back_from_text_and_from_pocketsphinx_binary(tmp_path):
    first = written(model_of_sentences(oracle.sentences(200)), tmp_path)
    text = (tmp_path / "lm.arpa").read_text()
    saved = "\ufeffThe start: \\data\\\n\\1-grams:\np_1 wd_1\n\\2-grams:\n" + text.replace("\t", " ").replace(
        "w", "W"
    ).replace("\n", "\r\n")
    (tmp_path / "saved.gz").write_bytes(gzip.compress(saved.encode()))
    logarithms = pocketsphinx.LogMath()
    theirs = pocketsphinx.NGramModel(pocketsphinx.Config(), logarithms, str(tmp_path / "lm.arpa"))
    theirs.write(str(tmp_path / "lm.bin"), theirs.str_to_type("bin"))
    for name in ("saved.gz", "lm.bin"):
        assert written(read_language_model(tmp_path / name), tmp_path).listed == pytest.approx(first.listed, 1e-3)
    (tmp_path / "cut.arpa").write_text(text[: len(text) // 2])
    with pytest.raises(VoxfitError, match="cut short"):
        read_language_model(tmp_path / "cut.arpa")
