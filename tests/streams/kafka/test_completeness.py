"""When a result is complete, and the reasons when it is not."""

import re
from datetime import timedelta

import pytest

from tests.streams.kafka.oracle import assert_day, closing
from tests.streams.kafka.simulation import FIRST_DAY, Simulation, event, traffic
from voxfit_models.vocabulary.days import day_number

pytestmark = pytest.mark.usefixtures("small_blocks")


def doubted(simulation, reason="."):
    """The days whose rows have such a reason, and those whose vocabulary has."""
    rows, vocabularies = [], []
    for day, result in simulation.results().items():
        assert all(part.complete != bool(part.reasons) for part in (result, result.vocabulary, *result.scores))
        rows += [day] * any(re.search(reason, " ".join(row.reasons)) for row in result.scores)
        vocabularies += [day] * bool(re.search(reason, " ".join(result.vocabulary.reasons)))
    return rows, vocabularies


def renamed(events):
    return [{"q" if name == "query" else name: value for name, value in e.items()} for e in events]


def test_only_the_first_days_of_a_sound_stream_are_short(tmp_path):
    simulation = Simulation(tmp_path)
    simulation.send(closing(traffic(range(5), 200)))
    assert doubted(simulation.run()) == doubted(simulation, "short of days") == ([1, 2], [0, 1])


def test_a_day_without_events_is_missing_from_its_windows(tmp_path):
    simulation = Simulation(tmp_path)
    simulation.send(closing(traffic([0, 1, 2, 4, 5, 6, 7], 100)))
    assert doubted(simulation.run(), "holds 2 of 3")[1] == [1, 3, 4, 5]
    assert simulation.results()[4].scores[0].missing_days == [FIRST_DAY + timedelta(3)]


@pytest.mark.parametrize("days_before", [2, 20])
def test_a_stale_event_does_not_lengthen_the_window(tmp_path, days_before):
    events, simulation = traffic(range(3), 200), Simulation(tmp_path, window=7)
    simulation.send([event(-days_before), *closing(events)])
    last = simulation.run().results()[2]
    assert (last.vocabulary.train_start, last.scores[0].train_start) == (FIRST_DAY, FIRST_DAY)
    assert last.vocabulary.reasons == ["The window is short of days: it holds 3 of 7."]
    assert_day(simulation, events, 2)


def test_most_clients_rename_the_query_field_for_longer_than_a_window(tmp_path):
    events, simulation = traffic(range(7), 400), Simulation(tmp_path, window=2, query_field="query")
    simulation.send(closing(events[:800] + [e if n % 50 == 0 else renamed([e])[0] for n, e in enumerate(events[800:])]))
    assert doubted(simulation.run(), "collapsed") == ([2, 3, 4, 5, 6], [2, 3, 4, 5, 6])


def test_page_views_that_join_the_topic_are_no_collapse(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path, window=1)
    simulation.send(closing(events[:200] + [m for e in events[200:] for m in [e, *[{**e, "query": None}] * 9]]))
    assert doubted(simulation.run()) == ([], [])


@pytest.mark.parametrize(("one_in", "expected"), [(4, []), (40, [2])])
def test_a_quiet_day_among_steady_page_views_is_no_collapse_but_an_empty_one_is(tmp_path, one_in, expected):
    simulation, messages = Simulation(tmp_path, window=1), []
    for n, e in enumerate(traffic(range(3), 200)):
        messages += [e] * (n < 400 or n % one_in == 0) + [{**e, "query": None}] * 9
    simulation.send(closing(messages))
    assert doubted(simulation.run(), "collapsed")[1] == expected


@pytest.mark.parametrize(("late", "expected"), [(1, ([], [])), (900, ([1, 2, 3], [1, 2]))])
def test_late_events_spoil_results_that_are_already_out(tmp_path, late, expected):
    events, simulation = traffic(range(5), 200), Simulation(tmp_path, window=2)
    simulation.send(closing(events[:400]))
    assert doubted(simulation.run(), "late") == ([], [])
    simulation.send([event(1)] * late)
    assert doubted(simulation.run(), "late") == tuple(days[:1] for days in expected)
    simulation.send(closing(events[400:]))
    assert doubted(simulation.run(), "late") == expected


@pytest.mark.parametrize(("rejected", "expected"), [(1, ([], [])), (30, ([1, 2], [1]))])
def test_rejected_messages_count_against_the_day_of_their_neighbours(tmp_path, rejected, expected):
    events, simulation = traffic(range(4), 200), Simulation(tmp_path, window=1)
    simulation.send(closing(events[:300] + [{"query": "a", "timestamp": "soon"}] * rejected + events[300:]))
    assert doubted(simulation.run()) == expected


def test_events_removed_before_they_were_counted_spoil_every_window_that_holds_their_day(tmp_path):
    events, simulation = traffic(range(7), 100), Simulation(tmp_path, partitions=1)
    simulation.send(events[:140])
    simulation.run().send(events[140:160])
    simulation.log.starts["queries", 0] = len(simulation.log.records["queries", 0])
    simulation.run().send(closing(events[160:]))
    assert doubted(simulation.run(), "before they were counted") == ([1, 2, 3, 4], [1, 2, 3])


def test_events_removed_before_they_were_read_again_spoil_their_own_day(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path, partitions=1)
    simulation.send(events[:150])
    simulation.run().log.starts["queries", 0] = 130
    simulation.send(closing(events[150:]))
    assert doubted(simulation.run(), "lost")[0] == [1]


@pytest.mark.parametrize("others_expired_too", [False, True])
def test_a_partition_that_expired_before_the_start_spoils_nothing(tmp_path, others_expired_too):
    simulation = Simulation(tmp_path, window=1, start=day_number(FIRST_DAY) + 2)
    simulation.send([event(-30)] * 20)
    for partition in [0, 1][not others_expired_too :]:
        simulation.log.starts["queries", partition] = len(simulation.log.records["queries", partition])
    simulation.send(traffic(range(6), 100), partition=0)
    assert (sorted(simulation.run().results()), doubted(simulation)) == ([2, 3, 4], ([], []))
