"""The vocabulary study in Polars. It takes the same arguments as study_duckdb.py, with one training window."""

import json
import sys

import polars as pl

log, plan = sys.argv[1], json.loads(sys.argv[2])
thresholds, [(first, last, days)] = plan["thresholds"], plan["trials"]
schema = dict.fromkeys(["cookie", "timestamp", "query"], pl.String)
source = {
    "tsv": lambda: pl.scan_csv(log, separator="\t", quote_char=None, schema=schema),
    "jsonl": lambda: pl.scan_ndjson(log, schema=schema),
    "parquet": lambda: pl.scan_parquet(log),
}[log.rsplit(".", 1)[1]]().with_columns(day=pl.col("timestamp").str.head(10), token=pl.col("query").str.split(" "))
day, word, n = pl.col("day"), pl.col("word"), pl.col("n")


def words_of(tokens):
    normalised = tokens.with_columns(word=pl.col("token").str.to_lowercase().str.normalize("NFC"))
    return normalised.filter(word.str.contains(r"^\pL[\pL\pM\u200c\u200d]*$") & (word.str.len_bytes() <= 255))


training = source.filter(day.is_between(pl.lit(first), pl.lit(last))).select("token").explode("token")
counts, test = pl.collect_all(
    [
        words_of(training.group_by("token").len("n")).group_by("word").agg(n.sum()),
        source.filter(day.is_in(days)).select("day", pl.col("cookie").hash(), "token").explode("token"),
    ],
    engine="streaming",
)
known = words_of(test.lazy().select("token").unique()).join(counts.lazy(), on="word", how="left")
scored = (
    test.lazy()
    .join(known.select("token", n.fill_null(0)), on="token")
    .group_by("day", "cookie")
    .agg(pl.len().alias("words"), *((n < t).sum().alias(f"m{t}") for t in thresholds))
    .group_by("day")
    .agg(
        pl.col("words").sum(),
        pl.len().alias("cookies"),
        *(pl.col(f"m{t}").sum() for t in thresholds),
        *((100 * pl.col(f"m{t}") <= pl.col("words")).sum().alias(f"w{t}") for t in thresholds),
    )
    .collect(engine="streaming")
)
sizes = {t: (counts["n"] >= t).sum() for t in thresholds}
rows = [
    [first, last, row["day"], t, sizes[t], row["words"], row[f"m{t}"], row["cookies"], row[f"w{t}"]]
    for row in scored.iter_rows(named=True)
    for t in thresholds
]
print(json.dumps(sorted(rows)))
