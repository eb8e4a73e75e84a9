"""Two workers suffer seeded faults while a log streams in. Every row, word and phrase must then equal replay's.

Example: python -m benchmarks.kafka_soak --faults 200 --seed 0
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path

import polars as pl

import voxfit
from benchmarks.kafka_cluster import LocalCluster
from benchmarks.kafka_faults import FAULTS, Faults
from benchmarks.kafka_rig import Rig, day_of
from deploy.local_kafka import LocalKafka
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.normalise import Normaliser
from voxfit_models.vocabulary.rules import PRIVACY_FLOOR, Rules
from voxfit_streams.kafka.results import fetch_findings, fetch_results
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.published_texts import PublishedTexts
from voxfit_streams.logs.synthetic import make_days

ORDER, SHOPS = 3, 5


def soak(kafka: LocalKafka | LocalCluster, folder: Path, faults: Sequence[str], events_a_day: int, seed: int) -> int:
    """A little over a day of events goes in before each fault, so each strikes both counting and a closing day."""
    days = [
        day.with_columns(shop=pl.int_range(len(day)) % SHOPS, q=pl.col("query") + " again")
        for day in make_days(events_a_day, len(faults) + 1, seed=seed)
    ]
    messages = pl.concat(days).write_ndjson().encode().splitlines()
    size, first, last = -(-len(messages) // len(faults)), day_of(messages[0]), day_of(messages[-1])
    with Rig(kafka, folder, "--shards", 4, "--order", ORDER) as rig:
        rig.create_topic(3)
        striker = Faults(rig, random.Random(seed))
        striker.start("one")
        striker.start("two")
        for place, fault in enumerate(faults):
            print(f"{time.strftime('%X')} Fault {place + 1} of {len(faults)}: {fault}", flush=True)
            striker.inflict(fault, partial(rig.send, messages[place * size : (place + 1) * size]))
        striker.lift_quota()
        rig.close(last)
        status = rig.wait_for_day(last)
        assert (status.events + status.filtered, status.late, status.rejected) == (len(messages), 0, 0), status
        assert [rig.end(name) for name in ("one", "two")] == [0, 0]
        return compare(rig, {first + timedelta(place): day for place, day in enumerate(days)})


def compare(rig: Rig, days: dict[date, pl.DataFrame]) -> int:
    """Each day is held to the options that were in force on it. Returns the number of rows."""
    settings = {day: rig.ledger.revisions.on(day_number(day)) for day in days}
    read = {
        day: (events.filter(pl.sql_expr(log.where)) if (log := settings[day].log).where else events).select(
            "cookie", "timestamp", query=settings[day].log.query_field
        )
        for day, events in days.items()
    }
    streamed, window = fetch_findings(rig.connection, rig.app_id), []
    with administer(rig.connection) as admin:
        texts = PublishedTexts(admin, rig.topics.vocabularies)
        for result in fetch_results(rig.connection, rig.app_id):
            day, rules = result.day, settings[result.day].rules
            if window:
                table = pl.concat(read[one] for one in [*window, day])
                options = {"thresholds": rules.thresholds, "target": rules.target}
                replayed = voxfit.replay(table, train=f"{window[0]}..{window[-1]}", test=day, **options)
                rows = [row for row in streamed.results if row.test_day == day]
                assert list(map(_figures, rows)) == list(map(_figures, replayed.results)), day
                assert all("short of days" in reason for row in rows for reason in row.reasons), day
                ours, theirs = (
                    found.vocabularies[rows[0].window].at(rules.thresholds[-1]) for found in (streamed, replayed)
                )
                assert (ours.words, ours.counts.tolist()) == (theirs.words, theirs.counts.tolist()), day
            # Days that yesterday's shorter window would have dropped today are gone.
            window = [*window, day][-min(settings[day].window, settings[window[-1] if window else day].window) :]
            phrases = texts.read(result.vocabulary, "phrases", result.vocabulary.phrases.text)
            assert dict(zip(phrases.words, phrases.counts.tolist(), strict=True)) == _phrases(
                [read[one] for one in window]
            )
    assert day == max(days)
    return len(streamed.results)


def _figures(row: object) -> tuple:
    return row.window, row.threshold, row.vocabulary_size, row.score, row.new_words, row.dropped_tokens


@cache
def _words(token: str) -> list[str]:
    return list(filter(None, Normaliser(Rules()).words_of(token)))


def _phrases(days: list[pl.DataFrame]) -> dict[str, int]:
    """A plain count of those that pass the privacy floor."""
    counts, typists = Counter(), defaultdict(set)
    for day, events in enumerate(days):
        for cookie, query in events.select("cookie", "query").rows():
            if words := [word for token in query.split() for word in _words(token)]:
                marked = ["<s>", *words, "</s>"]
                runs = [marked[at : at + n] for n in range(2, ORDER + 1) for at in range(len(marked) - n + 1)]
                for phrase in ["<s>", "</s>", *map(" ".join, runs)]:
                    counts[phrase] += 1
                    typists[phrase].add((day, cookie))

    def passes(typed: set[tuple[int, str]]) -> bool:
        return len({cookie for _, cookie in typed}) >= Rules.min_cookies and len({day for day, _ in typed}) < len(typed)

    return {phrase: count for phrase, count in counts.items() if count >= PRIVACY_FLOOR and passes(typists[phrase])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--events-a-day", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the logs and the brokers' data")
    options = parser.parse_args()
    faults = [FAULTS[place % len(FAULTS)] for place in range(options.faults)]
    random.Random(options.seed).shuffle(faults)
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as name, LocalCluster((folder := options.keep or Path(name)) / "kafka") as kafka:
        rows = soak(kafka, folder, faults, options.events_a_day, options.seed)
    print(f"After {dict(Counter(faults))}, in {time.monotonic() - start:.0f} s,")
    print(f"all {rows} result rows, their vocabularies and each day's phrases equal replay's.")


if __name__ == "__main__":
    main()
