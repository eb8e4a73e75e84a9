import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pocketsphinx import Decoder

import voxfit as api
from tests.tools.recognition.toy_corpus import WORDS
from voxfit_models.language.estimation import model_of_sentences
from voxfit_models.mixture.states.cepstra import FrontEnd
from voxfit_streams.words.arpa import write_arpa
from voxfit_tools.recognition.corpora.audio import read_samples
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.train import trials

FOREIGN = str.maketrans({"A": "å", "Y": "ÿ"})


@pytest.fixture
def one_size(monkeypatch):
    monkeypatch.setattr(trials, "SMALLER_SIZES", ())


@pytest.fixture
def no_trials(monkeypatch, one_size):
    """One held-out utterance is decoded, which is too few to tune on."""
    monkeypatch.setattr(trials, "MOST_SECONDS", 1)


def stock_errors(bundle, utterances, streaming=False, **settings):
    """The word error rate of PocketSphinx, given only the bundle's three parts."""
    parts = {"hmm": f"{bundle}/model", "dict": f"{bundle}/lexicon.dict", "lm": f"{bundle}/lm.arpa"}
    decoder = Decoder(**parts, **settings, loglevel="FATAL")
    heard = {}
    for utterance in utterances:
        decoder.start_utt()
        decoder.process_raw(read_samples(utterance, decoder.config["samprate"]).tobytes(), full_utt=not streaming)
        decoder.end_utt()
        heard[utterance.id] = decoder.hyp().hypstr if decoder.hyp() else ""
    return api.wer({each.id: " ".join(each.words) for each in utterances}, heard).wer


def test_a_bundle_within_its_bytes_works_in_stock_pocketsphinx(voxfit, toy, tmp_path):
    found = voxfit(
        "speech", "train", toy.corpus, "--model", toy.model, "--max-bytes", "30kB", "--out", tmp_path, "--json"
    ).json
    assert 24_000 < found["bytes"] == sum(file.stat().st_size for file in Path(found["model"]).iterdir()) <= 30_000
    assert found["senones"] < found["gaussians"] and found["held_out_wer"] < 0.2
    assert len(found["held_out"]["sizes"]) > 1 and len(found["held_out"]["by_speaker"]) == 3
    assert json.loads((tmp_path / "bundle.json").read_text()).items() <= found.items()
    said = re.findall("<p>(.*)</p>", (tmp_path / "report.html").read_text())
    assert said[0] == f"The model takes {found['bytes'] / 1000:.0f} kB, for audio at 16,000 Hz."
    assert "So few speakers cannot tell how other voices fare. Add speakers to be sure." in said
    test = Corpus(toy.corpus).utterances("test")
    assert stock_errors(tmp_path, test) == api.speech.decode(toy.corpus, model=tmp_path).wer < 0.2
    assert stock_errors(tmp_path, test, streaming=True) < 0.2


def test_recordings_alone_at_8_khz_with_a_word_that_no_dictionary_has(toy, tmp_path, one_size):
    corpus, rows = tmp_path / "recordings", ["file_name,transcription,speaker"]
    corpus.mkdir()
    for each in Corpus(toy.corpus).utterances("train"):
        soundfile.write(corpus / f"{each.id}.flac", read_samples(each, 8000), 8000)
        rows.append(f'{each.id}.flac,"{", ".join(each.words).replace("moss", "maws").title()}.",{each.speaker}')
    (corpus / "metadata.csv").write_text("\n".join(rows))
    (corpus / "words.dict").write_text("".join(f"{w} {phones}\n" for w, phones in WORDS.items() if w != "MOSS"))
    found = api.speech.train(corpus, model=toy.model, out=tmp_path / "out", max_bytes=40_000)
    assert found["settings"]["sample_rate"] == 8000 and list(found["guessed_words"]) == ["maws"]
    assert found["training"] == {"utterances": 56, "includes_held_out": False}
    assert stock_errors(tmp_path / "out", Corpus(corpus).utterances("test")) == found["held_out_wer"] < 0.3


def test_the_trials_do_not_know_the_words_of_the_held_out_speakers(toy, tmp_path, monkeypatch):
    utterances, rows = Corpus(toy.corpus).utterances("train"), ["file_name,transcription,speaker"]
    for each in utterances:
        soundfile.write(tmp_path / f"{each.id}.flac", read_samples(each, 8000), 8000)
        rows.append(f"{each.id}.flac,{' '.join(each.words)},{each.speaker}")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    held = Corpus(tmp_path).utterances("test")[0].speaker
    (tmp_path / "metadata.csv").write_text("\n".join(rows).replace(f",{held}", f" hello,{held}"))

    def language_model_of_the_trials(course, held, limit, is_final, dictionary, language_model, *_):
        raise SystemExit(language_model.read_text().split())

    monkeypatch.setattr("voxfit_tools.bundle.training.Course.prepare", lambda *_: None)
    monkeypatch.setattr("voxfit_tools.bundle.training.run_trials", language_model_of_the_trials)
    with pytest.raises(SystemExit) as stop:
        api.speech.train(tmp_path, out=tmp_path / "out")
    assert "moss" in stop.value.code and "hello" not in stop.value.code


def test_another_languages_phones_start_flat_and_a_seed_decides_the_model(own, tmp_path, one_size):
    (own.corpus / "etc/toy.dic").write_text(
        "".join(f"{w} {phones.translate(FOREIGN)}\n" for w, phones in WORDS.items())
    )
    (own.corpus / "etc/toy.lm").unlink()
    (own.corpus / "g.gram").write_text(f"#JSGF V1.0; grammar g; public <s> = ({' | '.join(WORDS)})+;")
    for jobs in (1, 2):
        api.speech.train(own.corpus, out=tmp_path / str(jobs), max_bytes="30 kB", jobs=jobs)
    assert (tmp_path / "1/model/means").read_bytes() == (tmp_path / "2/model/means").read_bytes()
    assert stock_errors(tmp_path / "1", Corpus(own.corpus).utterances("test")) < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [("--max-bytes 9kB", "at least"), ("--max-bytes 1,5MB", "is no size"), ("--sample-rate 100", "from 8000")],
)
def test_what_cannot_work_is_refused_before_the_audio_is_read(voxfit, toy, tmp_path, monkeypatch, options, message):
    monkeypatch.setattr(FrontEnd, "log_energies", lambda *_: pytest.fail("it started"))
    outcome = voxfit("speech", "train", toy.corpus, "--out", tmp_path / "out", *options.split())
    assert outcome.status == 2 and message in outcome.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
def test_our_cepstra_are_the_decoders(toy, tmp_path, rate):
    front_end, samples = FrontEnd(rate), read_samples(Corpus(toy.corpus).utterances("test")[0], rate)
    model = shutil.copytree(toy.model, tmp_path / "model")
    (model / "feat.params").write_text("".join(f"-{name} {value}\n" for name, value in front_end.settings().items()))
    decoder = Decoder(
        hmm=str(model), dict=str(toy.corpus / "etc/toy.dic"), lm=str(toy.corpus / "etc/toy.lm"), mfclogdir=str(tmp_path)
    )
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)
    np.testing.assert_allclose(front_end.cepstra(front_end.log_energies(samples)), theirs, atol=0.01)


def test_an4_in_half_of_sphinxtrains_bytes(shared_data, tmp_path, one_size):
    corpus = shared_data / "speech/an4"
    assert api.speech.train(corpus, max_bytes="546kB", out=tmp_path)["bytes"] <= 546_000
    assert stock_errors(tmp_path, Corpus(corpus).utterances("test")) <= 0.09


def phone_accuracy(corpus, bundle):
    """The share of the test part's spoken frames whose likeliest senone is of the phone that was said."""
    model, aligned = read_model(bundle / "model"), api.speech.align(corpus, model=bundle, part="test").archive
    phones, senones = model.definition.senone_phones, np.unique(aligned.senones)
    said = phones[aligned.senones]
    heard = phones[senones[api.gmm.Scorer(model.mixtures())(aligned.frames, senones).argmax(axis=1)]]
    return (heard == said)[said != model.definition.phones.index("SIL")].mean()


def test_an_eighth_of_speechocean(shared_data, tmp_path, no_trials):
    whole, corpus, bundle = shared_data / "speech/speechocean", tmp_path / "corpus", tmp_path / "bundle"
    for name in (f"{part}/{file}" for part in ("train", "test") for file in ("text", "utt2spk", "wav.scp")):
        (corpus / name).parent.mkdir(parents=True, exist_ok=True)
        (corpus / name).write_text("".join((whole / name).read_text().splitlines(keepends=True)[::8]))
    (corpus / "audio").symlink_to(whole / "audio")
    train, test = map(Corpus(corpus).utterances, ("train", "test"))
    write_arpa(corpus / "prompts.arpa", model_of_sentences([each.words for each in train + test], order=2))
    api.speech.train(corpus, dict=whole / "speechocean.dict", max_bytes="300kB", out=bundle)
    # Three seeds give 44.7 to 46.8% of word errors, so only a large loss shows there. Frames tell more: the seeds give
    # 30.5 to 31.1%, and training without made-up voices or without the transform 29.5% or less.
    assert phone_accuracy(corpus, bundle) > 0.3
    assert stock_errors(bundle, test, **trials.HEAVIER_WEIGHTS) < 0.49
