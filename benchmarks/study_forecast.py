"""Does study's advice hold? It sees a log with a planted drift, and is judged on the four weeks that follow.

The yardstick is a brute-force search over windows and refresh intervals on those later weeks, at study's threshold.
"""

import argparse
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import product

import numpy as np
import polars as pl

import voxfit

LOG_DAYS, LATER_DAYS = 84, 28
WORDS = 30_000
DRIFTS = (0, 0.001, 0.004, 0.015, 0.05)
"""The share of all words that are replaced by new ones each day."""
WINDOWS, REFRESHES = (1, 2, 4, 7, 14, 21, 28, 42, 56, 70, LOG_DAYS), (1, 2, 3, 7, 14, 28)


@dataclass(frozen=True)
class Verdict:
    advice: dict
    later: float
    """The rate that following the advice gives."""
    best: float


def planted(drift: float, words_a_day: int, seed: int) -> list[np.ndarray]:
    """Each day's words. A rank keeps its frequency, and its word is replaced every 1 / drift days."""
    random = np.random.default_rng(seed)
    weights, phases = (np.arange(WORDS) + 20.0) ** -1.6, random.random(WORDS)
    ranks = [random.choice(WORDS, words_a_day, p=weights / weights.sum()) for _ in range(LOG_DAYS + LATER_DAYS)]
    return [some + WORDS * (phases[some] + drift * day).astype(int) for day, some in enumerate(ranks)]


def as_log(days: list[np.ndarray]) -> pl.DataFrame:
    """One word a query, each from a cookie of its own. Numbers are spelled as letters."""
    dates = np.repeat([date(2024, 1, 1) + timedelta(day) for day in range(len(days))], len(days[0])).tolist()
    queries = pl.Series(np.concatenate(days)).cast(pl.String).str.replace_many(list("0123456789"), list("abcdefghij"))
    return pl.DataFrame({"date": dates, "query": queries}).with_row_index("cookie")


def rate_of_policy(counts: np.ndarray, window: int, refresh: int, threshold: int) -> float:
    """Cookies never repeat here, so the cookie rule asks for five occurrences and two on one day."""
    misses = 0
    for built in range(LOG_DAYS, len(counts), refresh):
        history = counts[max(built - window, 0) : built]
        known = (history.sum(axis=0) >= threshold) & (history.max(axis=0) >= 2)
        misses += counts[built : built + refresh, ~known].sum()
    return misses / counts[LOG_DAYS:].sum()


def judge(drift: float, words_a_day: int, seed: int, target: float = 0.01) -> Verdict:
    days = planted(drift, words_a_day, seed)
    advice = voxfit.study(as_log(days[:LOG_DAYS]), target=target).document["recommendation"]
    words, numbers = np.unique(days, return_inverse=True)
    counts = np.array([np.bincount(day, minlength=len(words)) for day in numbers.reshape(len(days), -1)])
    counts = np.column_stack([counts[:, counts.sum(axis=0) >= 15], np.zeros(len(days), int)])
    counts[:, -1] = words_a_day - counts.sum(axis=1)  # all the words that can never pass
    threshold = np.append(np.full(counts.shape[1] - 1, advice["threshold"]), np.inf)
    later = rate_of_policy(counts, advice["window_days"], advice["refresh_days"] or LATER_DAYS, threshold)
    best = min(rate_of_policy(counts, *policy, threshold) for policy in product(WINDOWS, REFRESHES))
    return Verdict(advice, later, best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--target", type=float, default=0.01)
    options = parser.parse_args()
    print("words/day  drift  seed  window  threshold  refresh  forecast   later    best  later/best  later/forecast")
    for words_a_day, drift, seed in product((1000, 10_000), DRIFTS, options.seeds):
        found = judge(drift, words_a_day, seed, options.target)
        window, threshold, refresh, forecast = (
            found.advice[key] for key in ("window_days", "threshold", "refresh_days", "oov_rate")
        )
        print(
            f"{words_a_day:9,} {drift:6} {seed:5} {window:7} {threshold:10} {refresh or 'never':>8} {forecast:9.2%} "
            f"{found.later:7.2%} {found.best:7.2%} {found.later / found.best:11.3f} {found.later / forecast:15.3f}"
        )


if __name__ == "__main__":
    main()
