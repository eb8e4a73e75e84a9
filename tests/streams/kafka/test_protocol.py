"""Counting and closing days, without a broker."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.streams.kafka.oracle import assert_exact, closing, seconds
from tests.streams.kafka.simulation import FIRST_DAY, OPTIONS, Simulation, event, traffic
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.days import day_number
from voxfit_streams.kafka.protocol import journal
from voxfit_streams.kafka.protocol.clock import Closer
from voxfit_streams.kafka.protocol.entries import NEVER, Advance, Begin, Counted, Span
from voxfit_streams.kafka.protocol.ledger import Ledger

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.mark.parametrize("seed", range(6))
def test_exact_while_workers_die_lose_their_disks_and_overlap(tmp_path, seed):
    events, simulation = traffic(range(6), 200, seed), Simulation(tmp_path, seed)
    simulation.send(closing(events))
    simulation.run(workers=3, faults=15)
    assert_exact(simulation, events, range(6))
    assert (simulation.ledger.traffic.events, simulation.ledger.traffic.late, simulation.ledger.traffic.rejected) == (
        1200,
        0,
        {},
    )


def test_days_without_events(tmp_path):
    events, simulation = traffic([0, 1, 3, 20, 21], 100), Simulation(tmp_path)
    simulation.send(closing(events))
    assert_exact(simulation.run(), events, [0, 1, 2, 3, 4, 5, 20, 21])


def test_a_window_of_one_day_in_another_time_zone(tmp_path):
    zone, events = ZoneInfo("Asia/Kolkata"), traffic(range(3), 200)
    simulation = Simulation(tmp_path, window=1, timezone=zone.key)
    simulation.send(closing(events, zone))
    assert_exact(simulation.run(), events, range(4), window=1, zone=zone)


def test_a_partition_that_is_days_behind_holds_its_days_open(tmp_path):
    events, simulation = traffic(range(5), 200), Simulation(tmp_path)
    simulation.send(events[::2], partition=0)
    simulation.send(events[1:100:2], partition=1)
    assert not simulation.run(seconds=40).results()
    simulation.send(events[101::2], partition=1)
    assert_exact(simulation.run(), events, range(4))


def test_an_idle_partition_holds_nothing_open_and_a_quiet_topic_closes_its_day(tmp_path):
    events, simulation = traffic(range(2), 200), Simulation(tmp_path)
    simulation.send(events, partition=0)
    assert sorted(simulation.run().results()) == [0]
    simulation.time += 3000
    assert sorted(simulation.run().results()) == [0]
    simulation.time += 1000
    assert_exact(simulation.run(), events, range(2))


def test_late_events_are_counted_and_change_nothing(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path)
    simulation.send(events[:250])
    simulation.run().send([event(0), event(1)] * 20)
    simulation.send(closing(events[250:]))
    assert_exact(simulation.run(), events, range(4))
    assert simulation.ledger.traffic.late == 40


@pytest.mark.parametrize("place", [0, 50, 150])
@pytest.mark.parametrize("days_away", [-15_000, -400, 365, 30_000])
def test_garbage_and_wild_times_are_counted_and_close_no_day(tmp_path, place, days_away):
    events, simulation = traffic(range(2), 100), Simulation(tmp_path, partitions=1)
    garbage = [event(days_away)] * 3 + [b"\xff", b"[1", b" " * 2**21, None, {"query": "a", "timestamp": "soon"}]
    simulation.send(events[:place] + garbage + events[place:150])
    assert sorted(simulation.run().results()) == [0]
    simulation.send(closing(events[150:]))
    assert_exact(simulation.run(), events, range(2))
    rejected = {"wild_time": 3, "undecodable": 1, "malformed": 1, "oversized": 1, "bad_time": 1}
    assert (simulation.ledger.traffic.rejected, simulation.ledger.traffic.empty) == (rejected, 1)


def test_a_live_day_is_not_closed_by_a_device_whose_clock_is_ahead(tmp_path):
    simulation = Simulation(tmp_path, partitions=1)
    simulation.time = seconds(event(0, hour=12))
    simulation.send(traffic([0], 100)[:50])
    simulation.run().send([event(2)] * 300)
    assert not simulation.run().results()


def test_start_skips_earlier_days(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path, start=day_number(FIRST_DAY) + 2)
    simulation.send(closing(events))
    assert_exact(simulation.run(), events[200:], [2, 3])
    assert simulation.results()[3].scores[0].train_start == FIRST_DAY + timedelta(2)
    assert (simulation.ledger.traffic.before_start, simulation.ledger.traffic.late) == (200, 0)


def test_a_changelog_that_has_lost_rows_stops_the_worker(tmp_path):
    events, simulation = traffic(range(2), 100), Simulation(tmp_path)
    simulation.send(events[:50])
    simulation.run().log.starts["app-changelog", 0] = 1
    simulation.folder = tmp_path / "new"
    simulation.folder.mkdir()
    simulation.send(closing(events[50:]))
    with pytest.raises(VoxfitError, match="has lost the block-counts of 2011-10-04"):
        simulation.run()


def test_a_silent_topic_that_wakes_waits_for_all_its_partitions():
    ledger, closer = Ledger.of(Begin("study", OPTIONS | {"start": None, "grace": 0})), Closer()
    for now in range(100):
        closer.closable(ledger, {0: 0, 1: 0}, now)
    ledger.apply(Counted("token", (0, 1), 100, [Advance(0, 0, 1, spans={3: Span(0, 1, 1)}, recent=[3.5 * 86_400])]))
    closable = {now: closer.closable(ledger, {0: 1, 1: 0}, now) for now in range(100, 161)}
    assert (closable[159], closable[160]) == (NEVER, 2)


def test_a_partition_that_is_busy_with_page_views_holds_nothing_open(tmp_path):
    events, simulation = traffic(range(3), 200), Simulation(tmp_path)
    simulation.send(events, partition=0)
    simulation.run(seconds=120, meanwhile=lambda: simulation.send([event(2, query=None)] * 3, partition=1))
    assert_exact(simulation, events, range(2))


def test_searches_far_behind_page_views_are_waited_for(tmp_path):
    events, simulation = traffic(range(3), 200), Simulation(tmp_path, idle=1)
    simulation.send(events[::2], partition=0)
    simulation.send([event(0, query=None)] * 20_000 + events[1::2], partition=1)
    assert_exact(simulation.run(), events, range(2))


@pytest.mark.parametrize("one_by_one", [False, True])
def test_quiet_live_traffic_after_old_history_is_believed(tmp_path, one_by_one):
    simulation, live = Simulation(tmp_path), traffic([124], 20)
    simulation.time = seconds(event(124, hour=23.5))
    simulation.send(traffic([0], 200))
    for message in live:
        if one_by_one:
            simulation.run(seconds=10)
        simulation.send([message])
    assert (simulation.run().ledger.traffic.rejected, simulation.ledger.traffic.events) == ({}, 220)


def test_a_long_gap_in_the_past_is_believed_across_blocks(tmp_path):
    simulation, later = Simulation(tmp_path, partitions=1), traffic([300], 400)
    simulation.send(traffic([0], 200))
    for start in range(0, 400, 50):
        simulation.run(seconds=20).send(later[start : start + 50])
    assert simulation.run().ledger.traffic.rejected == {"wild_time": 150}


def test_a_ledger_larger_than_a_record_is_trimmed_within_a_day_too(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "BYTES_BETWEEN_SNAPSHOTS", 1000)
    events, simulation = traffic(range(3), 400), Simulation(tmp_path, shards=20)
    simulation.log.max_value_bytes = 300
    simulation.send(events[:390])
    first = simulation.run().log.starts["app-ledger", 0]
    simulation.send(closing(events[390:]))
    assert_exact(simulation.run(), events, range(3))
    kept = simulation.log.records["app-ledger", 0][simulation.log.starts["app-ledger", 0] :]
    assert first > 0
    assert len(kept) > 3 and all(b"SnapshotPiece" in value for _, value in kept)


def test_small_blocks_cost_the_same_overhead_whatever_the_layout(tmp_path):
    simulation, events = Simulation(tmp_path, partitions=40, shards=20), iter(traffic([0], 700))
    simulation.log.max_value_bytes = 900_000
    simulation.run(seconds=600, meanwhile=lambda: simulation.send([next(events)], simulation.rng.randrange(40)))
    assert simulation.ledger.traffic.events > 550
    assert len(simulation.log.live("app-changelog")) < 3 * 700
