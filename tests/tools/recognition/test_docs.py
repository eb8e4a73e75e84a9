import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize(
    ("page", "made"), [("acoustic-model.md", "after.hyp"), ("reference/recognition.md", "results")]
)
def test_the_examples_run(voxfit, toy, tmp_path, monkeypatch, page, made):
    monkeypatch.chdir(tmp_path)
    Path("corpus").symlink_to(toy.corpus)
    Path("my-model").symlink_to(toy.model)
    names = {}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            arguments = [next(Path().glob(word)) if "*" in word else word for word in shlex.split(line)[1:]]
            outcome = voxfit(*arguments)
            assert outcome.status == 0, outcome.err
    assert Path(made).exists()
