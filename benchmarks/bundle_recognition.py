"""How many spoken queries a bundle gets wrong, beside stock PocketSphinx and Whisper base. The speech is synthetic.

    python -m benchmarks.bundle_recognition BING_LOG [QUERIES]

PIPER_PYTHON and WHISPER_PYTHON name Pythons that can run the two scripts in peers/.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import voxfit
from benchmarks.logs import scan
from benchmarks.measure import WORK
from benchmarks.spoken_queries import hear, heard_by_peers, is_wrong, sample, speak
from voxfit_streams.logs.demo.log import shop_days
from voxfit_streams.words.word_lists import read_word_list


def tasks(bing_log: Path, count: int) -> Iterator[tuple[str, pl.DataFrame, list[str]]]:
    """Each log's name, all its days but the last, and queries of the last."""
    bing = scan(bing_log).filter(pl.col("Country") == "United States").select("Date", "Query").collect()
    is_last, sayable = pl.col("Date") == pl.col("Date").max(), {*read_word_list("en-us"), "coronavirus"}
    yield "Bing", bing.filter(~is_last), sample(bing.filter(is_last)["Query"], count, sayable.__contains__)
    *earlier, last = shop_days()
    yield "demo", pl.concat(earlier), sample(last["query"], count, lambda word: True)


if __name__ == "__main__":
    for name, log, queries in tasks(Path(sys.argv[1]), int((*sys.argv, 200)[2])):
        files = speak(queries)
        heard = heard_by_peers(files)
        voxfit.build(log, out=WORK / f"bundle-{name}", no_cookies="cookie" not in log)
        heard["the bundle"] = hear(files, WORK / f"bundle-{name}")
        for recogniser, texts in heard.items():
            print(f"{name}, {recogniser}: {sum(map(is_wrong, queries, texts)) / len(queries):.1%} wrong", flush=True)
