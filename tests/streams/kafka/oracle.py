"""A plain count of what the simulated workers must publish."""

from collections import Counter, defaultdict
from dataclasses import astuple
from datetime import UTC, datetime, timedelta

from tests.streams.kafka.simulation import FIRST_DAY, RULES
from voxfit_streams.kafka.protocol.marker import marker


def seconds(message):
    return datetime.fromisoformat(message["timestamp"]).timestamp()


def closing(events, zone=UTC):
    """The events, and a marker for each of two partitions."""
    return events + [marker(datetime.fromtimestamp(seconds(events[-1]), zone).date())] * 2


def on(events, days, zone=UTC):
    wanted = {FIRST_DAY + timedelta(number) for number in days}
    return [e for e in events if datetime.fromtimestamp(seconds(e), zone).date() in wanted]


def passing(events, days, threshold, zone=UTC, units=str.split):
    """Words with their counts, in the published order."""
    counts, cookies, paired = Counter(), defaultdict(set), set()
    for day in days:
        on_one_day = defaultdict(set)
        for e in on(events, [day], zone):
            for word in units(e["query"]):
                counts[word] += 1
                cookies[word] |= {e["cookie"]} - {None}
                on_one_day[word] |= {e["cookie"]} - {None}
        paired |= {word for word, some in on_one_day.items() if len(some) > 1}
    passed = [word for word in paired if counts[word] >= threshold and len(cookies[word]) >= RULES.min_cookies]
    return {word: counts[word] for word in sorted(passed, key=lambda word: (-counts[word], word))}


def row(events, day, known, zone=UTC):
    misses = defaultdict(list)
    for e in on(events, [day], zone):
        misses[e["cookie"]] += [word not in known for word in e["query"].split()]
    cookies = [missed for cookie, missed in misses.items() if cookie is not None]
    within = sum(5 * sum(missed) <= len(missed) for missed in cookies)
    return len(known), sum(map(len, misses.values())), sum(map(sum, misses.values())), len(cookies), within


def figures(scored):
    return scored.vocabulary_size, *astuple(scored.score)[:4]


def assert_day(simulation, events, day, window=3, trained=None, thresholds=RULES.thresholds, zone=UTC):
    result, training = simulation.results()[day], range(day - (trained or window), day)
    thresholds = thresholds if on(events, [day], zone) and on(events, training, zone) else ()
    expected = [(least, row(events, day, passing(events, training, least, zone), zone)) for least in thresholds]
    assert [(scored.threshold, figures(scored)) for scored in result.scores] == expected
    assert simulation.text(result).words == list(passing(events, range(day - window + 1, day + 1), 15, zone))


def assert_exact(simulation, events, days, **options):
    assert sorted(simulation.results()) == list(days)
    for day, result in simulation.results().items():
        assert_day(simulation, events, day, **options)
        assert not [reason for reason in result.vocabulary.reasons + result.reasons if "lost" in reason]
