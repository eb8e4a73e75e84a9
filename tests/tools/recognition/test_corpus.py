from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.audio import LONGEST_SECONDS, read_samples, seconds
from voxfit_tools.recognition.corpora.dictionary import read_dictionary
from voxfit_tools.recognition.corpora.inspection import audio_warnings
from voxfit_tools.recognition.corpora.speakers import check_apart, hold_out_speakers
from voxfit_tools.recognition.corpora.utterance import Utterance
from voxfit_tools.recognition.corpus import Corpus

TONE = np.rint(9000 * np.sin(np.arange(16000) / 5)).astype(np.int16)


def kaldi_corpus(folder, **files):
    (folder / "train").mkdir(exist_ok=True)
    soundfile.write(folder / "my talk.wav", TONE, 16000)
    for name, text in ({"wav_scp": "u1 my talk.wav\n", "text": "u1 Ma\n"} | files).items():
        (folder / "train" / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return Corpus(folder)


def test_a_sphinxtrain_folder_also_as_windows_saves_it(toy, own):
    for path in (own.corpus / "etc").glob("toy_*"):
        text = path.read_text().replace("/", "\\") if path.suffix == ".fileids" else path.read_text()
        path.write_bytes(("\ufeff" + text.replace("\n", "\r\n\r\n")).encode())
    clean, saved = ([(u.id, u.speaker, u.words) for u in Corpus(c.corpus).utterances("train")] for c in (toy, own))
    assert clean == saved and len(clean) == 80 and clean[0][:2] == ("train0-0", "train0") and len(clean[0][2]) == 4


def test_a_kaldi_folder_with_segments(tmp_path):
    files = {"wav_scp": "r my talk.wav\n", "text": "b SEE\na Ma me\n", "utt2spk": "a x\nb y\n"}
    first, second = kaldi_corpus(tmp_path, **files, segments="a r 0 0.25\nb r 0.5 -1\n").utterances("train")
    assert (first.speaker, first.words, second.speaker) == ("x", ("ma", "me"), "y")
    np.testing.assert_array_equal(read_samples(first, 16000), TONE[:4000])
    np.testing.assert_array_equal(read_samples(second, 16000), TONE[8000:])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"wav_scp": "u1 sox a.wav -t wav - |\n"}, "u1 is a command"),
        ({"wav_scp": "u1 gone.wav\n"}, "gone.wav, is not a file"),
        ({"wav_scp": "u1\n"}, "line 1"),
        ({"text": "u2 ma\n"}, "only one has u1, u2"),
        ({"segments": "u1 u1 0\n"}, "a start and an end"),
        ({"utt2spk": "u2 x\n"}, "no speaker for u1"),
        ({"wav_scp": "", "text": ""}, "no utterances"),
    ],
)
def test_faults_in_a_kaldi_folder(tmp_path, files, message):
    with pytest.raises(VoxfitError, match=message):
        kaldi_corpus(tmp_path, **files).utterances("train")


@given(st.sampled_from(["wav_scp", "text", "segments", "utt2spk"]), st.text("u1 |-.9\n\t\x00einf", max_size=20))
def test_any_kaldi_file_is_read_or_refused(tmp_path, name, text):
    corpus = kaldi_corpus(tmp_path, **{"segments": "u1 u1 0 1", "utt2spk": "u1 x"} | {name: text})
    try:
        assert all(0 < seconds(utterance) <= 1 for utterance in corpus.utterances("train"))
    except VoxfitError as error:
        assert str(tmp_path) in str(error)


def test_faults_in_a_sphinxtrain_folder(own, tmp_path):
    with pytest.raises(VoxfitError, match="has no train part"):
        Corpus(tmp_path).utterances("train")
    (own.corpus / "etc/other.lm").touch()
    with pytest.raises(VoxfitError, match="Choose one with `lm`"):
        Corpus(own.corpus).language_model()
    (own.corpus / "wav/test0/test0-1.wav").unlink()
    with pytest.raises(VoxfitError, match=r"line 2: there is no .*test0-1\.wav"):
        Corpus(own.corpus).utterances("test")


def test_held_out_speakers_are_apart(toy):
    utterances = Corpus(toy.corpus).utterances("train")
    kept, held = hold_out_speakers(utterances)
    assert (len(kept), len(held)) == (56, 24) and not {u.speaker for u in kept} & {u.speaker for u in held}
    assert [len(side) for side in hold_out_speakers(utterances[:8])] == [6, 2]


def test_dictionaries_in_either_form(tmp_path, caplog):
    path = tmp_path / "words"
    path.write_text(";; old\nREAD  r iy1 d\nread(2)\tR EH D # past\nRead R IY D\n\nzed Z EH D\nred R EH D\n")
    found = read_dictionary(path, ["R", "IY", "EH", "D"])
    assert found == {"read": [("R", "IY", "D"), ("R", "EH", "D")], "red": [("R", "EH", "D")]}
    with pytest.raises(VoxfitError, match=r"phones that the model lacks \(D, EH"):
        read_dictionary(path, ["R"])


@pytest.mark.parametrize(
    ("format", "subtype"), [("WAV", "PCM_16"), ("WAV", "FLOAT"), ("FLAC", "PCM_24"), ("NIST", None)]
)
def test_audio_formats_give_the_same_samples(tmp_path, format, subtype):
    soundfile.write(tmp_path / "a", np.column_stack([TONE, TONE]) / 32768, 16000, subtype, format=format)
    np.testing.assert_array_equal(read_samples(Utterance("u", "s", tmp_path / "a", ()), 16000), TONE)


def test_other_rates_are_resampled(tmp_path):
    soundfile.write(tmp_path / "a.wav", soxr.resample(TONE / 32768, 16000, 44100), 44100)
    samples = read_samples(Utterance("u", "s", tmp_path / "a.wav", ()), 16000)
    np.testing.assert_allclose(samples[200:-200], TONE[200:-200], atol=5)


@pytest.mark.parametrize("harm", ["not audio", "no samples", "too long", "nan", "cut FLAC", "cut WAV", "cut NIST"])
def test_broken_audio_is_named(tmp_path, harm):
    path = tmp_path / "bad.wav"
    samples = {"no samples": TONE[:0], "too long": np.zeros(4000 * (LONGEST_SECONDS + 1)), "nan": TONE * np.nan}
    if harm in samples:
        soundfile.write(path, samples[harm], 4000, "FLOAT")
    elif harm.startswith("cut"):
        soundfile.write(path, TONE, 16000, format=harm.split()[1])
        path.write_bytes(path.read_bytes()[:-2000])
    else:
        path.write_text("RIFF and nothing more")
    with pytest.raises(VoxfitError, match=r"bad\.wav"):
        read_samples(Utterance("u", "s", path, ()), 16000)


def test_dictionaries_with_probabilities_or_one_line_in_latin_1(tmp_path, caplog):
    path = tmp_path / "lexiconp.txt"
    path.write_bytes(b"red 1.0 R EH D\nd\xe9j\xe0 1 D EH\nread\t0.5 1e-2 1 .9\tR IY D\t# present\n")
    assert read_dictionary(path, ["R", "IY", "EH", "D"]) == {"red": [("R", "EH", "D")], "read": [("R", "IY", "D")]}
    path.write_bytes(b"red R EH D\n\xe9 EH\n\xe8 EH\n")
    with pytest.raises(VoxfitError, match="not UTF-8"):
        read_dictionary(path, ["R", "EH", "D"])


@pytest.mark.parametrize(
    ("files", "speaker"), [({}, None), ({"utt2spk": "u1 u1"}, None), ({"spk2utt": "x u0 u1"}, "x")]
)
def test_speakers_are_never_made_up(tmp_path, files, speaker):
    assert kaldi_corpus(tmp_path, **files).utterances("train")[0].speaker == speaker


def test_channels_are_never_mixed(tmp_path):
    corpus = kaldi_corpus(tmp_path, text="a ma\nb me\n", segments="a u1 0 1 0\nb u1 0 1.4 1\n")
    soundfile.write(tmp_path / "my talk.wav", np.column_stack([TONE, -TONE]), 16000)
    left, right = corpus.utterances("train")
    np.testing.assert_array_equal([read_samples(left, 16000), -read_samples(right, 16000)], [TONE, TONE])
    check_apart([left], [right])
    whole = replace(right, span=None, channel=None)
    np.testing.assert_array_equal(read_samples(whole, 16000), TONE)
    assert "first channel" in audio_warnings([whole], 16000, 6800)[0]
    for change, message in [
        ({"channel": None}, "Add the channel"),
        ({"channel": 2}, "has 2"),
        ({"span": (0, 1.6)}, "lasts 1.00 s"),
    ]:
        with pytest.raises(VoxfitError, match=message):
            audio_warnings([replace(left, **change)], 16000, 6800)


def test_audio_without_the_models_band_is_named_also_after_resampling(toy, tmp_path):
    wide = Corpus(toy.corpus).utterances("test")[0]
    soundfile.write(tmp_path / "8.wav", read_samples(wide, 8000), 8000)
    slow = replace(wide, audio=tmp_path / "8.wav")
    soundfile.write(tmp_path / "16.wav", read_samples(slow, 16000), 16000)
    for narrow in (slow, replace(wide, audio=tmp_path / "16.wav")):
        assert "listens up to 6,800 Hz" in audio_warnings([narrow], 16000, 6800)[0]
    assert audio_warnings([wide], 16000, 6800) == audio_warnings([slow], 8000, 3500) == []


def test_test_speech_is_found_in_training_under_any_name(toy, tmp_path):
    train, test = Corpus(toy.corpus).utterances("train"), Corpus(toy.corpus).utterances("test")
    check_apart(train, test)
    first, second = replace(train[3], span=(0, 0.5)), replace(train[3], id="x", span=(0.45, 0.9))
    check_apart([first], [second])
    soundfile.write(tmp_path / "copy.flac", read_samples(train[3], 16000), 16000)
    for twin in (second, replace(train[3], id="x", audio=tmp_path / "copy.flac")):
        with pytest.raises(VoxfitError, match=r"x \(as train0-3\)"):
            check_apart(train, [*test, twin])
