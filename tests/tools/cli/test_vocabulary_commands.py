import gzip
import json
import os
import re
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from tests import vocabulary_oracle as oracle
from voxfit_tools.report.vocabulary import output

COMMAND = [sys.executable, "-m", "voxfit"]
STRICT = "--normalizer=strict"
LOG = oracle.small_log()
LAST = oracle.FIRST_DAY + timedelta(2)


@pytest.fixture
def log(tmp_path):
    return oracle.write_tsv(tmp_path / "log.tsv", LOG)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_replay_prints_and_saves_the_promised_json(voxfit, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = voxfit("replay", log, "--thresholds", "15,2", STRICT, "--out", "out", "--json").json
    assert printed == json.loads((tmp_path / "out/results.json").read_text())
    assert printed["input"] == {"rows": len(LOG), "empty": 0, "rejected": 0}
    known = oracle.vocabulary(LOG, oracle.FIRST_DAY, LAST - timedelta(1), 15, 5)
    expected = oracle.score(LOG, LAST, known)
    expected |= {"train_start": "2011-09-29", "train_end": "2011-10-05", "test_day": "2011-10-06", "threshold": 15}
    expected["oov_rate"] = expected["oov_words"] / expected["words"]
    high, low = printed["results"]
    assert high.items() >= expected.items()
    assert (tmp_path / high["vocabulary_file"]).read_text("utf-8").splitlines() == list(known)
    assert high["vocabulary_file"].startswith(str(tmp_path)) and low["vocabulary_file"] is None


def test_vocabulary_formats(voxfit, log, tmp_path):
    def lines(form):
        rows = voxfit(
            "replay", log, "--thresholds", 30, STRICT, "--vocabulary-format", form, "--out", tmp_path, "--json"
        ).json
        return (tmp_path / rows["results"][0]["vocabulary_file"]).read_text().splitlines()

    assert lines("counts") == [
        f"{w} {n}" for w, n in oracle.vocabulary(LOG, LOG[0][0], LAST - timedelta(1), 1, 5).items() if n >= 30
    ]
    rows = voxfit("replay", log, "--vocabulary-format", "kaldi", STRICT, "--out", tmp_path, "--json").json["results"]
    symbols, numbers = zip(
        *map(str.split, (tmp_path / rows[-1]["vocabulary_file"]).read_text().splitlines()), strict=True
    )
    assert symbols[:2] + symbols[-4:] == ("<eps>", "baby", "<unk>", "#0", "<s>", "</s>")
    assert list(map(int, numbers)) == list(range(rows[-1]["vocabulary_size"] + 5))


def test_without_cookies_their_figures_are_null(voxfit, log):
    row = voxfit("replay", log, "--no-cookies", STRICT, "--json").json["results"][-1]
    assert (row["cookies"], row["cookies_within_target"], row["oov_rate_interval"]) == (None, None, None)
    assert row["vocabulary_size"] == len(oracle.vocabulary(LOG, LOG[0][0], LAST - timedelta(1), 15, 1))


def test_check_prints_rows_without_training_days(voxfit, log, tmp_path):
    (tmp_path / "words.txt").write_text("pizza\n")
    [row] = voxfit("check", tmp_path / "words.txt", log, STRICT, "--json").json["results"]
    assert row.items() >= {"train_start": None, "threshold": None, **oracle.score(LOG, LAST, {"pizza"})}.items()


def test_standard_input_is_read_once_and_needs_a_test_day(voxfit, log):
    def piped(*arguments):
        return subprocess.run(
            [*COMMAND, "replay", "-", *arguments], input=gzip.compress(log.read_bytes()), capture_output=True
        )

    assert json.loads(piped("--test", str(LAST), "--json").stdout) == voxfit("replay", log, "--json").json
    refused = piped()
    assert refused.returncode == 2 and b"--test" in refused.stderr


@pytest.mark.parametrize(
    "option",
    ["--thresholds=a", "--thresholds=0", "--min-cookies=0", "--target=5", "--timezone=Mars", "--encoding=x", "--nope"],
)
def test_bad_usage_has_status_2(voxfit, log, option):
    outcome = voxfit("replay", log, option)
    assert (outcome.status, outcome.out) == (2, "") and option.partition("=")[0] in outcome.err


def test_nothing_private_is_written_printed_or_left_behind(tmp_path):
    planted = [(oracle.FIRST_DAY, "plantedcookie", "plantedobsession")] * 1000
    planted += [(day, f"plantedcookie{i}", "plantedrare pizza") for i in range(7) for day in (oracle.FIRST_DAY, LAST)]
    log = oracle.write_tsv(tmp_path / "log.tsv", LOG + planted)
    with log.open("ab") as file:
        file.write(b"plantedshort\nplantedcookie\tplantedtime\tplantedquery\nc\t2011-10-04\tplanted\xff\n")
    (tmp_path / "words").write_text("baby\n")
    work = tmp_path / "work"
    work.mkdir()
    runs = [["replay", log], ["study", log], ["check", tmp_path / "words", log], ["replay", log, "--max-rejected=0"]]
    for number, arguments in enumerate(runs):
        command = [*COMMAND, *arguments, *["--thresholds=1,5,15"] * (arguments[0] != "check"), f"--out={number}"]
        done = subprocess.run(command, cwd=work, env=os.environ | {"TMPDIR": str(work)}, capture_output=True)
        assert done.returncode == (number == 3) and b"rejected" in done.stderr
        assert b"planted" not in done.stdout + done.stderr
    everything = b"".join(contents(work).values())
    assert b"pizza" in everything and b"planted" not in everything


def test_faults_leave_earlier_output_whole(voxfit, log, tmp_path, monkeypatch):
    out = tmp_path / "out"
    assert voxfit("replay", log, "--out", out).status == 0
    before = contents(out)
    again = ["replay", log, "--min-cookies", "1", "--thresholds", "16", "--out", out]

    (tmp_path / "cut.gz").write_bytes(gzip.compress(log.read_bytes())[:-20])
    assert voxfit("replay", tmp_path / "cut.gz", *again[1:]).status == 1

    monkeypatch.setattr(output, "report", lambda *findings: signal.default_int_handler(signal.SIGINT, None))
    assert voxfit(*again).status == 130
    assert contents(out) == before and len(list(out.iterdir())) == len(before)


def test_an_unwritable_folder_is_found_before_the_log_is_read(voxfit, log):
    outcome = voxfit("replay", "no such log", "--out", log / "out")
    assert outcome.status == 1 and "Cannot write to" in outcome.err


def test_output_inside_the_folder_of_logs_is_not_read_as_a_log(voxfit, log):
    first, second = (voxfit("replay", log.parent, "--out", log.parent / "out", "--json").json for _ in range(2))
    assert first == second


def test_ctrl_c_ends_a_run_that_waits_on_a_pipe(log):
    command = [*COMMAND, "replay", "-", "--test", str(LAST)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(log.read_bytes() * 100)  # more than a pipe holds, so it returns once reading has begun
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_an_input_in_the_way_of_the_output_is_refused_and_kept(voxfit, log, tmp_path):
    named_like_output = log.rename(tmp_path / "results.csv")
    before = contents(tmp_path)
    for logs in (named_like_output, tmp_path):
        outcome = voxfit("replay", logs, "--out", tmp_path)
        assert outcome.status and "results.csv" in outcome.err and contents(tmp_path) == before


def as_written_by_0_1_0(out):
    (out / ".voxfit-vocabularies.json").unlink()
    (out / "results.json").write_text(re.sub(r'"new_words": \d+,', "", (out / "results.json").read_text()))


@pytest.mark.parametrize("by_0_1_0", [False, True])
def test_an_edited_list_survives_in_a_folder_without_a_record(voxfit, log, tmp_path, by_0_1_0):
    out = tmp_path / "out"
    edited = Path(
        voxfit("replay", log, "--thresholds", 16, "--out", out, "--json").json["results"][0]["vocabulary_file"]
    )
    edited.write_text(edited.read_text() + "mine\n")
    as_written_by_0_1_0(out) if by_0_1_0 else (out / ".voxfit-vocabularies.json").unlink()
    assert voxfit("replay", log, "--thresholds", 16, "--out", out).status == 1
    assert voxfit("replay", log, "--thresholds", 17, "--out", out).status == (0 if by_0_1_0 else 1)
    assert edited.read_text().endswith("mine\n")


@pytest.mark.parametrize("by_0_1_0", [False, True])
def test_rare_words_of_an_earlier_run_do_not_stay_beside_a_new_report(voxfit, log, tmp_path, by_0_1_0):
    out = tmp_path / "out"
    voxfit("replay", log, "--out", out, "--allow-rare-words", "--min-cookies", 1, "--thresholds", 1)
    assert b"rarexxx" in b"".join(contents(out).values())
    if by_0_1_0:
        as_written_by_0_1_0(out)
    (out / "vocabulary_of_mine.txt").write_text("mine")
    assert voxfit("replay", log, "--out", out).status == 0
    assert b"rarexxx" not in b"".join(contents(out).values()) and (out / "vocabulary_of_mine.txt").exists()
