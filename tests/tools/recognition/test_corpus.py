import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_tools.recognition.corpora.audio import LONGEST_SECONDS, read_samples, seconds
from voxfit_tools.recognition.corpora.dictionary import read_dictionary
from voxfit_tools.recognition.corpora.speakers import hold_out_speakers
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
    assert (len(kept), len(held)) == (64, 16) and not {u.speaker for u in kept} & {u.speaker for u in held}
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
