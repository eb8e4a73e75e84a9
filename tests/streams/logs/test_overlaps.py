from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voxfit_models.errors import VoxfitError
from voxfit_streams.cleaning.options import NO_CLEANING
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.crews.crew import Crew
from voxfit_streams.logs.event_sample import Sampler
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.reader import LogReader


def made_up(events, seconds, seed=0):
    random = np.random.default_rng(seed)
    times = 1710288001 + np.sort(random.integers(seconds, size=events))
    return pl.DataFrame({"cookie": random.permutation(events), "ts": times, "q": "x"})


def count(*logs, **options):
    return sum(len(batch.events) for batch in CleanReader(list(logs), LogOptions(**options), NO_CLEANING).batches())


QUIET, BUSY = made_up(60, 60), made_up(86_400, 86_400)
OVERLAPPING = {
    "a sorted copy": (QUIET, QUIET.sort("cookie")),
    "a shared end": (QUIET[:40], QUIET[25:]),
    "a few events inside": (QUIET, QUIET[20:32]),
    "a quarter of an hour inside a day": (BUSY, BUSY[50_000:50_900]),
    "a quarter of an hour at the ends": (BUSY[:50_900], BUSY[50_000:]),
    "a dozen events at the ends": (BUSY[:50_012], BUSY[50_000:]),
    "a dozen events inside a day": (BUSY, BUSY[50_000:50_012]),
    "some of the visitors": (BUSY, BUSY[50::40]),
}


@pytest.mark.parametrize("logs", OVERLAPPING.values(), ids=OVERLAPPING)
@pytest.mark.parametrize("step", [1, -1])
def test_logs_that_overlap_are_refused_in_either_order(logs, step):
    with pytest.raises(VoxfitError, match="repeats events of"):
        count(*logs[::step])
    assert count(*logs[::step], distinct=True) == pl.concat(logs).n_unique()


def test_logs_that_interleave_or_share_a_few_retries_are_read():
    assert count(QUIET[::2], QUIET[1::2]) == 60
    assert count(QUIET[:33], QUIET[30:]) == 63
    assert count(BUSY[::2], pl.concat([BUSY[1::2], BUSY[::100]])) == 86_400 + 864


def is_refused(*logs):
    try:
        LogReader(list(logs), LogOptions(), Crew(1)).consume(0, lambda batches: list(batches)[:0])
    except VoxfitError as error:
        assert "repeats events of" in str(error)
        return True
    return False


def longest_repeat(one, other):
    """In rows that follow each other in the first log."""
    others, run, longest = set(other["cookie"]), 0, 0
    for cookie in one["cookie"]:
        run = run + 1 if cookie in others else 0
        longest = max(longest, run)
    return longest


@settings(max_examples=60)
@given(
    seed=st.integers(0, 1000),
    seconds=st.sampled_from([100, 3000, 500_000]),
    shared=st.integers(0, 5) | st.integers(20, 100) | st.integers(100, 9000),
    spoiled=st.sampled_from(["not", "backwards", "shuffled", "stray clocks"]),
    servers=st.booleans(),
)
def test_logs_are_refused_just_if_a_plain_search_finds_a_shared_stretch(seed, seconds, shared, spoiled, servers):
    events = made_up(30_000, seconds, seed).with_columns(ts=pl.col("ts") * 1000 + 1 + pl.int_range(30_000) // 31)
    if spoiled == "stray clocks":
        events = events.with_columns(
            ts=pl.col("ts") + 10**9 * pl.col("cookie").mod(20).replace_strict([0, 1], [1, -1], default=0)
        )
    if servers:  # with deliveries that were tried again on the other
        logs = [events[::2], pl.concat([events[1::2], events[::2].sample(shared // 10, seed=seed)]).sort("ts")]
    else:
        logs = [events[: 10_000 + shared], events[10_000:]]
    expected = longest_repeat(*logs) >= 10
    if spoiled in ("backwards", "shuffled"):
        logs = [log.reverse() if spoiled == "backwards" else log.sort("cookie") for log in logs]
    assert is_refused(*logs) == expected


def test_a_short_file_inside_a_long_one_is_refused_among_others(tmp_path):
    for name, rows in enumerate([BUSY[:40_000], BUSY[40_000:80_000], BUSY[80_000:80_020]]):
        rows.write_csv(tmp_path / f"{name}.csv")
    assert not is_refused(tmp_path)
    BUSY[60_000:60_012].write_csv(tmp_path / "3.csv")
    assert is_refused(tmp_path)


@pytest.mark.parametrize("log", [BUSY, BUSY.sort("cookie")])
def test_the_samples_of_sections_add_up_to_that_of_the_whole_in_any_order(log):
    [whole], sampler = LogReader(log[:60_000], LogOptions()).batches(), Sampler()
    sections = [
        replace(whole.take(slice(7000 * n, 7000 * n + 7000)), place=n)
        for n in np.random.default_rng(0).permutation(9).tolist()
    ]
    total = reduce(add, map(sampler.sample, sections))
    assert sorted(total.keys) == sorted(sampler.sample(whole).keys)
    assert len(total.keys) < 1500
