import html
import re
from pathlib import Path

import pytest

from voxfit.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GROUPS = {"gmm": ["train", "compare", "export"], "speech": ["align", "decode", "experiment", "refine", "train"]}


def test_the_vocabulary_guide_and_reference_run(run_examples):
    run_examples("vocabulary.md")
    quoted = re.search(r"```text\n(.*?)```", (ROOT / "docs/vocabulary.md").read_text("utf-8"), re.S)[1]
    page = html.unescape(Path("study/report.html").read_text("utf-8"))
    assert all(line in page for line in quoted.splitlines())
    names = run_examples("reference/vocabulary.md")
    assert names["words"] and names["missing"] and names["advice"].oov_rate < 0.01


@pytest.mark.parametrize(
    "command",
    [[name, *part] for name in COMMANDS for part in [[p] for p in GROUPS.get(name, [])] or [[]]],
    ids=" ".join,
)
def test_each_command_has_an_example(voxfit, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    shown = voxfit(*command, "--help").out
    assert f"voxfit {' '.join(command)}" in shown.partition("Example")[2]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
