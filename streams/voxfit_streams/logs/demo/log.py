"""The store's log: who visits, and when."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from voxfit_streams.logs.demo.shop import Shop
from voxfit_streams.outputs import OutputFolder, OutputKind

FIRST_DAY = date(2011, 10, 4)
FILE_NAME = "demo-log.tsv.gz"

QUERIES_A_VISIT = 2.5
SECONDS_BETWEEN_QUERIES = 45
CUSTOMERS_FOR_EACH_DAILY_QUERY = 12
_BY_WEEKDAY = (1.0, 0.95, 0.93, 0.94, 0.96, 1.07, 1.15)
_BY_HOUR = np.array([5, 3, 2, 2, 2, 3, 4, 6, 8, 10, 11, 12, 13, 12, 11, 11, 11, 12, 13, 15, 16, 15, 12, 8])
_DAY_SECONDS = 86_400
_START_IN_VERSION_0_1 = b"cookie\ttimestamp\tquery\n7f361fb52f127737\t2011-10-04T00:00:04Z"


def shop_days(queries_a_day: int = 10_000, days: int = 105, seed: int = 0, drift: float = 1) -> Iterator[pl.DataFrame]:
    """For each day, the columns cookie, timestamp and query, in order of time.

    `drift` is how fast products and seasons come and go: 0 for never, 1 as in the demo, and 5 for five times as fast.
    """
    random = np.random.default_rng(seed)
    shop = Shop(random, greatest_age=days * drift)
    customers = pl.Series(random.bytes(8 * queries_a_day * CUSTOMERS_FOR_EACH_DAILY_QUERY).hex(" ", 8).split())
    clock = pl.from_epoch(pl.Series(np.arange(_DAY_SECONDS))).dt.strftime("T%H:%M:%SZ")
    for number in range(days):
        day = FIRST_DAY + timedelta(number)
        count = max(1, round(queries_a_day * _BY_WEEKDAY[day.weekday()] * random.normal(1, 0.02)))
        visits, seconds = _visits(random, count)
        # Squaring makes regulars of a few customers, and the first departments the busiest.
        visitors = (len(customers) * random.random(count) ** 2).astype(np.int64)
        departments = (shop.departments * random.random(count) ** 1.3).astype(np.int64)
        yield pl.DataFrame(
            {
                "cookie": customers.gather(visitors[visits]),
                "timestamp": day.isoformat() + clock.gather(seconds),
                "query": shop.queries(departments[visits], age=number * drift),
            }
        )


def write_demo_log(folder: Path) -> Path:
    kind = OutputKind(FILE_NAME, (FILE_NAME,), _log_of_version_0_1)
    with OutputFolder(folder, kind).writing() as staging, xopen(staging / FILE_NAME, "wb", threads=0) as file:
        file.write(pl.concat(shop_days()).write_csv(separator="\t").encode())
    return folder / FILE_NAME


def _visits(random: np.random.Generator, queries: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query in order of time, the number of its visit and its second of the day."""
    is_first = random.random(queries) < 1 / QUERIES_A_VISIT
    is_first[0] = True
    visits = is_first.cumsum() - 1
    starts = 3600 * (random.choice(24, queries, p=_BY_HOUR / _BY_HOUR.sum()) + random.random(queries))
    elapsed = random.gamma(3, SECONDS_BETWEEN_QUERIES / 3, queries).cumsum()
    seconds = (starts[visits] + elapsed - elapsed[is_first][visits]).astype(np.int64) % _DAY_SECONDS
    order = seconds.argsort(kind="stable")
    return visits[order], seconds[order]


def _log_of_version_0_1(folder: Path) -> list[Path]:
    """That version kept no record of its files, but its demo always began with the same row."""
    with suppress(OSError, EOFError), xopen(folder / FILE_NAME, "rb", threads=0) as file:
        if file.read(len(_START_IN_VERSION_0_1)) == _START_IN_VERSION_0_1:
            return [folder / FILE_NAME]
    return []
