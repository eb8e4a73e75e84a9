import errno
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.tools.recognition.refine.toy_variants import add_words, join_speakers
from tests.tools.recognition.toy_corpus import SENONES, WORDS, make_corpus
from voxfit_models.errors import VoxfitError
from voxfit_models.mixture.margin import abreast, mmi, pauses
from voxfit_tools.recognition import sphinx_model
from voxfit_tools.recognition.align import align
from voxfit_tools.recognition.corpus import Corpus
from voxfit_tools.recognition.decode import decode, references
from voxfit_tools.recognition.refine import refine, refine_aligned
from voxfit_tools.recognition.refine.search_space import language_of, read_unigrams
from voxfit_tools.recognition.sphinx_model import read_model
from voxfit_tools.recognition.word_errors import word_errors


def errors(corpus, folder, part="test"):
    corpus, model = Corpus(corpus), read_model(folder)
    utterances = corpus.utterances(part)
    heard = decode(utterances, model, corpus.dictionary(model), corpus.language_model()).hypotheses
    return word_errors(references(utterances, model), heard)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def archive(toy):
    corpus, base = Corpus(toy.corpus), read_model(toy.model)
    return align(corpus.utterances("train"), base, corpus.dictionary(base), raw=True).archive()


@pytest.fixture
def train(toy, archive):
    return lambda out, **options: refine_aligned(archive, Corpus(toy.corpus), read_model(toy.model), out, **options)


def test_the_command_writes_a_better_model_within_the_budget(voxfit, toy, tmp_path):
    result = voxfit("speech", "refine", toy.corpus, "--model", toy.model, "--budget", 30, "--out", tmp_path, "--json")
    model = read_model(result.json["model"])
    assert model.folder == tmp_path
    assert result.json["senones"] < result.json["gaussians"] <= 30
    assert model.components.sum() == result.json["gaussians"] + SENONES - result.json["senones"]
    assert model.transform.shape == (result.json["dimensions"], 39)
    assert np.all(np.diff(result.json["objectives"][:3]) > 0)
    for name in ("transition_matrices", "noisedict"):
        assert (tmp_path / name).read_bytes() == (toy.model / name).read_bytes()
    assert errors(toy.corpus, tmp_path, "train").errors < errors(toy.corpus, toy.model, "train").errors


def test_the_model_depends_on_the_seed_and_not_on_the_threads(train, tmp_path, monkeypatch):
    monkeypatch.setattr(abreast, "FRAMES_PER_TASK", 2000)
    one, two, other = (
        contents(train(tmp_path / f"{seed}-{jobs}", seed=seed, jobs=jobs).folder)
        for seed, jobs in [(0, 1), (0, 2), (1, 2)]
    )
    assert one == two
    assert one["means"] != other["means"]


def test_a_refined_model_can_be_the_base(toy, train, tmp_path):
    first = train(tmp_path / "first")
    second = refine(Corpus(toy.corpus), read_model(first.folder), tmp_path / "second")
    assert read_model(second.folder).transform.shape == (second.dimensions, 39)
    assert errors(toy.corpus, second.folder).wer < 0.25


def test_a_corpus_alone_is_enough(voxfit, toy, tmp_path):
    outcome = voxfit("speech", "refine", toy.corpus, "--out", tmp_path)
    assert outcome.status == 0, outcome.err
    assert "too few frames" in outcome.out
    assert read_model(tmp_path).continuous
    assert errors(toy.corpus, tmp_path).wer < errors(toy.corpus, None).wer


def test_thousands_of_words(own, archive, tmp_path):
    add_words(own.corpus, 3000)
    refine_aligned(archive, Corpus(own.corpus), read_model(own.model), tmp_path / "out")
    assert errors(own.corpus, tmp_path / "out").wer < 0.25


def test_long_utterances_are_trained_in_pieces(own, tmp_path, monkeypatch):
    join_speakers(own.corpus)
    monkeypatch.setattr(pauses, "SHORTEST_PIECE", 100)
    pieces, plan = [], mmi.plan_tasks
    monkeypatch.setattr(
        mmi, "plan_tasks", lambda lengths, said, *rest: pieces.extend(said) or plan(lengths, said, *rest)
    )
    refined = refine(Corpus(own.corpus), read_model(own.model), tmp_path / "out")
    assert len(pieces) > 3 * refined.utterances
    assert sum(pieces, ()) == sum((each.words for each in Corpus(own.corpus).utterances("train")), ())
    assert errors(own.corpus, refined.folder).wer < 0.25


def test_words_are_ranked_by_the_corpus_and_weighed_by_the_language_model(own):
    add_words(own.corpus, 1)
    corpus, base = Corpus(own.corpus), read_model(own.model)
    dictionary = corpus.dictionary(base) | {"mass": [("M", "AA", "S")]}
    unigrams = read_unigrams(corpus.language_model(), dictionary)
    assert unigrams == pytest.approx({word.lower(): 0.1 for word in WORDS} | {"aa" * 6: 1e-5}, rel=1e-3)
    ranked = language_of(base, dictionary, unigrams, [("saw", "mass"), ("saw",)]).unigrams
    assert [*ranked][:2] == ["saw", "mass"]
    assert ranked["mass"] == min(unigrams.values())


def test_a_tiny_corpus_trains_and_a_tinier_one_is_refused(voxfit, toy, tmp_path):
    make_corpus(tmp_path / "tiny", speakers=(1, 1), utterances=5)
    make_corpus(tmp_path / "tinier", speakers=(1, 1), utterances=1, words=1)
    assert voxfit("speech", "refine", tmp_path / "tiny", "--model", toy.model, "--out", tmp_path / "a").status == 0
    assert read_model(tmp_path / "a").mixtures().fault() is None
    refused = voxfit("speech", "refine", tmp_path / "tinier", "--model", toy.model, "--out", tmp_path / "b")
    assert refused.status == 1
    assert "Add more speech" in refused.err


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--budget", 0], 2, "--budget must be at least 1"),
        (["--budget", 5], 2, "one Gaussian for each senone"),
        (["--seed", -1], 2, "--seed"),
        (["--jobs", 0], 2, "--jobs"),
        (["--lm", "cut.lm"], 1, "cut.lm"),
        (["--lm", "other.lm"], 1, "no word of the dictionary"),
    ],
)
def test_bad_options(voxfit, toy, tmp_path, monkeypatch, options, status, message):
    monkeypatch.chdir(tmp_path)
    grammar = (toy.corpus / "etc/toy.lm").read_text()
    Path("cut.lm").write_text(grammar[: grammar.index("KNEE")])
    Path("other.lm").write_text(re.sub("[A-Z]+", r"X\g<0>", grammar))
    outcome = voxfit("speech", "refine", toy.corpus, "--model", toy.model, "--out", "out", *options)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err


def test_a_bad_output_folder_is_found_before_aligning(own, tmp_path):
    (tmp_path / "file").touch()
    for out, message in [(own.model, "also an input"), (tmp_path / "file/out", "Cannot write")]:
        with pytest.raises(VoxfitError, match=message):
            refine(Corpus(own.corpus), read_model(own.model), out, progress=lambda *_: pytest.fail("it started"))


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_fault_leaves_the_earlier_model_whole(train, tmp_path, monkeypatch, fault):
    before, write = contents(train(tmp_path).folder), sphinx_model.write_array

    def fail_on_variances(path, *arguments, **options):
        if path.name == "variances":
            raise fault
        write(path, *arguments, **options)

    monkeypatch.setattr(sphinx_model, "write_array", fail_on_variances)
    with pytest.raises((KeyboardInterrupt, VoxfitError)):
        train(tmp_path, seed=1)
    assert contents(tmp_path) == before


def test_frames_of_other_utterances_are_refused(toy, archive, tmp_path):
    strangers = replace(archive, utterance_ids=np.char.add("x", archive.utterance_ids))
    with pytest.raises(VoxfitError, match="from the training part"):
        refine_aligned(strangers, Corpus(toy.corpus), read_model(toy.model), tmp_path)


def test_an4(voxfit, shared_data, tmp_path):
    corpus, base = shared_data / "speech/an4", shared_data / "speech/models/sphinxtrain_8"
    result = voxfit("speech", "refine", corpus, "--model", base, "--budget", 812, "--out", tmp_path, "--json").json
    assert result["gaussians"] <= 812
    assert 2 * sum(map(len, contents(tmp_path).values())) < sum(map(len, contents(base).values()))
    assert errors(corpus, tmp_path).errors <= 90  # Seeds give 76 to 84, and the base 104.
