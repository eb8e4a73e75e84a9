from collections import Counter, defaultdict
from dataclasses import astuple
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.streams.kafka.simulation import FIRST_DAY, RULES, Simulation, event, traffic
from voxfit_models.errors import VoxfitError
from voxfit_models.vocabulary.hashing import Secret
from voxfit_models.vocabulary.partials import Vocabulary
from voxfit_streams.kafka.protocol import log, messages
from voxfit_streams.kafka.protocol.clock import Clock, Closer
from voxfit_streams.kafka.protocol.ledger import NEVER, Counted, Ledger, Span
from voxfit_streams.kafka.protocol.marker import marker
from voxfit_streams.logs.options import LogOptions


@pytest.fixture(autouse=True)
def small_blocks_and_records(monkeypatch):
    monkeypatch.setattr(messages, "BLOCK_MESSAGES", 120)
    monkeypatch.setattr(log, "MAX_VALUE_BYTES", 300)


def seconds(message):
    return datetime.fromisoformat(message["timestamp"]).timestamp()


def closing(events, zone=UTC):
    """The events, and a marker for each of two partitions."""
    return events + [marker(datetime.fromtimestamp(seconds(events[-1]), zone).date())] * 2


def expected(events, day, window=3, zone=UTC):
    """A plain count: the day's rows of scores, and the words of the window that ends on it."""

    def on(days):
        wanted = {FIRST_DAY + timedelta(number) for number in days}
        return [e for e in events if datetime.fromtimestamp(seconds(e), zone).date() in wanted]

    def vocabulary(last, threshold):
        counts, cookies, on_one_day = Counter(), defaultdict(set), defaultdict(set)
        for e in on(range(last - window + 1, last + 1)):
            for word in e["query"].split():
                counts[word] += 1
                cookies[word].add(e["cookie"])
                on_one_day[word, datetime.fromtimestamp(seconds(e), zone).date()].add(e["cookie"])
        paired = {word for (word, _), some in on_one_day.items() if len(some) > 1}
        passed = [word for word in paired if counts[word] >= threshold and len(cookies[word]) >= RULES.min_cookies]
        return sorted(passed, key=lambda word: (-counts[word], word))

    rows = []
    for threshold in RULES.thresholds if on([day]) and on(range(day - window, day)) else ():
        known, misses = vocabulary(day - 1, threshold), defaultdict(list)
        for e in on([day]):
            misses[e["cookie"]] += [word not in known for word in e["query"].split()]
        within = sum(5 * sum(missed) <= len(missed) for missed in misses.values())
        words, oov = sum(map(len, misses.values())), sum(map(sum, misses.values()))
        rows.append((threshold, len(known), words, oov, len(misses), within))
    return rows, vocabulary(day, 15)


def assert_exact(simulation, events, days, **options):
    results = simulation.results()
    assert sorted(results) == list(days)
    for day, result in results.items():
        rows = [(row.threshold, row.vocabulary_size, *astuple(row.score)[:4]) for row in result.scores]
        assert (rows, simulation.words(result)) == expected(events, day, **options)
        assert result.complete and result.vocabulary.complete and all(row.complete for row in result.scores)


@pytest.mark.parametrize("seed", range(6))
def test_exact_while_workers_die_lose_their_disks_and_overlap(tmp_path, seed):
    events, simulation = traffic(range(6), 200, seed), Simulation(tmp_path, seed)
    simulation.send(closing(events))
    simulation.run(workers=3, faults=15)
    assert_exact(simulation, events, range(6))
    assert (simulation.ledger.events, simulation.ledger.late, simulation.ledger.rejected) == (1200, 0, {})


def test_days_without_events(tmp_path):
    events, simulation = traffic([0, 1, 3, 20, 21], 100), Simulation(tmp_path)
    simulation.send(closing(events))
    assert_exact(simulation.run(), events, [0, 1, 2, 3, 4, 5, 20, 21])


def test_a_window_of_one_day_in_another_time_zone(tmp_path):
    zone, events = ZoneInfo("Asia/Kolkata"), traffic(range(3), 200)
    simulation = Simulation(tmp_path, zone=zone, window=1, log=LogOptions(timezone=zone.key))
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
    assert simulation.ledger.late == 40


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
    assert (simulation.ledger.rejected, simulation.ledger.empty) == (rejected, 1)


def test_a_live_day_is_not_closed_by_a_device_whose_clock_is_ahead(tmp_path):
    simulation = Simulation(tmp_path, partitions=1)
    simulation.time = seconds(event(0, hour=12))
    simulation.send(traffic([0], 100)[:50])
    simulation.run().send([event(2)] * 300)
    assert not simulation.run().results()


def test_start_skips_earlier_days(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path, start=FIRST_DAY + timedelta(2))
    simulation.send(closing(events))
    assert_exact(simulation.run(), events[200:], [2, 3])
    assert simulation.results()[3].scores[0].train_start == FIRST_DAY + timedelta(2)
    assert (simulation.ledger.before_start, simulation.ledger.late) == (200, 0)


def incomplete(simulation):
    results = simulation.results().items()
    return [day for day, result in results if not all(row.complete for row in result.scores)]


def test_events_removed_before_they_were_counted_spoil_every_window_that_holds_their_day(tmp_path):
    events, simulation = traffic(range(7), 100), Simulation(tmp_path, partitions=1)
    simulation.send(events[:140])
    simulation.run().send(events[140:160])
    simulation.log.starts["queries", 0] = len(simulation.log.records["queries", 0])
    simulation.run().send(closing(events[160:]))
    assert incomplete(simulation.run()) == [1, 2, 3, 4]


def test_events_removed_before_they_were_read_again_spoil_their_own_day(tmp_path):
    events, simulation = traffic(range(4), 100), Simulation(tmp_path, partitions=1)
    simulation.send(events[:150])
    simulation.run().log.starts["queries", 0] = 130
    simulation.send(closing(events[150:]))
    assert incomplete(simulation.run()) == [1]


def test_a_word_list_is_checked_every_day(tmp_path):
    events = traffic(range(2), 100)
    simulation = Simulation(tmp_path, check_list=Vocabulary.of_words(["wb", "wc", "unused"], Secret(b"test")))
    simulation.send(closing(events))
    for day, result in simulation.run().results().items():
        words = [word for e in events[100 * day :][:100] for word in e["query"].split()]
        row = result.scores[-1]
        assert (row.threshold, row.vocabulary_size, row.score.words) == (None, 3, len(words))
        assert row.score.oov_words == sum(word not in ("wb", "wc") for word in words)
    assert day == 1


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
    ledger, closer = Ledger("study", {"start": None}), Closer(Clock(UTC, grace=0, idle=60))
    for now in range(100):
        closer.closable(ledger, {0: 0, 1: 0}, now)
    ledger.apply(Counted(0, 0, 1, "token", 100, {3: Span("token", 0, 1, 1)}, recent=[3.5 * 86_400]))
    closable = {now: closer.closable(ledger, {0: 1, 1: 0}, now) for now in range(100, 161)}
    assert (closable[159], closable[160]) == (NEVER, 2)
