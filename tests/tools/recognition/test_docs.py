from pathlib import Path

import pytest

from voxfit_tools.recognition.experiment.trainer import Plan
from voxfit_tools.recognition.train import trials


@pytest.fixture
def run(run_examples, toy, monkeypatch):
    monkeypatch.setattr(trials, "SMALLER_SIZES", ())
    monkeypatch.setattr(Plan, "names", ["bic"])  # Another test makes every row.
    Path("corpus").symlink_to(toy.corpus)
    Path("my-model").symlink_to(toy.model)
    return run_examples


def test_the_guide(run):
    assert run("acoustic-model.md")["decoder"].lookup_word("MOSS") == "M AA S"
    assert len(Path("after.hyp").read_text().splitlines()) == len(Path("heard.trn").read_text().splitlines()) == 24


def test_the_references(run):
    assert [row["name"] for row in run("reference/recognition.md")["found"]["results"]] == ["base", "bic"]
    names = run("reference/train.md")
    assert names["trained"]["held_out_wer"] < 0.3 and len(names["refined"]["objectives"]) == 4


def test_the_papers(run):
    run("papers.md")
    assert "<h2>Likelihood and recognition</h2>" in Path("results/report.html").read_text()
    assert Path("paper/report.html").is_file()
