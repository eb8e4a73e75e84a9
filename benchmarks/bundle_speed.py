"""The time to build a bundle from a small log and a large one, beside KenLM's lmplz on the normalised text.

python -m benchmarks.bundle_speed [LMPLZ] [QUERIES]
"""

import shutil
import sys
from pathlib import Path

import polars as pl

from benchmarks.logs import made, scan, synthetic
from benchmarks.measure import VOXFIT, WORK, Usage, median, run

DAYS = 8


def build(log: Path, *options: str) -> Usage:
    shutil.rmtree(WORK / "bundle", ignore_errors=True)
    return run(*VOXFIT, "build", log, "--out", WORK / "bundle", *options)


def write_small_log(path: Path) -> None:
    from voxfit_streams.logs.demo.log import shop_days

    pl.concat(shop_days(queries_a_day=366, days=82)).write_csv(path, separator="\t")


def write_normalised(path: Path, log: Path) -> None:
    from voxfit_models.vocabulary.events import Texts
    from voxfit_models.vocabulary.normalise import Normaliser
    from voxfit_models.vocabulary.rules import Rules

    queries = scan(log).select(pl.col("query").str.split(" "))
    tokens = queries.explode("query").unique().collect(engine="streaming")["query"]
    words, owners = Normaliser(Rules())(Texts.of(tokens.to_list()))
    said = pl.DataFrame({"token": tokens.gather(owners), "word": words.strings()})
    said = said.group_by("token").agg(pl.col("word").str.join(" ")).filter(pl.col("token") != pl.col("word"))
    spoken = pl.col("query").list.eval(pl.element().replace(said["token"], said["word"])).list.join(" ")
    queries.select(spoken).sink_csv(path, include_header=False, quote_style="never")


if __name__ == "__main__":
    small = made("shop-30000.tsv", write_small_log)
    build(small)
    print("30,000 rows:", median([build(small) for _ in range(3)]), flush=True)
    for lmplz in sys.argv[1:2]:
        log = synthetic(int((*sys.argv, 20_000_000)[2]), DAYS)
        text = made(f"{log.stem}.txt", write_normalised, log)
        print("voxfit build, all days:", build(log, "--train", "2011-10-04..2011-10-11"), flush=True)
        print("voxfit build, choosing its window:", build(log), flush=True)
        options = (
            "-o",
            3,
            "-S",
            "2G",
            "-T",
            WORK,
            "--discount_fallback",
            "--text",
            text,
            "--arpa",
            WORK / "lmplz.arpa",
        )
        print("lmplz:", run(lmplz, *options), flush=True)
        print("lmplz, pruned at the floor:", run(lmplz, *options, "--prune", 14))
        (WORK / "lmplz.arpa").unlink()
