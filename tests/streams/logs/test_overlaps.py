from functools import reduce
from operator import add

import numpy as np
import polars as pl
import pytest

from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.hashing import Secret
from voxfit_streams.cleaning.options import NO_CLEANING
from voxfit_streams.cleaning.reader import CleanReader
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.overlaps import KEPT_AN_HOUR, EventSample
from voxfit_streams.logs.reader import LogReader


def made_up(events, seconds):
    random = np.random.default_rng(0)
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


def test_the_samples_of_pieces_add_up_in_any_order_and_stay_small():
    secret = Secret()
    pieces = [
        EventSample.of(batch, secret)
        for piece in BUSY.iter_slices(10_000)
        for batch in LogReader(piece, LogOptions()).batches()
    ]
    forwards, backwards = reduce(add, pieces), reduce(add, pieces[::-1])
    assert forwards.overlaps(backwards) and forwards.events == backwards.events == len(BUSY)
    assert 0.8 < len(forwards.keys) / (24 * KEPT_AN_HOUR) < 1.1
