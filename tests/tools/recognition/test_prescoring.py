import ctypes
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.tools.recognition.toy_corpus import RATE, WORDS
from voxfit_models.mixture.criteria import Selection
from voxfit_models.mixture.path import FitOptions
from voxfit_models.mixture.training import train
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import decoder_settings
from voxfit_tools.recognition.experiment.prescoring import PrescoringSession, can_prescore
from voxfit_tools.recognition.sphinx import score_search
from voxfit_tools.recognition.sphinx.features import scored_frames
from voxfit_tools.recognition.sphinx.language_model import sayable_words
from voxfit_tools.recognition.sphinx.session import Session
from voxfit_tools.recognition.sphinx.workers import Workers
from voxfit_tools.recognition.sphinx_model import export_model, read_model


@pytest.fixture(scope="module")
def packed(toy, tmp_path_factory):
    corpus, base, folder = Corpus(toy.corpus), read_model(toy.model), tmp_path_factory.mktemp("packed") / 'mo\\dèl "1"'
    archive = align(corpus.utterances("train"), base, corpus.dictionary(base)).archive()
    export_model(train(archive, Selection("aic"), FitOptions(max_components=9)), base, folder)
    model = read_model(folder)
    assert model.packed and can_prescore(model)
    return model


def settings_of(model, corpus, scratch, name="sphinxtrain"):
    sayable = sayable_words(corpus.language_model(), corpus.dictionary(model))
    return decoder_settings(Workers(None, scratch), model, sayable, corpus.language_model(), name)


def test_our_scores_are_those_that_the_decoder_logs(toy, packed, tmp_path):
    corpus = Corpus(toy.corpus)
    settings, utterance = settings_of(packed, corpus, tmp_path), corpus.utterances("test")[0]
    logging = {"senlogdir": str(tmp_path), "compallsen": True, "pl_window": 0, "fwdflat": False}
    frames = scored_frames(Session(tmp_path, settings | logging).cepstra(utterance), True, None)
    logged = next(tmp_path.glob("*.sen")).read_bytes().split(b"endhdr\n")[1][4:]
    theirs = np.frombuffer(logged, np.int16).reshape(len(frames), -1)[:, 1:]
    ours = PrescoringSession(tmp_path, settings)._tables.scores(frames)
    # Where the decoder's compiler fuses a product and a sum, a few scores round the other way.
    assert np.abs(ours - theirs).max() <= 1 and (ours == theirs).mean() > 0.999 and theirs.max() > 100


def test_each_pass_gets_each_frames_own_scores(toy, packed, tmp_path):
    corpus = Corpus(toy.corpus)
    settings = settings_of(packed, corpus, tmp_path) | {"compallsen": True, "bestpath": False}
    ordinary, quick, score = Session(tmp_path, settings), PrescoringSession(tmp_path, settings), ctypes.c_int()
    for utterance in corpus.utterances("test")[:3]:
        assert quick.decode(utterance) == ordinary.decode(utterance)[0]
        score_search._library.ps_get_hyp(quick._search._decoder, ctypes.byref(score))
        assert score.value == pytest.approx(ordinary._decoder.logmath.log(ordinary._decoder.hyp().score), abs=2)


@pytest.mark.parametrize(("name", "grammar"), [("sphinxtrain", False), ("pocketsphinx", False), ("pocketsphinx", True)])
def test_the_words_are_those_of_ordinary_decoding(toy, packed, tmp_path, name, grammar):
    (tmp_path / "g.gram").write_text(f"#JSGF V1.0; grammar g; public <s> = ({' | '.join(WORDS)})+;")
    corpus, random = Corpus(toy.corpus, None, tmp_path / "g.gram" if grammar else None), np.random.default_rng(0)
    utterances, settings = corpus.utterances("test"), settings_of(packed, corpus, tmp_path, name)
    sounds = [soundfile.read(each.audio)[0] for each in utterances]
    # In noise many words nearly tie.
    noisy = [sound + random.normal(0, 0.03, len(sound)) for sound in sounds]
    for number, sound in enumerate([*noisy, np.hstack(sounds), np.zeros(RATE), noisy[0][:300], noisy[0][:1000]]):
        soundfile.write(tmp_path / f"{number}.wav", sound, RATE)
        utterances.append(replace(utterances[0], audio=tmp_path / f"{number}.wav"))
    ordinary, quick = Session(tmp_path, settings), PrescoringSession(tmp_path, settings)
    expected = [ordinary.decode(each)[0] for each in utterances]
    assert [quick.decode(each) for each in utterances * 2] == expected * 2 and len(set(expected)) > 24


def test_models_that_the_decoder_scores_in_another_way_are_left_to_it(packed):
    others = [replace(packed, feature_settings=packed.feature_settings | more) for more in ({"topn": "4"}, {"aw": "2"})]
    assert not any(map(can_prescore, [*others, read_model()]))
