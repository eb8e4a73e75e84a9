import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

import voxfit as api
from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.criteria import CRITERIA
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.path import FitOptions
from voxfit_models.progress import silent
from voxfit_tools.frames.error_counts import read_error_counts
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.backoff import backoff_gaussians
from voxfit_tools.recognition.corpora.audio import seconds
from voxfit_tools.recognition.corpora.speakers import hold_out_speakers
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.experiment import held_out, run, steps
from voxfit_tools.recognition.experiment.held_out import HeldOut, was_trained_on
from voxfit_tools.recognition.experiment.misclassified import misclassified_frames
from voxfit_tools.recognition.experiment.page import verdict
from voxfit_tools.recognition.experiment.run import run_experiment
from voxfit_tools.recognition.experiment.trainer import Plan, Trainer
from voxfit_tools.recognition.scoring.bootstrap import Estimate
from voxfit_tools.recognition.sphinx.workers import Workers, start_workers
from voxfit_tools.recognition.sphinx_model import export_model, read_model

SMALL = Plan(["bic"], refine=False, fit=FitOptions(max_components=4))


def complaint(outcome):
    return outcome.err.splitlines()[-1].removeprefix("voxfit: ")


def test_every_row_from_a_transformed_base(voxfit, own, tmp_path):
    base, transform = read_model(own.model), np.eye(39)[::-1][2:]
    export_model(base.collapsed(transform), base, tmp_path / "turned", transform)
    transcription = own.corpus / "etc/toy_train.transcription"
    transcription.write_text(transcription.read_text().replace("<s>", "<b>odd</b>", 1).replace(" ME ", " KNEE ", 9))
    out = tmp_path / "out"
    given = [own.corpus, "--model", tmp_path / "turned", "--out", out, "--max-components", 5]
    found = voxfit("speech", "experiment", *given, "--json").json
    rows = {row["name"]: row for row in found["results"]}
    assert list(rows) == ["base", *CRITERIA, "refined", "trained"]
    assert found == json.loads((out / "results.json").read_text())
    assert rows[found["recommended"]]["held_out_wer"] == min(row["held_out_wer"] for row in rows.values())
    assert rows["none"]["normalised_test_likelihood"] == 1 and rows["refined"]["normalised_test_likelihood"] is None
    assert rows["bic"]["gaussians"] <= rows["mbic"]["gaussians"] <= rows["none"]["gaussians"]
    assert rows["base"]["average_components"] == 1 < rows["fixed"]["average_components"] <= 4
    for name, row in rows.items():
        assert row["test_wer_interval"][0] <= row["test_wer"] <= row["test_wer_interval"][1]
        assert row["test_wer"] < 0.3 and read_model(row["model"]).continuous
        scored = voxfit("wer", transcription, out / f"hypotheses/{name}.train.trn", "--json").json
        assert (scored["wer"], scored["accuracy"]) == (row["train_wer"], row["train_accuracy"])
    assert sum(read_error_counts(out / "senone_errors.csv").values()) > 0
    assert {name for name, row in rows.items() if row["test_streaming_wer"] is not None} == {
        "base",
        "trained",
        found["recommended"],
    }
    best, words = rows[found["recommended"]], np.array([row["words"] for row in found["by_speaker"]])
    for column, rate in (("wer", best["test_wer"]), ("streaming_wer", best["test_streaming_wer"])):
        assert np.average([row[column] for row in found["by_speaker"]], weights=words) == pytest.approx(rate)
    assert list(found["failed"].values()) == ["not in the dictionary: <b>odd</b>"]

    page = (out / "report.html").read_text()
    assert (page.count("<svg"), page.count("&lt;b&gt;odd&lt;/b&gt;"), re.findall("<b>odd|src=", page)) == (2, 1, [])
    tables = [
        [re.findall("<td>(.*?)</td>", line) for line in table.splitlines() if "<td>" in line]
        for table in page.split("<table>")[1:]
    ]
    assert [cells[:3] for cells in tables[0]] == [
        [name, f"{row['gaussians']:,}", f"{row['test_wer']:.2%}"] for name, row in rows.items()
    ]
    assert [(cells[1], cells[3]) for cells in tables[1]] == [
        (f"{row['bytes'] / 1000:,.0f} kB", f"{row['real_time_factor']:.4f}") for row in rows.values()
    ]
    assert [cells[0] for cells in tables[2]] == [row["speaker"] for row in found["by_speaker"]]
    shown = voxfit("speech", "experiment", *given).out.splitlines()
    assert shown[-2:] == [f"Model:  {best['model']}", f"Report: {out / 'report.html'}"]


def test_an_interrupted_run_picks_up_and_changed_input_is_not_mistaken_for_old(own, tmp_path, monkeypatch):
    decoded, real_map, stop_after = [], Workers.map, 3

    def counted(workers, kind, work, utterances, settings, stage, progress):
        if len(decoded) == stop_after:
            raise KeyboardInterrupt
        if stage != "Aligning":
            decoded.append((len(utterances), utterances[0].id, settings["hmm"], "streaming=True" in repr(work)))
        return real_map(workers, kind, work, utterances, settings, stage, progress)

    def once():
        return run_experiment(Corpus(own.corpus), read_model(own.model), tmp_path / "out", SMALL)

    monkeypatch.setattr(Workers, "map", counted)
    with pytest.raises(KeyboardInterrupt):
        once()
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["work"]
    stop_after = None
    first = once()
    assert len(set(decoded)) == len(decoded) > 3
    decoded.clear()
    assert once().summary() == first.summary() and not decoded

    # Other test audio changes the test figures, and nothing that the choice rests on.
    for number in range(8):
        shutil.copy(own.corpus / "wav/test0/test0-0.wav", own.corpus / f"wav/test1/test1-{number}.wav")
    second = once()
    assert [count for count, *_ in decoded] == [24] * (3 + (second.recommended.name != "base"))  # Whole, and streaming.
    assert second.rows[0].test.rate.wer > first.rows[0].test.rate.wer and second.held_out == first.held_out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--budget", 5], "--budget must be at least 24: one Gaussian for each senone that has frames."),
        (["--criteria", "bic,hic"], f"There is no criterion 'hic'; choose from {', '.join(CRITERIA)}."),
        (["--jobs", 0], "--jobs must be at least 1, or -1 for every core."),
    ],
)
def test_bad_options(voxfit, toy, tmp_path, options, message):
    outcome = voxfit("speech", "experiment", toy.corpus, "--model", toy.model, "--out", tmp_path, *options)
    assert (outcome.status, complaint(outcome)) == (2, message)


def test_a_base_among_the_outputs_is_refused(voxfit, toy, tmp_path):
    model = shutil.copytree(toy.model, tmp_path / "models/refined")
    outcome = voxfit("speech", "experiment", toy.corpus, "--model", model, "--out", tmp_path)
    assert complaint(outcome) == f"{model / 'mdef'} is also an input, which would be lost. Choose another --out."


def test_the_choice_keeps_the_base_unless_beaten_or_over_budget():
    def best(rates, budget=None):
        named = {
            name: Estimate(rate, (0, 1), 0, (0, 0)) for name, rate in zip(["base", "aic", "bic"], rates, strict=True)
        }
        return HeldOut(2, 100, None, named).best({"base": 30, "aic": 20, "bic": 10}, budget)

    assert [best([0.1, 0.1, 0.2]), best([0.2, 0.1, 0.15]), best([0.2, 0.1, 0.1])] == ["base", "aic", "bic"]
    assert best([0.1, 0.2, 0.3], budget=25) == "aic"


def test_a_model_that_heard_the_held_out_speakers_is_told_from_one_that_did_not(toy, tmp_path):
    corpus, base = Corpus(toy.corpus), read_model(toy.model)
    train, test = corpus.utterances("train"), corpus.utterances("test")
    alignment = align(train + test, base, corpus.dictionary(base))
    sides = [alignment.archive(side) for side in hold_out_speakers(train)]
    for utterances, heard in ((train, True), (test, False)):
        archive = alignment.archive(utterances)
        senones = np.unique(archive.senones)
        means = np.array([archive.frames[archive.senones == senone].mean(axis=0) for senone in senones])
        ones = np.ones(len(senones))
        export_model(MixtureModel(senones, ones, ones, means, np.ones_like(means)), base, tmp_path)
        assert was_trained_on(read_model(tmp_path), *sides) == heard


def test_held_out_speakers_have_no_say_in_the_mbic_model_that_they_judge(own, tmp_path):
    transcription = own.corpus / "etc/toy_train.transcription"
    transcription.write_text(transcription.read_text().replace(" ME ", " KNEE ", 30))
    corpus, base, plan = Corpus(own.corpus), read_model(own.model), Plan(["mbic"], fit=FitOptions(max_components=4))
    train = corpus.utterances("train")
    with start_workers(train, 1, "") as workers:
        work = steps.Steps(tmp_path, corpus, base, plan.settings, 1, silent, workers)
        partial = Trainer(work, plan, train, work.aligned(train, "")[0], "all").without_held_out()
        never_met_them = Trainer(work, plan, partial.utterances, partial.raw, "some")
        assert partial.misclassified.any() and partial.misclassified.tolist() == never_met_them.misclassified.tolist()


def test_a_language_model_of_the_transcripts_does_not_know_the_held_out_ones(own, tmp_path):
    (own.corpus / "etc/toy.lm").unlink()
    held = {each.speaker for each in hold_out_speakers(Corpus(own.corpus).utterances("train"))[1]}
    transcription, dictionary = own.corpus / "etc/toy_train.transcription", own.corpus / "etc/toy.dic"
    lines = transcription.read_text().splitlines(keepends=True)
    renamed = [line.replace("MOSS", "MAWS") if re.search(r"\((\w+)-", line)[1] in held else line for line in lines]
    transcription.write_text("".join(renamed))
    dictionary.write_text(f"{dictionary.read_text()}MAWS M AA S\n")
    api.speech.experiment(own.corpus, model=own.model, criteria=[], no_refine=True, out=tmp_path / "out")
    work = [json.loads(path.read_text())["hypotheses"] for path in tmp_path.glob("out/work/*-hypotheses.json")]
    judged = [heard for heard in work if {name.split("-")[0] for name in heard} == held]
    words = {word for heard in judged for sentence in heard.values() for word in sentence}
    assert "moss" in words and "maws" not in words
    assert "maws" in (tmp_path / "out/hypotheses/base.train.trn").read_text()


def test_a_base_that_beats_a_model_of_the_held_out_speakers_is_taken_to_know_them(toy, tmp_path, monkeypatch):
    corpus, base = Corpus(toy.corpus), read_model(toy.model)
    monkeypatch.setattr(held_out, "was_trained_on", lambda *_: False)

    def handicap(flawless):
        def heard(_, utterances, model, stage):
            return {each.id: each.words[not stage.endswith(flawless) :] for each in utterances}

        monkeypatch.setattr(steps.Steps, "heard", heard)
        return run_experiment(corpus, base, tmp_path, Plan([], refine=False)).held_out.base_handicap

    assert (handicap(("base", "a stand-in")), handicap("a stand-in")) == (0.25, None)


def test_only_frames_that_are_likelier_under_the_wrong_senone_count():
    mixtures = MixtureModel(np.arange(3), np.ones(3), np.ones(3), np.array([[0], [10], [20]]), np.ones((3, 1)))
    right = FrameArchive(np.array([[0.0], [1], [9], [8], [19]]), np.array([0, 0, 0, 0, 1]))
    counts = misclassified_frames(right, np.array([0, 1, 1, 1, 2]), mixtures)
    assert counts.tolist() == [[2, 0], [1, 2], [0, 1]]
    assert not misclassified_frames(right, right.senones, mixtures).any()


def test_a_tied_models_senones_back_off_to_their_phone_state():
    en_us = read_model()
    states = en_us.definition.phone_states
    seen, unseen = np.flatnonzero(states == states[3000])[1:3]
    frames = np.random.default_rng(0).normal(size=(50, 39))
    backoff = backoff_gaussians(en_us, FrameArchive(frames, np.full(50, seen)))
    np.testing.assert_allclose(backoff.means[unseen], frames.mean(axis=0), atol=1e-6)
    np.testing.assert_array_equal(backoff.means[0], en_us.collapsed().means[0])


def test_unknown_speakers_and_a_test_part_that_is_trained_on_are_refused(voxfit, own, tmp_path):
    command = ["speech", "experiment", own.corpus, "--model", own.model, "--out", tmp_path / "out"]
    shutil.copy(own.corpus / "wav/train2/train2-2.wav", own.corpus / "wav/test1/test1-1.wav")
    assert complaint(voxfit(*command)) == (
        "Test utterances are also in the training part: test1-1 (as train2-2). "
        "A model is flattered by speech that it was trained on, so take them out of one part."
    )
    (own.corpus / "etc/utt2spk").write_text("".join(f"{name} {name}\n" for name in own.truth))
    assert complaint(voxfit(*command)) == (
        f"{own.corpus} does not say who speaks, so models cannot be compared on voices that they have not heard. "
        "Add a speaker column to its list, or a file utt2spk with an id and a speaker on each line."
    )


def test_a_tie_on_one_speaker_is_called_a_tie(toy, tmp_path):
    plan = Plan(["aic", "bic"], refine=False, fit=FitOptions(max_components=1))
    found = run_experiment(Corpus(toy.corpus), read_model(toy.model), tmp_path, plan)
    aic = replace(found.rows[1], streaming=found.rows[0].streaming)
    said = verdict(replace(found, recommended=aic, held_out=replace(found.held_out, speakers=1)))
    assert said[0] == "Take the aic model: it is the smallest of the models that tie on 1 held-out training speaker."
    assert "So few speakers cannot tell which model suits new voices best. Add speakers to be sure." in said
    assert "bic" in found.held_out.alike("aic")


def test_a_large_training_set_is_decoded_in_part_for_every_speaker(toy, tmp_path, monkeypatch):
    corpus = Corpus(toy.corpus)
    train = corpus.utterances("train")
    monkeypatch.setattr(run, "TRAINING_SECONDS", sum(map(seconds, train)) / 4)
    heard = run_experiment(corpus, read_model(toy.model), tmp_path, Plan([], refine=False)).rows[0].train.errors
    assert list(heard.hypotheses) == [each.id for each in train[::4]]


@pytest.mark.parametrize("recorded", [True, False])
def test_a_second_run_removes_its_old_models_and_keeps_the_users_files(toy, tmp_path, recorded):
    corpus, base = Corpus(toy.corpus), read_model(toy.model)
    run_experiment(corpus, base, tmp_path, SMALL)
    if not recorded:
        next(tmp_path.glob(".voxfit-*")).unlink()
    (tmp_path / "models/bic/notes.txt").write_text("mine")
    run_experiment(corpus, base, tmp_path, replace(SMALL, criteria=[]))
    assert [path.name for path in tmp_path.glob("models/*/*")] == ["notes.txt"]
    assert (tmp_path / "report.html").exists() and not list(tmp_path.glob("hypotheses/bic*"))
