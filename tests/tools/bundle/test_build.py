import json
import shutil
import subprocess
import tempfile
from dataclasses import replace
from datetime import date, timedelta
from types import SimpleNamespace

import pytest
from pocketsphinx import Decoder

import voxfit as api
from tests import language_oracle as oracle
from voxfit_models.language.estimation import model_of_sentences
from voxfit_models.vocabulary.days import Window
from voxfit_models.vocabulary.rules import Rules
from voxfit_streams.kafka.results import PublishedPhrases
from voxfit_streams.words.arpa import write_arpa
from voxfit_tools.bundle.folder import stock_recogniser

USUAL = {"batman arkham city": 300, "batman arkam city": 20, "xbox games": 200, "purple": 40, "city dog": 40}


@pytest.fixture(scope="module")
def small_base(tmp_path_factory):
    """A thirtieth of the stock dictionary and a tiny model, which spare each build two seconds."""
    folder = tmp_path_factory.mktemp("base")
    sentences = [each.split() for each in ("the dog sleeps", "the purple city", "games for the dog", "batman xbox")]
    lines, wanted = stock_recogniser().dictionary.read_text().splitlines(), {w for each in sentences for w in each}
    kept = [line for number, line in enumerate(lines) if number % 30 == 0 or line.split()[0] in wanted]
    (folder / "base.dict").write_text("\n".join(kept))
    write_arpa(folder / "base.arpa", model_of_sentences(sentences))
    return ["--base", folder / "base.dict", "--base-lm", folder / "base.arpa"]


@pytest.fixture
def build(voxfit, tmp_path, small_base):
    """Each query comes from a new person, but for those of `one_person`, who has a new cookie each day."""

    def run(typed, *options, one_person=(), days=6):
        rows = [(n % days, f"{query}{n}", query) for query, times in typed.items() for n in range(times)]
        rows += [(day, f"same{day}", query) for day in range(days) for query in one_person for _ in range(5)]
        lines = (f"{date(2024, 3, 1) + timedelta(day)}\t{cookie}\t{query}\n" for day, cookie, query in sorted(rows))
        (tmp_path / "log.tsv").write_text("timestamp\tcookie\tquery\n" + "".join(lines), "utf-8")
        return voxfit("build", tmp_path / "log.tsv", "--out", tmp_path / "out", "--json", *small_base, *options)

    return run


def entries(folder):
    return dict(line.split(" ", 1) for line in (folder / "out/lexicon.dict").read_text("utf-8").splitlines())


def all_text(folder):
    return "".join(file.read_text("latin-1") for file in folder.rglob("*") if file.is_file())


def test_a_bundle_is_whole_and_its_model_is_sound(build, tmp_path):
    built, out = build(USUAL).json, tmp_path / "out"
    model, words = oracle.Arpa(out / "lm.arpa"), {word.partition("(")[0] for word in entries(tmp_path)}
    assert words == set(model.words) - {"<s>", "</s>"} and {"arkham", "sleeps"} <= words and "arkam" not in words
    assert (built["words"], built["new_words"], built["ngrams"]) == (len(words), 1, len(model.listed))
    assert built["oov_rate"] == 0 and 1 < built["perplexity"] < 2
    assert model.probability("<s>", "batman", "arkham") > 0.95
    assert model.probability("the", "purple") > 3 * model.probability("purple")
    for history in [("<s>",), ("batman", "arkham"), ("the",), ("the", "purple")]:
        assert sum(model.probability(*history, word) for word in model.words) == pytest.approx(1, abs=1e-5)
    assert (out / "hotwords.txt").read_text().splitlines()[:3] == ["arkham", "batman arkham city", "xbox games"]
    assert json.loads((out / "bundle.json").read_text()) | {"bundle": str(out)} == built
    decoder = Decoder(hmm=str(out / "model"), dict=str(out / "lexicon.dict"), lm=str(out / "lm.arpa"))
    assert decoder.lookup_word("arkham") and decoder.config["beam"] == built["decoder_settings"]["beam"] < 1e-48


@pytest.mark.skipif(not shutil.which("arpa2fst"), reason="Kaldi is absent")
def test_kaldi_loads_the_model(build, tmp_path):
    assert build(USUAL).json
    done = subprocess.run(
        ["arpa2fst", "--disambig-symbol=#0", tmp_path / "out/lm.arpa", tmp_path / "G"], capture_output=True
    )
    assert done.returncode == 0 and b"WARNING" not in done.stderr


def test_what_few_people_typed_is_in_no_file_and_moves_no_word(build, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "temporary"))
    assert build(USUAL | {"zorblax": 14}, one_person=["purple dog", "sleeps"]).json
    written = all_text(tmp_path / "out")
    assert "zorblax" not in written and "purple dog" not in written and not all_text(tmp_path / "temporary")
    first = (tmp_path / "out/lm.arpa").read_text()
    assert build(USUAL | {"quillon": 14}, one_person=["purple dog", "for"]).json
    assert (tmp_path / "out/lm.arpa").read_text() == first


def test_rebuilding_reports_changes_without_flicker_and_keeps_the_floor(build, tmp_path):
    def rebuilt(times, *options):
        changes = build(USUAL | {"skyrim": times}, *options).json["changes"]
        return changes and (changes["added"], changes["removed"]), "skyrim" in entries(tmp_path)

    assert rebuilt(15) == (None, True)
    assert rebuilt(14) == (([], ["skyrim"]), False)
    assert rebuilt(17) == (([], []), False)
    assert rebuilt(20) == ((["skyrim"], []), True)
    assert rebuilt(50, "--thresholds", 60) == (([], []), True)


def test_words_that_should_not_have_been_there_are_not_named_when_they_go(build, tmp_path):
    assert build(USUAL | {"zorblax": 1}, "--allow-rare-words", "--thresholds", 1, "--min-cookies", 1).json
    assert "zorblax" in entries(tmp_path)
    assert build(USUAL).json["changes"]["words_removed"] == 1 and "zorblax" not in all_text(tmp_path / "out")
    (tmp_path / "block.txt").write_text("xbox\narkham\n")
    assert build(USUAL, "--block", tmp_path / "block.txt").json
    assert [word for word in ("xbox", "arkham") if word in all_text(tmp_path / "out")] == []


def test_own_entries_and_public_text_need_no_floor_and_survive_a_cap(build, tmp_path):
    (tmp_path / "own.dict").write_text("Arkham AA R K HH AE M\ndog D AA G\n")
    (tmp_path / "products.txt").write_text("Rocksmith 2\nSkylanders: Spyro\n")
    built = build(USUAL, "--pronunciations", tmp_path / "own.dict", "--text", tmp_path / "products.txt", "--words", 12)
    said = entries(tmp_path)
    assert built.json["words"] == 12 and {"rocksmith", "spyro", "batman"} <= said.keys()
    assert (said["arkham"], said["dog"]) == ("AA R K HH AE M", "D AA G") and "arkham(2)" not in said
    assert oracle.Arpa(tmp_path / "out/lm.arpa").probability("skylanders", "spyro") > 0.1


def test_recent_days_weigh_more_when_topics_change(small_base, tmp_path):
    days = [date(2024, 3, 1) + timedelta(day) for day in range(12)]
    rows = [f"{day}\t{'xbox' if day.day < 8 else 'batman'}\n" for day in days for _ in range(50)]
    (tmp_path / "log.tsv").write_text("timestamp\tquery\n" + "".join(rows))
    bases = {"base": small_base[1], "base_lm": small_base[3]}
    api.build(tmp_path / "log.tsv", out=tmp_path / "out", train=f"{days[0]}..{days[-1]}", no_cookies=True, **bases)
    assert oracle.Arpa(tmp_path / "out/lm.arpa").probability("<s>", "batman") > 0.6


def test_one_day_or_no_published_word_still_gives_a_recogniser(build, tmp_path):
    assert build(USUAL, days=1).json["perplexity"] is None and "arkham" in entries(tmp_path)
    assert "No word of the log passed" in build({"xbox": 9}, "--order", 2).json["notes"][-1]


def test_a_bundle_as_the_model_brings_its_words(build, voxfit, tmp_path):
    assert build(USUAL | {"skyrim": 30}).json and build(USUAL, "--train", "2024-04-01..2024-04-02").status == 1
    shutil.copytree(tmp_path / "out", tmp_path / "first")
    assert voxfit("build", tmp_path / "log.tsv", "--model", tmp_path / "first", "--out", tmp_path / "out").status == 0
    assert "skyrim" in entries(tmp_path)
    assert (
        "also an input"
        in voxfit("build", tmp_path / "log.tsv", "--model", tmp_path / "out", "--out", tmp_path / "out").err
    )


def test_the_workers_counts_give_the_model_that_the_log_gives(build, voxfit, small_base, tmp_path, monkeypatch):
    assert build(USUAL, days=1).json
    typed, from_log = [q.split() for q, n in USUAL.items() for _ in range(n)], (tmp_path / "out/lm.arpa").read_text()
    day, result = date(2024, 3, 1), SimpleNamespace(rules=Rules(), has_cookies=True)
    fetched = PublishedPhrases(Window(day, day), oracle.counts(typed, 3, 15), sum(map(len, typed)), 3, (), result)
    monkeypatch.setattr("voxfit_streams.kafka.results.fetch_phrases", lambda connection, app_id: fetched)
    monkeypatch.setenv("VOXFIT_BROKERS", "127.0.0.1:1")
    monkeypatch.setenv("VOXFIT_ORDER", "1")
    command = ["build", "--app-id", "shop", "--out", tmp_path / "out", *small_base, "--json"]
    assert voxfit(*command).json["complete"] and (tmp_path / "out/lm.arpa").read_text() == from_log
    assert "only --block" in voxfit(*command, "--min-cookies", 2).err
    fetched = replace(fetched, reasons=("Events were lost.",))
    assert "Events were lost." in voxfit(*command).err
    assert voxfit(*command, "--allow-incomplete").json["reasons"] == ["Events were lost."]
    assert build(USUAL).json["complete"]


def test_the_command_passes_on_where_to_run(voxfit, tmp_path, monkeypatch):
    def build(logs, **keywords):
        raise SystemExit(keywords["jobs"])

    monkeypatch.setattr("voxfit.build", build)
    assert voxfit("build", "log.csv", "--out", tmp_path, "--jobs", 7).status == 7
