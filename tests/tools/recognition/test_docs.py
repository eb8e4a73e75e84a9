from pathlib import Path

import pytest

from voxfit_tools.recognition.train import trials


@pytest.mark.parametrize(
    ("page", "made"), [("acoustic-model.md", "after.hyp"), ("reference/recognition.md", "results")]
)
def test_the_examples_run(run_examples, toy, page, made, monkeypatch):
    monkeypatch.setattr(trials, "SMALLER_SIZES", ())
    Path("corpus").symlink_to(toy.corpus)
    Path("my-model").symlink_to(toy.model)
    run_examples(page)
    assert Path(made).exists()
