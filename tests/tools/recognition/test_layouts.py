import json
import shutil
from pathlib import Path

import pytest
import soundfile

from voxfit_models.errors import VoxfitError
from voxfit_tools.bundle.folder import bundle_output, write_bundle
from voxfit_tools.recognition.corpora.spelling import dictionary_words
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx_model import read_model


def prose(words):
    return f'"{words[0].title()}," {" ".join(words[1:])}!'


def place(folder, name, utterance):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(utterance.audio, folder / name)
    return name


def append(path, header, line):
    path.write_text((path.read_text() if path.exists() else header) + line + "\n")


def common_voice(folder, part, each):
    place(folder, f"clips/{each.id}.wav", each)
    for name in (part, "validated"):
        append(
            folder / f"{name}.tsv",
            "client_id\tpath\tsentence\tage\n",
            f"{each.speaker}\t{each.id}.wav\t{prose(each.words)}\t",
        )


def librispeech(folder, part, each):
    chapter = Path(f"{part}-clean/{each.speaker}/7")
    place(folder, chapter / f"{each.id}.wav", each)
    append(folder / chapter / f"{each.speaker}-7.trans.txt", "", f"{each.id} {' '.join(each.words).upper()}")


def nemo(folder, part, each):
    row = {"audio_filepath": place(folder, f"audio/{each.id}.wav", each), "text": prose(each.words), "duration": 1}
    append(folder / f"{part}_manifest.json", "", json.dumps(row | {"speaker": each.speaker}))


def metadata(folder, part, each):
    name, text = place(folder, f"{part}/{each.id}.wav", each), prose(each.words).replace('"', '""')
    append(folder / "metadata.csv", "\ufeffSpeaker;File_Name;Transcription\r\n", f'{each.speaker};{name};"{text}"')


def beside(folder, part, each):
    name = place(folder, f"{part}/{each.speaker}/take ({each.id}).wav", each)
    (folder / name).with_suffix(".lab").write_text(prose(each.words))


@pytest.mark.parametrize("write", [common_voice, librispeech, nemo, metadata, beside])
def test_every_layout_gives_the_same_speech(toy, tmp_path, write):
    def content(corpus, part):
        return sorted((each.speaker, each.words, each.audio.read_bytes()) for each in Corpus(corpus).utterances(part))

    shutil.copy(toy.corpus / "etc/toy.dic", tmp_path)
    for part in ("train", "test"):
        for utterance in Corpus(toy.corpus).utterances(part):
            write(tmp_path, part, utterance)
    assert all(content(tmp_path, part) == content(toy.corpus, part) for part in ("train", "test"))


def test_a_corpus_in_one_piece_sets_speakers_aside(toy, tmp_path):
    for utterance in Corpus(toy.corpus).utterances("train"):
        beside(tmp_path, "all", utterance)
    train, test = ({each.speaker for each in Corpus(tmp_path).utterances(part)} for part in ("train", "test"))
    assert (len(train), len(test), train & test) == (7, 3, set())
    next(tmp_path.rglob("*.lab")).unlink()
    with pytest.raises(VoxfitError, match="No transcript lies beside"):
        Corpus(tmp_path).utterances("train")


def test_folders_named_after_the_words_are_no_speakers(toy, tmp_path):
    for number, utterance in enumerate(Corpus(toy.corpus).utterances("train")[:8]):
        word = ("yes", "no")[number % 2]
        (tmp_path / place(tmp_path, f"{word}/{number}.wav", utterance)).with_suffix(".txt").write_text(word)
    assert {each.speaker for each in Corpus(tmp_path).utterances("train")} == {None}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("metadata.csv", "a,b\n1,2\n", "needs a header"),
        ("metadata.csv", "file_name,text\ngone.wav,a\n", "line 2: there is no file"),
        ("metadata.csv", "file_name,text\na.wav,a, b\n", "more than 2 cells"),
        ("metadata.csv", "file_name,text\na.wav,a\na.wav,b\n", "listed twice"),
        ("manifest.json", "[1]\n", "one JSON object"),
        ("manifest.json", '{"audio_filepath": "a.wav", "text": "", "offset": "x"}\n', "line 1"),
    ],
)
def test_faults_in_a_list(tmp_path, name, text, message):
    soundfile.write(tmp_path / "a.wav", [0.0] * 99, 8000)
    (tmp_path / name).write_text(text)
    with pytest.raises(VoxfitError, match=message):
        Corpus(tmp_path).utterances("train")


def test_prose_becomes_the_dictionarys_words():
    known = {"a.", "wi-fi", "twenty", "one", "well", "known"}
    tokens = ["“don’t", "21,", "wi-fi?", "well-known", "—", "[cough]", "9", "a."]
    assert " ".join(dictionary_words(tokens, known, prose=True)) == "don't twenty one wi-fi well known [cough] 9 a"
    assert dictionary_words(["a.", "one."], known, prose=False) == ("a.", "one")


@pytest.fixture
def decode(voxfit, own, tmp_path):
    def run(*options, model=own.model):
        return voxfit("speech", "decode", own.corpus, "--model", model, "--out", tmp_path / "hyp", "--json", *options)

    return run


def test_a_grammar_allows_the_sentences_of_all_its_public_rules(decode, tmp_path):
    grammar = tmp_path / "g.gram"
    grammar.write_text(
        "\ufeff#JSGF V1.0;\ngrammar g;\npublic <a> = (MA | me)+; // public <c>\npublic <b> = (see | saw)+;"
    )
    assert decode("--lm", grammar).json["missing_words"].keys() == {"knee", "moss"}
    heard = [set(line.split()[:-1]) for line in (tmp_path / "hyp").read_text().splitlines()]
    assert all(words <= {"ma", "me"} or words <= {"see", "saw"} for words in heard)
    assert set().union(*heard) == {"ma", "me", "see", "saw"}
    for rule, message in [("zebra", "lacks words"), ("<gone>", "g.gram"), ("(ma", "g.gram")]:
        grammar.write_text(f"#JSGF V1.0;\ngrammar g;\npublic <a> = {rule};")
        assert message in decode("--lm", grammar).err


def test_a_missing_language_model_is_made_from_the_transcripts(decode, own):
    (own.corpus / "etc/toy.lm").unlink()
    assert decode().json["wer"] < 0.3


def test_a_bundle_brings_its_dictionary_and_language_model(decode, voxfit, own, tmp_path):
    corpus, bundle = Corpus(own.corpus), tmp_path / "bundle"
    words = corpus.dictionary(read_model(own.model))
    write_bundle(bundle_output(bundle), own.model, words, corpus.language_model(), {}, page=str)
    expected = decode("--settings", "pocketsphinx").json["wer"]
    for name in ("toy.lm", "toy.dic"):
        (own.corpus / "etc" / name).unlink()
    assert decode(model=bundle).json["wer"] == expected
    frames, mixtures = tmp_path / "frames.npz", tmp_path / "mixtures.npz"
    assert voxfit("speech", "align", own.corpus, "--model", bundle, "--out", frames).status == 0
    assert voxfit("gmm", "train", frames, "--base", bundle, "--out", mixtures).status == 0
    assert (
        voxfit("gmm", "export", mixtures, "--format", "sphinx", "--base", bundle, "--out", tmp_path / "m").status == 0
    )


def test_streaming_starts_from_the_models_mean_whatever_came_before(decode, own, tmp_path):
    cold = decode("--streaming", "--jobs", 1).json["wer"]
    heard = (tmp_path / "hyp").read_text()
    assert cold > decode().json["wer"]
    assert decode("--streaming", "--jobs", 2).status == 0 and (tmp_path / "hyp").read_text() == heard
