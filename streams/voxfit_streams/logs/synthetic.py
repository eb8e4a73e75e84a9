"""Query logs of any size with the word statistics of web search, for the benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

FIRST_DAY = datetime(2011, 10, 4, tzinfo=UTC)
_SYLLABLES = pl.Series([consonant + vowel for consonant in "bcdfghjklmnprstvwxyz" for vowel in "aeiou"])


@dataclass(frozen=True)
class Language:
    """Word ranks follow Zipf's law up to `knee`, and a power law that is steeper by `tail` beyond it."""

    knee: int
    tail: float
    turnover: float = 0
    """The share of the tail's words that are replaced by new ones each day."""

    def ranks(self, random: np.random.Generator, words: int, day: int) -> np.ndarray:
        head = np.log(self.knee)
        common = random.random(words) < head / (head + 1 / self.tail)
        beyond = np.minimum(self.knee * (1 + random.pareto(self.tail, words)), 1e17)
        ranks = np.where(common, np.exp(head * random.random(words)), beyond).astype(np.int64)
        replaced = ~common & (ranks * 0.6180339887 % 1 < self.turnover * day)
        return ranks + replaced * 10**8


WEB_SEARCH = Language(knee=9_500, tail=0.51)
"""Gives the growth of vocabulary with threshold that Kamvar and Chelba measured."""


def _spell(ranks: np.ndarray) -> pl.Series:
    """A rank's digits in base 100 are its syllables. Some words get a dot, a digit or an accent."""
    words = pl.Series([""] * len(ranks))
    for place in range(9):
        shown = (ranks >= 100**place) | (place < 2)
        words += _SYLLABLES.gather((ranks // 100**place + 37 * ranks * (place > 0)) % 100).set(pl.Series(~shown), "")
    prefixes, suffixes = pl.Series([""] * 97 + ["4", "7", "9"]), pl.Series([""] * 96 + [".com"] * 4 + ["é"])
    return prefixes.gather(ranks * 31 % 100) + words + suffixes.gather(ranks * 43 % 101)


def make_days(queries_a_day: int, days: int, language: Language = WEB_SEARCH, seed: int = 0) -> Iterator[pl.DataFrame]:
    """Columns cookie, timestamp and query, in order of time. A cookie lasts a day and types about six queries."""
    random = np.random.default_rng(seed)
    for day in range(days):
        lengths = 1 + random.poisson(1.9, queries_a_day)
        ranks, places = np.unique(language.ranks(random, int(lengths.sum()), day), return_inverse=True)
        words = pl.DataFrame({"row": np.arange(queries_a_day).repeat(lengths), "query": _spell(ranks).gather(places)})
        queries = words.group_by("row", maintain_order=True).agg(pl.col("query").str.join(" "))["query"]
        cookies = pl.Series(random.bytes(8 * (queries_a_day // 6 + 1)).hex(" ", 8).split())
        seconds = pl.Series(np.sort(random.integers(0, 86_400, queries_a_day)))
        times = pl.from_epoch(seconds + int((FIRST_DAY + timedelta(day)).timestamp()))
        yield pl.DataFrame(
            {
                "cookie": cookies.gather((len(cookies) * random.random(queries_a_day) ** 2).astype(np.int64)),
                "timestamp": times.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
                "query": queries.zip_with(pl.Series(random.random(queries_a_day) > 0.1), queries.str.to_titlecase()),
            }
        )
