"""replay, study and check through the command and Python, on logs that they were not tuned for."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import fastavro
import polars as pl
from xopen import xopen

import voxfit
from benchmarks import logs
from benchmarks.measure import VOXFIT, WORK, Case, run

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
        case "hive" | "delta":
            table = table.with_columns(time.replace_time_zone("UTC"), dt=time.date())
            if shape == "hive":
                return table.write_parquet(path, partition_by="dt")
            return table.write_delta(path, delta_write_options={"partition_by": "dt"})
        case "avro" | "nested avro":
            return _write_avro(path, table.with_columns(time.epoch("ms")), is_nested=shape != "avro")
        case "tsv.gz" | "tsv.zst":
            with xopen(path, "wb", threads=0) as file:
                file.write(log.read_bytes())
            return None
    return table.write_csv(path, separator="\t")


def _write_avro(path: Path, table: pl.DataFrame, is_nested: bool) -> None:
    kinds: dict[str, object] = {
        "cookie": "string",
        "timestamp": {"type": "long", "logicalType": "timestamp-millis"},
        "query": "string",
    }
    more = {"filters": ["new", "sale"], "properties": {"page": "1"}, "trace": b"\xff" * 8} if is_nested else {}
    if is_nested:
        texts = {"filters": {"type": "array", "items": "string"}, "properties": {"type": "map", "values": "string"}}
        kinds |= texts | {"trace": "bytes"}
    schema = {"type": "record", "name": "Search", "fields": [{"name": n, "type": kind} for n, kind in kinds.items()]}
    with path.open("wb") as file:
        fastavro.writer(file, schema, (row | more for row in table.iter_rows(named=True)), "deflate")


def _write_list(path: Path, log: Path, kind: str) -> None:
    """A thousand words to block, or as many rewrites, of which half are of two words."""
    words = (
        logs.scan(log).head(8000).collect()["query"].str.split(" ").explode().unique(maintain_order=True)[::2][:1001]
    )
    typed = [f"{word} {after}" if place % 2 else word for place, (word, after) in enumerate(pairwise(words))]
    path.write_text("\n".join(words[1:] if kind == "block" else (f"{form}\tsaid so" for form in dict.fromkeys(typed))))


def _megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6


def cases() -> Iterator[Case]:
    yield from _shapes()
    for queries in (QUERIES, 8000):
        yield from _options_and_tables(queries)


def _options_and_tables(queries: int) -> Iterator[Case]:
    """Each is measured by the size of the same log as TSV."""
    log = logs.synthetic(queries)
    block, rewrite = (logs.made(f"{kind}.txt", _write_list, log, kind) for kind in ("block", "rewrite"))
    options = {"base": "en-us", "rewrite": rewrite, "block": block, "max_per_cookie": 100, "as_you_type": True}
    inputs = {f"--{name.replace('_', '-')}": (log, {name: value}) for name, value in options.items()}
    for shape in ("avro", "nested avro", "hive", "delta"):
        inputs[shape.title()] = logs.made(f"{log.stem}.{shape}", _reshape, log, shape), {}
    for name, (path, keywords) in inputs.items():
        case = partial(Case, "replay", input=f"{name}, {queries:,} queries", units=_megabytes(log), unit="MB")
        flags = [part for value in keywords.values() for part in (name, value) if part is not True]
        yield case("command", run=partial(run, *VOXFIT, "replay", path, *flags, "--out", WORK / "out"))
        yield case("Python", run=partial(voxfit.replay, path, **keywords))


def _shapes() -> Iterator[Case]:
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
        "--normalizer strict": [usual, "--normalizer", "strict"],
    }
    run(*VOXFIT, "replay", small, *out)
    for name, arguments in inputs.items():
        yield Case(
            "replay", "command", name, _megabytes(arguments[0]), "MB", partial(run, *VOXFIT, "replay", *arguments, *out)
        )
    packed = {"Parquet": [logs.converted(usual, "parquet")], "gzip": [shaped("tsv.gz")], "zstd": [shaped("tsv.zst")]}
    for name, arguments in (packed | {"gzip, with --test": [shaped("tsv.gz"), *TEST_DAY]}).items():
        yield Case("replay", "command", name, size, "MB", partial(run, *VOXFIT, "replay", *arguments, *out))
    run(*VOXFIT, "replay", usual, "--out", WORK / "listed")
    words = WORK / "listed" / "vocabulary_2011-10-04_2011-10-10_15.txt"
    for name, log in (("8M queries", usual), ("8,000 queries", small)):
        case = partial(Case, input=name, units=_megabytes(log), unit="MB")
        yield case("replay", "Python, a path", run=partial(voxfit.replay, log))
        yield case("replay", "Python, a table", run=partial(voxfit.replay, logs.scan(log).collect()))
        yield case("study", "command", run=partial(run, *VOXFIT, "study", log, *out))
        yield case("study", "Python", run=partial(voxfit.study, log))
        yield case("check", "command", run=partial(run, *VOXFIT, "check", words, log))
        yield case("check", "Python", run=partial(voxfit.check, words, log))
