from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from voxfit_models.errors import UsageError
from voxfit_streams.logs.local_times import localise
from voxfit_streams.logs.records import Times
from voxfit_streams.logs.zones import zone_named

MICROSECOND = timedelta(microseconds=1)


@pytest.mark.parametrize(
    "name", ["America/Vancouver", "Australia/Lord_Howe", "Pacific/Apia", "America/Sao_Paulo", "-3:30"]
)
@pytest.mark.parametrize("year", [2011, 2026])
def test_many_times_at_once_equal_zoneinfo_on_each(name, year):
    zone, epoch = zone_named(name), datetime(1970, 1, 1)
    moments = [
        datetime(year, 1, 1) + timedelta(minutes=30 * step, microseconds=-(step % 7 == 0)) for step in range(17_600)
    ]
    micros = np.array([(moment - epoch) // MICROSECOND for moment in moments])
    _, wall = localise(Times(micros, np.ones(len(micros), bool), None), zone)
    utc, _ = localise(Times(micros, np.zeros(len(micros), bool), None), zone)
    assert (wall - micros).tolist() == [
        m.replace(tzinfo=UTC).astimezone(zone).utcoffset() // MICROSECOND for m in moments
    ]
    assert (micros - utc).tolist() == [m.replace(tzinfo=zone).utcoffset() // MICROSECOND for m in moments]


def test_the_rules_are_recent():
    assert datetime(2026, 12, 4, tzinfo=zone_named("America/Vancouver")).utcoffset() == timedelta(hours=-7)


@pytest.mark.parametrize("name", ["localtime", "../zones", "Europe", "", "+25:00"])
def test_what_is_no_zone(name):
    with pytest.raises(UsageError, match="--timezone"):
        zone_named(name)
