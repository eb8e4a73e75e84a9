import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pocketsphinx import Decoder

from tests.tools.recognition.toy_corpus import SENONES
from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_streams.words.language_models import read_words
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import decode
from voxfit_tools.recognition.sphinx.arrays import read_array, write_array
from voxfit_tools.recognition.sphinx.mdef import compact_definition, read_model_definition
from voxfit_tools.recognition.sphinx.packing import pack
from voxfit_tools.recognition.sphinx_model import EN_US, export_model, read_model

FILES = ["mdef", "means", "variances", "mixture_weights", "transition_matrices", "feat.params"]


@pytest.fixture(scope="module")
def en_us():
    return read_model()


def hypotheses(toy, folder):
    corpus, model = Corpus(toy.corpus), read_model(folder)
    return decode(corpus.utterances("test"), model, corpus.dictionary(model), corpus.language_model()).hypotheses


def word_rows(definition, phones, left, right):
    positions = "s" if len(phones) == 1 else "b" + "i" * (len(phones) - 2) + "e"
    padded = [left, *phones, right]
    return [definition.row(padded[at + 1], padded[at], padded[at + 2], place) for at, place in enumerate(positions)]


def test_an_uneven_model_loads_in_stock_pocketsphinx_and_packing_changes_nothing(toy, tmp_path):
    base = read_model(toy.model)
    mixtures = base.mixtures().mixtures()
    unused = base.definition.senones[-1, 0]
    _, mean, variance = mixtures[unused]
    # Eight components that no frame is near make the codebooks nine wide.
    far = mean + 1000 * np.arange(9)[:, None]
    mixtures[unused] = Mixture(np.array([1.0] + [0.0] * 8), far, variance.repeat(9, axis=0))
    uneven = MixtureModel.from_mixtures(mixtures)
    export_model(uneven, base, tmp_path)
    assert Decoder(hmm=str(tmp_path), dict=str(toy.corpus / "etc/toy.dic"), lm=None).lookup_word("MA") == "M AA"
    again = read_model(tmp_path)
    assert again.means[0].shape[1] == 9 and len(again.means[0]) < SENONES / 3
    assert again.gaussians(np.arange(SENONES)) == SENONES + 8
    np.testing.assert_allclose(again.mixtures().means, uneven.means, rtol=1e-6)
    assert hypotheses(toy, tmp_path) == hypotheses(toy, toy.model)


def test_senones_without_a_mixture_take_the_bases_collapsed(toy, tmp_path):
    two = Mixture(np.array([0.25, 0.75]), np.array([[0.0], [4.0]]).repeat(39, 1), np.ones((2, 39)))
    export_model(MixtureModel.from_mixtures({1: two}), read_model(toy.model), tmp_path / "a")
    export_model(MixtureModel.from_mixtures({0: two}), read_model(tmp_path / "a"), tmp_path / "b")
    _, means, variances = read_model(tmp_path / "b").mixtures().mixture(1)
    assert (means.tolist(), variances.tolist()) == ([[3.0] * 39], [[4.0] * 39])


def test_a_transform_reaches_the_decoder_the_frames_and_later_exports(toy, tmp_path):
    base, corpus = read_model(toy.model), Corpus(toy.corpus)
    transform = np.eye(39)[::-1][3:]
    export_model(base.collapsed(transform), base, tmp_path / "a", transform)
    turned = read_model(tmp_path / "a")
    export_model(turned.mixtures(), turned, tmp_path / "b")
    np.testing.assert_array_equal(read_model(tmp_path / "b").transform, transform)
    some = corpus.utterances("test")[:4]
    plain, scored = (align(some, model, corpus.dictionary(base)).archive() for model in (base, turned))
    np.testing.assert_allclose(scored.frames, plain.frames @ transform.T, atol=1e-5)
    assert (scored.senones == plain.senones).mean() > 0.8
    export_model(base.mixtures(), base, tmp_path / "b")
    assert read_model(tmp_path / "b").transform is None


def test_an_export_refuses_other_mixtures_and_its_own_base(own, tmp_path):
    base = read_model(own.model)
    with pytest.raises(VoxfitError, match="no senone"):
        export_model(replace(base.mixtures(), senones=np.arange(SENONES) + 1), base, tmp_path / "out")
    with pytest.raises(VoxfitError, match="also an input"):
        export_model(base.mixtures(), base, own.model)


def test_en_us_is_read_and_its_triphones_are_the_decoders(toy, en_us, tmp_path):
    assert (en_us.definition.senone_count, en_us.dimensions, en_us.continuous) == (5126, 39, False)
    corpus = Corpus(toy.corpus)
    dictionary = corpus.dictionary(en_us)
    checked = 0
    for aligned in align(corpus.utterances("test")[:3], en_us, dictionary).aligned.values():
        words = [(en_us.fillers | dictionary)[word][0] for word in ("<s>", *aligned.words, "</s>")]
        triples = zip(words, words[1:], words[2:], strict=False)
        rows = [
            row for before, word, after in triples for row in word_rows(en_us.definition, word, before[-1], after[0])
        ]
        changes = np.flatnonzero(np.diff(aligned.senones, prepend=-1))
        assert aligned.senones[changes].tolist() == en_us.definition.senones[rows].ravel().tolist()
        checked += 1
    assert checked
    export_model(en_us.collapsed(), en_us, tmp_path)
    assert read_model(tmp_path).continuous and len(hypotheses(toy, tmp_path)) == 24


def test_the_words_of_a_binary_language_model(tmp_path):
    words = read_words(EN_US.parent / "en-us-phone.lm.bin")
    assert {"<s>", "AA", "ZH"} <= set(words) and len(words) == 43
    (tmp_path / "cut").write_bytes((EN_US.parent / "en-us-phone.lm.bin").read_bytes()[:-9])
    with pytest.raises(VoxfitError, match="not a whole"):
        read_words(tmp_path / "cut")


def test_big_endian_arrays_and_checksums(tmp_path):
    def stored(checksum):
        words = np.array([0x11223344, 1, 1, 1, 1, 0x3F800000, checksum], ">u4")
        (tmp_path / "a").write_bytes(b"s3\nchksum0 yes\nendhdr\n" + words.tobytes())
        return read_array(tmp_path / "a")

    assert stored(0x4F910100).item() == 1
    with pytest.raises(VoxfitError, match="checksum"):
        stored(0x4F910111)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["missing", "cut", "garbage"])
def test_a_broken_file_is_named(own, name, harm):
    content = (own.model / name).read_bytes()
    (own.model / name).unlink()
    if harm != "missing":
        (own.model / name).write_bytes(
            content[: -7 if name == "feat.params" else -50] if harm == "cut" else b"\xff" * 99
        )
    with pytest.raises(VoxfitError, match=name):
        read_model(own.model)


def test_damaged_files_are_read_or_refused(own, tmp_path):
    chance, refused = random.Random(0), 0
    shutil.copy(EN_US / "mdef", tmp_path)
    for path, read, reach, times in [(own.model / name, lambda: read_model(own.model), 200, 60) for name in FILES] + [
        (tmp_path / "mdef", lambda: read_model_definition(tmp_path / "mdef").phone_states, 1300, 0)
    ]:
        whole = path.read_bytes()
        places = [chance.randrange(min(reach, len(whole))) for _ in range(times)] or range(1064, 1104)
        for place in places:
            path.write_bytes(whole[:place] + bytes([chance.choice(b"\x00\x7f\xff 9\n-")]) + whole[place + 1 :])
            try:
                read()
            except VoxfitError:
                refused += 1
        path.write_bytes(whole)
    assert refused > 100


@pytest.mark.parametrize("harm", ["setting", "transitions", "transform", "language model"])
def test_what_only_pocketsphinx_finds_is_our_error_too(voxfit, own, tmp_path, harm):
    if harm == "setting":
        (own.model / "feat.params").write_text("-feat unheard-of\n")
    elif harm == "transitions":
        write_array(own.model / "transition_matrices", np.ones((6, 3, 4)))
    elif harm == "transform":
        write_array(own.model / "feature_transform", np.eye(39, 45)[None], version="0.1")
    else:
        (own.corpus / "etc/toy.lm").write_text("\\data\\\nngram 1=9\n\n\\1-grams:\n-1 MA\n\\end\\\n")
    outcome = voxfit("speech", "decode", own.corpus, "--model", own.model, "--out", tmp_path / "hyp")
    assert (outcome.status, outcome.out, outcome.err.count("\n") - outcome.err.count("warning:")) == (1, "", 1)
    assert str(own.model) in outcome.err and not (tmp_path / "hyp").exists()


def test_an_export_replaces_an_export_without_a_record_but_no_other_model(toy, tmp_path):
    base = read_model(toy.model)
    old = shutil.copytree(toy.model, tmp_path / "old", ignore=shutil.ignore_patterns(".*"))
    export_model(base.mixtures(), base, old)
    with pytest.raises(VoxfitError, match="would be replaced"):
        export_model(base.mixtures(), base, shutil.copytree(EN_US, tmp_path / "en-us"))


@given(st.lists(st.integers(1, 20), min_size=2, max_size=200))
def test_packing_keeps_every_mixture_and_wastes_little(sizes):
    random, count = np.random.default_rng(0), sum(sizes)
    model = MixtureModel(np.arange(len(sizes)), sizes, random.random(count), *random.random((2, count, 30)))
    states = np.arange(len(sizes)) % 9
    packed = pack(model, states // 3, states)
    for plain in range(min(9, len(sizes))):
        assert set(states[packed.codebooks == packed.codebooks[plain]] // 3) == {plain // 3}
    for senone, mixture in model.mixtures().items():
        own, codebook = packed.weights[senone] > 0, packed.codebooks[senone]
        stored = packed.weights[senone, own], packed.means[codebook, own], packed.variances[codebook, own]
        assert all(
            np.array_equal(ours, theirs.astype(np.float32)) for ours, theirs in zip(stored, mixture, strict=True)
        )
    assert (len(packed.means) - 4) * packed.means.shape[1] < 2 * count


def test_a_compact_definition_gives_every_triphone_the_same_hmm(toy, en_us, tmp_path):
    (tmp_path / "mdef").write_bytes(compact_definition(en_us.definition))
    whole, compact = en_us.definition, read_model_definition(tmp_path / "mdef")
    np.testing.assert_array_equal(whole.triphones < 0, compact.triphones < 0)
    for values in ("senones", "transition_ids", "hmm_phones"):
        found = (getattr(each, values)[each.triphones[each.triphones >= 0]] for each in (whole, compact))
        np.testing.assert_array_equal(*found)
    assert (tmp_path / "mdef").stat().st_size < 0.6 * (EN_US / "mdef").stat().st_size
    other = shutil.copytree(EN_US, tmp_path / "model")
    shutil.copy(tmp_path / "mdef", other)
    assert hypotheses(toy, other) == hypotheses(toy, EN_US)


def test_a_model_of_version_0_1_0_with_padding_is_read(toy, tmp_path):
    base = read_model(toy.model)
    old = shutil.copytree(base.folder.with_name("model-flat"), tmp_path / "old")
    single = base.mixtures()
    for name, real, filler in (("means", single.means, 1e4), ("variances", single.variances, 1)):
        write_array(old / name, np.stack([real, np.full_like(real, filler)], axis=1), (SENONES, 1, 2, 39))
    write_array(old / "mixture_weights", np.tile([1, 0], (SENONES, 1, 1)))
    np.testing.assert_array_equal(read_model(old).mixtures().means, single.means)
    assert hypotheses(toy, old) == hypotheses(toy, toy.model)
