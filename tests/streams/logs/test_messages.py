import json

from voxfit_streams.logs.messages import MessageParser, with_fields_of
from voxfit_streams.logs.options import LogOptions
from voxfit_streams.logs.records import EMPTY


def event(**fields):
    return json.dumps({"cookie": "a", "timestamp": "2011-10-04T23:30:00Z", "query": "café"} | fields).encode()


def test_garbage_is_counted_and_the_rest_is_read():
    garbage = [
        None,
        b"\xff",
        b"[1]",
        event()[:-1],
        event(query=None),
        event(timestamp="soon"),
        event(query="x" * 2**20),
    ]
    batch = MessageParser(LogOptions()).parse([*garbage, event()])
    assert (batch.rows.tolist(), batch.events.queries.strings()) == ([7], ["café"])
    assert batch.count(EMPTY) == 2
    assert batch.rejected == {"malformed": 2, "undecodable": 1, "oversized": 1, "bad_time": 1}


def test_wall_clock_times_are_placed_in_the_zone_even_when_the_clocks_change():
    times = ["2011-03-27T02:30", "2011-10-30T02:30", "2011-10-04T23:30Z"]
    batch = MessageParser(LogOptions(timezone="Europe/Berlin")).parse([event(timestamp=time) for time in times])
    assert batch.micros.astype("M8[us]").astype("M8[m]").astype(str).tolist() == [
        *("2011-03-27T01:30", "2011-10-30T00:30", "2011-10-04T23:30")
    ]
    assert batch.events.days.astype("M8[D]").astype(str).tolist() == ["2011-03-27", "2011-10-30", "2011-10-05"]


def test_usual_fields_are_named_from_a_sample():
    options = with_fields_of([b"junk", b'{"Session_ID": 1, "ts": 1317731400, "search": {"q": "x"}}'], LogOptions())
    assert (options.cookie_field, options.time_field, options.query_field) == ("Session_ID", "ts", "search.q")
