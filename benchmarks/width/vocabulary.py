"""replay, study and check through the command and Python, on logs that they were not tuned for."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from xopen import xopen

from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, Case, run
from voxfit_streams.replay import jobs

QUERIES = 8_000_000
TEST_DAY = ["--test", "2011-10-11"]


def _reshape(path: Path, log: Path, shape: str) -> None:
    table, query = logs.scan(log).collect(), pl.col("query")
    time = pl.col("timestamp").str.to_datetime("%Y-%m-%dT%H:%M:%SZ").dt
    match shape:
        case "long.tsv":
            table = table.group_by(pl.int_range(pl.len()) // 50, maintain_order=True).agg(
                pl.col("cookie", "timestamp").first(), query.str.join(" ")
            )[:, 1:]
        case "one-cookie.tsv":
            table = table.with_columns(cookie=pl.lit("0123456789abcdef"))
        case "shuffled.tsv":
            table = table.sample(fraction=1, shuffle=True, seed=0)
        case "dates.tsv":
            table = table.with_columns(time.strftime("%d %b %Y %H:%M:%S"))
        case "quoted.csv":
            return table.write_csv(path, quote_style="always")
        case "array.json":
            return table.write_json(path)
        case "escaped.jsonl":
            rows = logs.scan(logs.converted(log, "cyrillic")).collect().gather_every(2).iter_rows(named=True)
            with path.open("w") as file:
                return file.writelines(json.dumps(row) + "\n" for row in rows)
        case "access.log":
            line = '{} - - [{}] "GET /search?q={} HTTP/1.1" 200 5120 "-" "Mozilla/5.0 (X11; Linux x86_64)"'
            parts = "cookie", time.strftime("%d/%b/%Y:%H:%M:%S +0000"), query.str.replace_all(" ", "+")
            return table.select(pl.format(line, *parts)).write_csv(path, include_header=False, quote_style="never")
        case "files":
            path.mkdir()
            for number, part in enumerate(table.iter_slices(len(table) // 1000)):
                part.write_csv(path / f"{number:04}.tsv", separator="\t")
            return None
        case "tsv.gz" | "tsv.zst":
            with xopen(path, "wb", threads=0) as file:
                file.write(log.read_bytes())
            return None
    return table.write_csv(path, separator="\t")


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def cases() -> Iterator[Case]:
    usual, small = logs.synthetic(QUERIES), logs.synthetic(8000)
    size, out = _megabytes(usual), ["--out", WORK / "out"]

    def shaped(shape: str) -> Path:
        return logs.made(f"{usual.stem}.{shape}", _reshape, usual, shape)

    inputs = {
        "8M queries, TSV": [usual],
        "8,000 queries": [small],
        "queries of 150 words": [shaped("long.tsv")],
        "Cyrillic": [logs.converted(usual, "cyrillic")],
        "Devanagari": [logs.converted(usual, "devanagari")],
        "one huge cookie": [shaped("one-cookie.tsv")],
        "a thousand files": [shaped("files")],
        "rows in random order": [shaped("shuffled.tsv")],
        "CSV, all quoted": [shaped("quoted.csv")],
        "JSON Lines": [logs.converted(usual, "jsonl")],
        "JSON Lines, Cyrillic as \\u escapes": [shaped("escaped.jsonl")],
        "a JSON array": [shaped("array.json"), *TEST_DAY],
        "an access log": [shaped("access.log"), "--cookie-field", "host"],
        "dates such as 04 Oct 2011": [shaped("dates.tsv")],
        "--timezone": [usual, "--timezone", "Asia/Tokyo"],
        "--where": [usual, "--where", "cookie <> 'robot'"],
        "--distinct": [usual, "--distinct"],
        "--normalizer spoken": [usual, "--normalizer", "spoken"],
    }
    run(*VOXFIT, "replay", small, *out)
    for name, arguments in inputs.items():
        yield Case(
            "replay", "command", name, _megabytes(arguments[0]), "MB", partial(run, *VOXFIT, "replay", *arguments, *out)
        )
    packed = {"Parquet": [logs.converted(usual, "parquet")], "gzip": [shaped("tsv.gz")], "zstd": [shaped("tsv.zst")]}
    for name, arguments in (packed | {"gzip, with --test": [shaped("tsv.gz"), *TEST_DAY]}).items():
        yield Case("replay", "command", name, size, "MB", partial(run, *VOXFIT, "replay", *arguments, *out))
    words = WORK / "out" / "vocabulary_2011-10-04_2011-10-10_15.txt"
    for name, log in (("8M queries", usual), ("8,000 queries", small)):
        case = partial(Case, input=name, units=_megabytes(log), unit="MB")
        yield case("replay", "Python, a path", run=partial(jobs.replay, log))
        yield case("replay", "Python, a table", run=partial(jobs.replay, logs.scan(log).collect()))
        yield case("study", "command", run=partial(run, *VOXFIT, "study", log, *out))
        yield case("study", "Python", run=partial(jobs.study, log))
        yield case("check", "command", run=partial(run, *VOXFIT, "check", words, log))
        yield case("check", "Python", run=partial(jobs.check, words, log))
