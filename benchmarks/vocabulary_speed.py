"""replay and study against DuckDB and Polars, as whole processes. The peers must give our --min-cookies 1 figures."""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, Usage, median, run

PEERS = Path(__file__).parent / "peers"
COMPARED = "train_start train_end test_day threshold vocabulary_size words oov_words cookies cookies_within_target"


def warm(program: list[object], repeats: int) -> Usage:
    """A first run is not counted: it pays for the files and memory that the program before it left cold."""
    return median([run(*program) for _ in range(1 + repeats)][1:])


def race(command: list[object], log: Path, peers: list[str], repeats: int) -> None:
    command = [*VOXFIT, *command, log, "--normalizer", "strict"]
    document = json.loads(run(*command, "--min-cookies", 1, "--json").output)
    rows, trials = document["results"], dict[tuple[str, str], set[str]]()
    for row in rows:
        trials.setdefault((row["train_start"], row["train_end"]), set()).add(row["test_day"])
    plan = {"thresholds": sorted({row["threshold"] for row in rows})}
    plan["trials"] = [[*window, sorted(days)] for window, days in trials.items()]
    expected = sorted([row[key] for key in COMPARED.split()] for row in rows)
    if ages := document.get("freshness"):
        plan["ageing"] = [ages[0]["window_days"], len(ages), document["recommendation"]["threshold"]]
    programs = {"voxfit": [*command, "--out", WORK / "out"]}
    programs |= {peer: [sys.executable, PEERS / f"study_{peer}.py", log, json.dumps(plan)] for peer in peers}
    usages = {name: warm(program, repeats) for name, program in programs.items()}
    for peer in peers:
        found = json.loads(usages[peer].output)
        if ages:
            assert np.allclose(found["freshness"], [age["oov_rate"] for age in ages]), peer
            found = [row for row in found["rows"] if row in expected]  # ours leave out repeated vocabularies
        assert found == expected, peer
    speedup = min(usages[peer].seconds for peer in peers) / usages["voxfit"].seconds
    print(*command[len(VOXFIT) :], f"{speedup:.1f}x")
    print(*(f"  {name}: {usage}" for name, usage in usages.items()), sep="\n")


def compare(name: str, usual: list[object], changed: list[object], repeats: int) -> None:
    """In turns, so that a change in the machine's speed meets both. The first turn is not counted."""
    turns = [[run(*VOXFIT, *arguments) for arguments in (usual, changed)] for _ in range(1 + repeats)]
    before, after = map(median, zip(*turns[1:], strict=True))
    print(f"{name}: {after}; {after.seconds / before.seconds:.2f}x the time of {before}")


def repeated(log: Path, times: int) -> list[object]:
    """Arguments that train on a log several times over, and test on one query."""
    copies = [logs.made(f"{log.stem}.copy-{number}.tsv", Path.hardlink_to, log) for number in range(times)]
    (WORK / "test-day.tsv").write_text("cookie\ttimestamp\tquery\na\t2011-10-12\tpizza\n")
    return ["replay", *copies, WORK / "test-day.tsv", "--test", "2011-10-12"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", type=Path, help="an 8-day TSV of cookie, timestamp, query; made up if absent")
    parser.add_argument("--long-log", type=Path, help="the same over 16 weeks")
    parser.add_argument("--queries", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--parts", default="tsv,parquet,jsonl,cyrillic,accented,spoken,study,paper,base,scale")
    options = parser.parse_args()
    log, parts = options.log or logs.synthetic(options.queries), options.parts.split(",")
    for form in ("tsv", "parquet", "jsonl", "cyrillic", "accented"):
        if form in parts:
            race(["replay"], log if form == "tsv" else logs.converted(log, form), ["duckdb", "polars"], options.repeats)
    if "study" in parts:
        race(["study"], options.long_log or logs.synthetic(options.queries, 112), ["recent_duckdb"], options.repeats)
    if "paper" in parts:
        long_log = options.long_log or logs.synthetic(options.queries, 112)
        race(["study", "--layout", "paper"], long_log, ["duckdb"], options.repeats)
    if "base" in parts:
        for some in (logs.synthetic(30_000, 82), options.long_log or logs.synthetic(options.queries, 112)):
            usual = ["study", some, "--out", WORK / "out"]
            compare(f"--base en-us on {some.name}", usual, [*usual, "--base", "en-us"], options.repeats)
    if "spoken" in parts:
        compare("spoken", ["replay", log, "--normalizer", "strict"], ["replay", log], options.repeats)
    if "scale" in parts:
        sizes = (["replay", logs.synthetic(times * options.queries)] for times in (1, 10))
        compare("ten times the queries", *sizes, 1)
        compare("ten times the training rows, of the same words", *(repeated(log, times) for times in (1, 10)), 1)


if __name__ == "__main__":
    main()
