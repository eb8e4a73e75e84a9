import gzip
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from voxfit_streams.outputs import OutputFile
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.sphinx_model import read_model


@pytest.fixture
def speech(voxfit, tmp_path):
    def run(command, source, *options, out="out"):
        return voxfit("speech", command, source.corpus, "--model", source.model, "--out", tmp_path / out, *options)

    return run


def test_alignment_finds_the_true_phones_at_any_number_of_jobs(speech, toy, tmp_path):
    for jobs in (1, 2):
        found = speech("align", toy, "--part", "test", "--jobs", jobs, "--json", out=f"{jobs}.npz").json
        assert (found["aligned"], found["failed"], found["missing_words"]) == (24, {}, {})
    one, two = np.load(tmp_path / "1.npz"), np.load(tmp_path / "2.npz")
    assert all(np.array_equal(one[name], two[name]) for name in one)
    true = [toy.truth[name][:n] for name, n in zip(one["utterance_ids"], one["utterance_lengths"], strict=True)]
    phones = read_model(toy.model).definition.senone_phones
    assert (phones[one["senones"]] == phones[np.hstack(true)]).mean() > 0.9


def test_every_utterance_that_is_left_out_is_listed(speech, own):
    transcription = own.corpus / "etc/toy_test.transcription"
    lines = transcription.read_text().splitlines()
    lines[:3] = ["MA Zebra zebra (test0-0)", "MOSS " * 40 + "(test0-1)", "<s> </s> (test0-2)"]
    transcription.write_text("\n".join(lines))
    for name, samples in {3: np.zeros(8000), 4: [0.5], 5: np.eye(1, 8000)[0] / 30000, 6: np.ones(500) / 4}.items():
        soundfile.write(own.corpus / f"wav/test0/test0-{name}.wav", samples, 16000)
    found = speech("align", own, "--part", "test", "--json").json
    assert found["failed"].keys() == {f"test0-{number}" for number in (0, 1, 3, 4, 5, 6)}
    assert (found["aligned"], found["missing_words"]) == (18, {"zebra": 2})
    shown = speech("align", own, "--part", "test").out
    assert "test0-3: the audio is silent" in shown and "zebra (2)" in shown
    assert speech("decode", own, "--json").json["utterances"] == 24


@pytest.mark.parametrize(
    ("command", "options"), [("align", []), ("refine", []), ("experiment", ["--criteria", "bic", "--no-refine"])]
)
def test_a_word_that_the_dictionary_lacks_does_not_cost_its_utterances(speech, own, command, options):
    dictionary = own.corpus / "etc/toy.dic"
    dictionary.write_text("".join(line for line in dictionary.read_text().splitlines(True) if "MOSS" not in line))
    found = speech(command, own, *options, "--json").json
    assert found["guessed_words"]["moss"][0] == "M AA S" and not found.get("failed")
    assert found.get("utterances") in (None, len(Corpus(own.corpus).utterances("train")))


def test_decoding_agrees_with_wer_however_the_files_are_saved(speech, voxfit, own, tmp_path):
    found = speech("decode", own, "--json").json
    assert found["words"] == 96 and found["wer"] < 0.3
    scored = voxfit("wer", own.corpus / "etc/toy_test.transcription", tmp_path / "out", "--json").json
    assert scored["wer"] == found["wer"]
    shown = voxfit("wer", own.corpus / "etc/toy_test.transcription", tmp_path / "out", "--alignments").out
    mistakes = shown.partition("24 utterances")[0]
    assert "REF:" in mistakes and speech("decode", own, "--alignments").out.startswith(mistakes)
    (tmp_path / "lexicon").write_text((own.corpus / "etc/toy.dic").read_text().lower())
    for path in (own.model / "feat.params", own.model / "noisedict", own.corpus / "etc/toy.lm"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert speech("decode", own, "--settings", "pocketsphinx", "--json", out="narrow").json["wer"] < 0.3
    assert speech("decode", own, "--dict", tmp_path / "lexicon", "--jobs", 1, out="again").status == 0
    assert (tmp_path / "again").read_text() == (tmp_path / "out").read_text()


@pytest.mark.parametrize("command", ["align", "decode", "experiment"])
def test_bad_audio_or_an_unwritable_place_leaves_earlier_output_whole(speech, own, tmp_path, command):
    earlier = tmp_path / ("out/report.html" if command == "experiment" else "out")
    assert speech(command, own, *["--criteria", "", "--no-refine"] * (command == "experiment")).status == 0
    before = earlier.read_bytes()
    for part in ("train", "test"):
        (own.corpus / f"wav/{part}1/{part}1-1.wav").write_text("no audio")
    outcome = speech(command, own)
    assert outcome.status == 1 and "1-1.wav as audio" in outcome.err
    # The place is tried before any audio is.
    assert "Cannot write to" in speech(command, own, out=earlier / "below").err
    assert earlier.read_bytes() == before


def test_an4_features_alignment_and_error_rate(voxfit, shared_data, tmp_path):
    an4 = shared_data / "speech"
    given = [an4 / "an4", "--model", an4 / "models/sphinxtrain_8", "--json", "--out"]
    assert voxfit("speech", "align", *given, tmp_path / "test.npz", "--part", "test").status == 0
    ours, theirs = np.load(tmp_path / "test.npz"), np.load(an4 / "an4_test.npz")
    np.testing.assert_allclose(ours["frames"], theirs["frames"], atol=1e-4)
    assert (ours["senones"] == theirs["senones"]).mean() > 0.999
    assert voxfit("speech", "decode", *given, tmp_path / "hyp").json["wer"] == 104 / 773
    assert voxfit("speech", "align", *given, tmp_path / "train.npz").json["aligned"] == 948
    model = an4 / "models/sphinxtrain_8"
    assert voxfit("gmm", "train", tmp_path / "train.npz", "--base", model, "--out", tmp_path / "bic.npz").status == 0
    export = voxfit(
        "gmm", "export", tmp_path / "bic.npz", "--format", "sphinx", "--base", model, "--out", tmp_path / "m"
    )
    assert export.status == 0
    given[2] = tmp_path / "m"
    assert voxfit("speech", "decode", *given, tmp_path / "hyp").json["wer"] <= 0.16


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_leaves_no_workers_no_scratch_and_the_earlier_output(own, tmp_path, how):
    for path in (own.corpus / "wav").glob("train*/*.wav"):
        soundfile.write(path, np.tile(soundfile.read(path)[0], 30), 16000)
    scratch, out = tmp_path / "scratch", tmp_path / "out"
    scratch.mkdir()
    with OutputFile(out).writing() as staging:
        staging.write_text("earlier")
    command = ["speech", "decode", own.corpus, "--model", own.model, "--part", "train", "--out", out]
    with subprocess.Popen(
        [sys.executable, "-m", "voxfit", *command],
        env=os.environ | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(scratch.glob("*/*/")):
            time.sleep(0.02)
        process.send_signal(how)
        process.communicate(timeout=60)
    for _ in range(600):
        if not any(scratch.iterdir()):
            break
        time.sleep(0.1)
    assert process.returncode and not any(scratch.iterdir()) and out.read_text() == "earlier"


def test_words_that_cannot_be_heard_are_named(voxfit, own, tmp_path):
    transcription = own.corpus / "etc/toy_test.transcription"
    transcription.write_text(transcription.read_text().replace("<s>", "zebra", 2))
    outcome = voxfit("speech", "decode", own.corpus, "--model", own.model, "--out", tmp_path / "hyp", "--json")
    assert outcome.json["missing_words"] == {"zebra": 2} and "2 of the 98 reference words" in outcome.err


def test_no_file_name_reaches_a_shell(speech, own, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = tmp_path / 'a;touch ran;"$(touch ran)".lm.gz'
    odd.write_bytes(gzip.compress((own.corpus / "etc/toy.lm").read_bytes()))
    assert speech("decode", own, "--lm", odd, "--json").json["wer"] < 0.3
    assert speech("refine", own, "--lm", odd, out="refined").status == 0
    assert not (tmp_path / "ran").exists()
    (own.model / "feat.params").write_text("-lm other.lm.gz\n")
    assert "sets -lm" in speech("decode", own).err


@pytest.mark.parametrize("command", ["align", "decode"])
@pytest.mark.parametrize(
    "name", ["corpus/etc/toy_test.transcription", "corpus/etc/toy.dic", "model/means", "corpus/wav/test0/test0-0.wav"]
)
def test_no_input_is_overwritten(speech, own, tmp_path, command, name):
    before = (tmp_path / name).read_bytes()
    assert speech(command, own, out=name).status and (tmp_path / name).read_bytes() == before
