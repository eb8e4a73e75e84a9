"""How many spoken queries a bundle gets wrong, beside stock PocketSphinx and Whisper base. The speech is synthetic.

    python -m benchmarks.bundle_recognition BING_LOG [QUERIES]

PIPER_PYTHON and WHISPER_PYTHON name Pythons that can run the two scripts in peers/.
"""

import shutil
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


def demo_log() -> tuple[pl.DataFrame, pl.Series]:
    *earlier, last = shop_days()
    return pl.concat(earlier), last["query"]


def split_logs(bing_log: Path) -> Iterator[tuple[str, pl.DataFrame, pl.Series]]:
    """Each log's name, all its days but the last, and the queries of the last."""
    bing = scan(bing_log).filter(pl.col("Country") == "United States").select(timestamp="Date", query="Query").collect()
    is_last = pl.col("timestamp") == pl.col("timestamp").max()
    yield "Bing", bing.filter(~is_last), bing.filter(is_last)["query"]
    yield "demo", *demo_log()


if __name__ == "__main__":
    spelt_right = {*read_word_list("en-us"), "coronavirus"}
    for name, log, later in split_logs(Path(sys.argv[1])):
        # The demo has few misspellings, and many names that no dictionary has.
        is_sayable = spelt_right.__contains__ if name == "Bing" else lambda word: True
        queries = sample(later, int((*sys.argv, 200)[2]), is_sayable)
        files, bundle = speak(queries), WORK / f"bundle-{name}"
        shutil.rmtree(bundle, ignore_errors=True)
        voxfit.build(log, out=bundle, no_cookies="cookie" not in log)
        for recogniser, texts in (heard_by_peers(files) | {"the bundle": hear(files, bundle)}).items():
            print(
                f"{name}, {recogniser}: {sum(map(is_wrong, queries, texts, strict=True)) / len(queries):.1%} wrong",
                flush=True,
            )
