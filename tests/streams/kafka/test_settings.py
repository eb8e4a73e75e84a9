"""Lists, phrases, and settings that change on a running study."""

from datetime import timedelta

import pytest

from tests.streams.kafka.oracle import assert_day, assert_exact, closing, figures, on, passing, row
from tests.streams.kafka.simulation import FIRST_DAY, Simulation, event, traffic
from tests.streams.kafka.test_completeness import renamed
from voxfit_models.errors import VoxfitError

pytestmark = pytest.mark.usefixtures("small_blocks")


def changed_after(events, count, simulation, **options):
    simulation.send(events[:count])
    simulation.run().use(**options).run(seconds=5)
    simulation.send(closing(events)[count:])
    return simulation.run(workers=2, faults=4)


def phrases_of(query):
    words = ["<s>", *query.split(), "</s>"]
    runs = [" ".join(words[start : start + n]) for n in (2, 3) for start in range(len(words) - n + 1)]
    return ["<s>", "</s>", *runs]


def counts(text):
    return dict(zip(text.words, text.counts.tolist(), strict=True))


def test_thresholds_change_from_the_next_day_on(tmp_path):
    events = traffic(range(4), 200)
    simulation = changed_after(events, 300, Simulation(tmp_path, thresholds=[90]), thresholds=[20, 3])
    for day, thresholds in enumerate([[90], [90], [20], [20, 3]]):  # day 1 has kept no word under the floor
        assert_day(simulation, events, day, thresholds=thresholds)


@pytest.mark.parametrize(("window", "lengths"), [(1, [3, 3, 3, 3, 1, 1, 1, 1]), (5, [3, 3, 3, 3, 3, 4, 5, 5])])
def test_a_window_shrinks_at_once_and_grows_day_by_day(tmp_path, window, lengths):
    events = traffic(range(8), 100)
    simulation = changed_after(events, 350, Simulation(tmp_path), window=window)
    for day in range(1, 8):
        assert_day(simulation, events, day, window=lengths[day], trained=lengths[day - 1])
        assert simulation.results()[day].vocabulary.complete == (day > 1 and (day < 4 or lengths[day] == window))


def test_a_condition_changes_from_the_next_day_on(tmp_path):
    events = [e | {"status": ["200", "500", "n/a"][n % 3]} for n, e in enumerate(traffic(range(4), 300))]
    simulation = changed_after(events, 450, Simulation(tmp_path), where="CAST(status AS INT) = 200")
    assert_exact(simulation, events[:600] + events[600::3], range(4))
    assert (simulation.ledger.traffic.filtered, simulation.results()[3].vocabulary.complete) == (400, True)


def test_a_field_is_renamed_at_midnight(tmp_path):
    events = traffic(range(4), 200)
    simulation = changed_after(events[:400] + renamed(events[400:]), 300, Simulation(tmp_path), query_field="q")
    assert_exact(simulation, events, range(4))
    assert simulation.ledger.traffic.empty == 0


def test_events_of_later_days_that_were_counted_before_a_change_stay(tmp_path):
    events, early = traffic(range(3), 200), [event(2, query="early", cookie=str(n % 5)) for n in range(3)]
    messages = events[:250] + early + events[250:400] + renamed(events[400:])
    assert_exact(changed_after(messages, 300, Simulation(tmp_path), query_field="q"), events + early, range(3))


def test_fields_are_recognised_when_the_first_messages_come(tmp_path):
    events, simulation = traffic(range(2), 100), Simulation(tmp_path).run(seconds=5)
    simulation.send(closing([{"UserId": e["cookie"], "timestamp": e["timestamp"], "q": e["query"]} for e in events]))
    assert_exact(simulation.run(), events, range(2))
    assert simulation.use(cookie_field="userid").run().ledger.revisions.latest.log.cookie_field == "UserId"


def with_guests(events, guest):
    return [e | {"cookie": guest} if place % 2 else e for place, e in enumerate(events)]


@pytest.mark.parametrize("first_messages", [0, 4, 600])
def test_the_id_of_all_guests_is_no_cookie_however_few_messages_the_study_began_with(tmp_path, first_messages):
    events, simulation = traffic(range(3), 200), Simulation(tmp_path, idle=3600)
    messages = closing(with_guests(events, 0))
    simulation.send(messages[:first_messages])
    assert simulation.run(seconds=30).ledger.traffic.events >= min(first_messages, 4)
    simulation.send(messages[first_messages:])
    assert_exact(simulation.run(workers=2, faults=4), with_guests(events, None), range(3))


def test_a_first_user_keeps_the_id_0_and_later_guests_lose_it_from_the_next_day_on(tmp_path):
    early = [e | {"cookie": int(e["cookie"][1:])} for e in traffic(range(2), 200)]
    late, simulation = traffic(range(2, 4), 400), Simulation(tmp_path)
    simulation.send(early)
    assert not simulation.run().ledger.revisions.latest.has_guests
    simulation.send(closing(with_guests(late, 0)))
    assert_exact(simulation.run(), early + with_guests(late, None), range(4))


def test_a_study_that_has_found_no_event_reads_its_topic_anew(tmp_path):
    events = traffic(range(2), 100)
    simulation = Simulation(tmp_path, cookie_field="cookie", time_field="timestamp", query_field="wrong")
    simulation.send(closing(events))
    assert simulation.run().ledger.traffic.empty == 200
    assert_exact(simulation.use(query_field="query").run(), events, range(2))
    assert simulation.ledger.traffic.empty == 0


def test_naming_every_field_does_not_excuse_times_that_would_be_misread(tmp_path):
    simulation = Simulation(tmp_path, cookie_field="cookie", time_field="timestamp", query_field="query")
    simulation.send([event(0) | {"timestamp": f"20240313{hour:02}"} for hour in range(24)])
    with pytest.raises(VoxfitError, match="--time-format"):
        simulation.run()


def test_what_gives_the_stored_counts_their_meaning_cannot_change(tmp_path):
    simulation = Simulation(tmp_path)
    simulation.send(traffic([0], 100))
    with pytest.raises(VoxfitError, match="--min-cookies was 3, not 2; --timezone was UTC, not Asia/Tokyo"):
        simulation.run().use(min_cookies=2, timezone="Asia/Tokyo", window=5).run()


def test_a_word_list_is_checked_every_day_with_its_own_words_read_whole(tmp_path):
    events = [*traffic(range(2), 100), event(1, 23.9, "wi-fi ---")]
    simulation = Simulation(tmp_path, check={"wb", "wi-fi", "unused"})
    simulation.send(closing(events))
    events[-1] = event(1, 23.9, "wi-fi")
    for day, result in simulation.run().results().items():
        checked = result.scores[-1]
        assert (figures(checked), checked.dropped_tokens) == (row(events, day, {"wb", "wi-fi", "unused"}), day)
    assert (day, result.scores[0].score.words) == (1, checked.score.words + 1)


def test_base_rewrites_and_blocked_words_reach_workers_that_were_not_given_them(tmp_path):
    typed, base = traffic(range(3), 200), {"wb", "wbf", "unused", "wc"}
    simulation = Simulation(tmp_path, base=base, block={"wc"}, rewrite={"wd": ["said", "so"]}).run(seconds=5)
    simulation.use().send(closing(typed))
    result = simulation.run(workers=2).results()[2]
    events = [e | {"query": " ".join("said so" if w == "wd" else w for w in e["query"].split())} for e in typed]
    for scored in result.scores:
        known = (base | passing(events, [0, 1], scored.threshold).keys()) - {"wc"}
        assert (figures(scored), scored.new_words) == (row(events, 2, known), len(known) - 3)
    assert simulation.text(result).words == [word for word in passing(events, range(3), 15) if word != "wc"]
    assert simulation.text(result, "base").words == ["unused", "wb", "wbf"]


@pytest.mark.parametrize("seed", range(2))
def test_phrases_equal_a_plain_count_through_faults(tmp_path, seed):
    events, simulation = traffic(range(5), 300, seed), Simulation(tmp_path, seed, order=3)
    simulation.send(closing(events))
    assert_exact(simulation.run(workers=3, faults=10), events, range(5))
    for day, result in simulation.results().items():
        days, phrases = range(day - 2, day + 1), result.vocabulary.phrases
        assert counts(simulation.text(result, "phrases")) == passing(events, days, 15, units=phrases_of)
        assert (phrases.tokens, phrases.reasons) == (sum(len(e["query"].split()) for e in on(events, days)), [])


def test_phrases_start_on_the_next_day_and_a_block_holds_at_once(tmp_path):
    events = traffic(range(5), 300)
    simulation = changed_after(events, 450, Simulation(tmp_path, window=2), order=3)
    results = simulation.results()
    assert [result.vocabulary.phrases and len(result.vocabulary.phrases.reasons) for result in results.values()] == [
        None,
        None,
        1,
        0,
        0,
    ]
    assert "<s> wd" in simulation.text(results[4], "phrases").words
    simulation.send(later := traffic([5], 300))
    simulation.run().use(block={"wd"}).run(seconds=5).send(closing(later)[-2:])
    result = simulation.run().results()[5]
    expected = {p: n for p, n in passing(events + later, [4, 5], 15, units=phrases_of).items() if "wd" not in p.split()}
    assert counts(simulation.text(result, "phrases")) == expected
    assert "wd" not in simulation.text(result).words
    assert (result.vocabulary.train_start, result.vocabulary.complete) == (FIRST_DAY + timedelta(4), True)
