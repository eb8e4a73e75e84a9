import html
import io
import re
from functools import cache
from pathlib import Path

import pytest
from pocketsphinx import Decoder
from rich.console import Console

from voxfit.cli.main import COMMANDS, build_app
from voxfit_models.vocabulary.spoken import speak

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
GROUPS = {"gmm": ["train", "compare", "export"], "speech": ["align", "decode", "experiment", "refine", "train"]}
ALL_COMMANDS = [f"{name} {part}".strip() for name in COMMANDS for part in GROUPS.get(name, [""])]
OPTION = r"(?<![\w-])--[a-z][a-z\d-]*"


def text_of(page):
    return (ROOT / "docs" / page).read_text("utf-8")


@cache
def help_of(command):
    console = Console(file=io.StringIO(), width=1000)
    build_app(command.split()).help_print(command.split(), console=console)
    return console.file.getvalue()


def options_of(*commands):
    """Those that have a row of their own. The prose of a help may name others."""
    rows = re.findall(r"^│ [ *]*((?:--\S+ )+)", "".join(map(help_of, commands)), re.M)
    return {"--help", *re.findall(OPTION, " ".join(rows))}


def test_the_guide_to_a_recogniser_and_its_reference_run(run_examples):
    rates = run_examples("recogniser.md")["rates"]
    assert rates["threshold"].to_list() == [60, 15] and rates["oov_rate"][0] > rates["oov_rate"][1] > 0
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", text_of("recogniser.md"), re.S))
    answer = re.search(r'<div class="answer">(.*?)</div>', Path("study/report.html").read_text("utf-8"), re.S)[1]
    assert re.findall("<p>(.*)</p>", html.unescape(answer)) == blocks["text"].splitlines()
    names = {}
    exec(blocks["pycon"].replace(">>> ", ""), names)
    assert isinstance(names["decoder"], Decoder) and names["decoder"].lookup_word("headphones") == "HH EH D F OW N Z"
    assert Path("checked/missing_words.csv").is_file() and Path("demo/bundle/lm.arpa").is_file()
    names = run_examples("reference/vocabulary.md")
    assert len(names["words"]) == names["advice"].vocabulary_size > 0


def test_tokens_are_read_as_the_reference_says():
    table = text_of("reference/vocabulary.md").partition("| Typed | Counted |")[2].partition("\n\n")[0]
    rows = re.findall(r"\| (`.*`) \| (.*) \|", table)
    assert len(rows) == 4
    for typed, said in rows:
        assert [" ".join(speak(token)) for token in re.findall("`(.*?)`", typed)] == said.split(", ")


@pytest.mark.parametrize("command", ALL_COMMANDS)
def test_each_command_has_an_example_of_its_own_options(command):
    [(shown, options), *_] = re.findall(r"Examples?:\s+voxfit ((?:gmm |speech )?\w+)(.*)", help_of(command))
    assert shown == command and set(re.findall(OPTION, options)) <= options_of(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_option_that_a_page_names_exists(page):
    """After a command, it must be that command's. Alone, it may be any command's, or a benchmark's."""
    text = page.read_text("utf-8").replace("\\\n", "")
    for command, rest in re.findall(rf"(?:voxfit |`)({'|'.join(ALL_COMMANDS)}) ([^`\n#|&]*)", text):
        assert set(re.findall(OPTION, rest)) - options_of(command) == set(), command
    benchmarks = "".join(file.read_text("utf-8") for file in (ROOT / "benchmarks").rglob("*.py"))
    known = options_of(*ALL_COMMANDS) | set(re.findall(rf'add_argument\(\s*"({OPTION})', benchmarks))
    assert set(re.findall(f"`({OPTION})", text)) - known == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_manual_stays_short():
    assert sum(len(page.read_text("utf-8").split()) for page in [*PAGES, ROOT / "CHANGELOG.md"]) < 14_600
