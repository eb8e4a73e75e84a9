"""The manual's figures of quality, each held close to what was measured."""

import re
import zlib

import polars as pl

import voxfit as api
from voxfit_tools.bundle.folder import stock_recogniser
from voxfit_tools.bundle.pronouncing import pronounce_words, read_any_dictionary
from voxfit_tools.recognition.corpus import Corpus


def test_guessed_pronunciations_are_wrong_less_often_than_phonetisauruss(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    whole = read_any_dictionary(stock_recogniser().dictionary)
    plain = {word: variants for word, variants in whole.items() if re.fullmatch("[a-z][a-z']*", word)}
    held_out = {word: plain.pop(word) for word in list(plain) if zlib.crc32(word.encode()) % 20 == 0}
    said = pronounce_words(held_out, plain, variants=1)
    wrong = sum(said[word][0] not in variants for word, variants in held_out.items())
    assert 0.2 < wrong / len(held_out) < 0.256  # far fewer would mean that the held-out words were learnt


def test_a_bundle_predicts_bings_held_out_queries(shared_data, tmp_path):
    """Stands in for the benchmark that speaks these queries, which needs a synthesiser and minutes."""
    bing = shared_data / "queries" / "bing_covid_2020-01.tsv"
    built = api.build(bing, no_cookies=True, where="Country = 'United States'", out=tmp_path)
    assert built["oov_rate"] < 0.026 and built["perplexity"] < 26.5
    lexicon = set((tmp_path / "lexicon.dict").read_text("utf-8").splitlines())
    assert "coronavirus K ER OW N AH V AY R AH S" in lexicon
    assert not {"cornavirus", "coronovirus", "caronavirus"} & {line.split()[0] for line in lexicon}


def test_a_bundle_of_an4s_transcripts_hears_its_test_speakers(shared_data, tmp_path):
    train, test = map(Corpus(shared_data / "speech" / "an4").utterances, ("train", "test"))
    rows = [("2000-01-01", each.speaker, " ".join(each.words)) for each in train]
    api.build(pl.DataFrame(rows, ["timestamp", "cookie", "query"], orient="row"), out=tmp_path, words=3000)
    some = test[::16]
    heard = api.transcribe([each.audio for each in some], bundle=tmp_path, jobs=1).records()
    assert api.wer([" ".join(each.words) for each in some], [row["text"] for row in heard]).wer < 0.28
