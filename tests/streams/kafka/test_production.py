"""Ordinary production conditions, on a real broker."""

import json
import os
import re
import signal
import subprocess
import time
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, KafkaConsumer
from kafka.admin import ConfigResource

from benchmarks.kafka_rig import Rig, write_log
from deploy.local_kafka import LocalKafka, free_port, jars
from tests.streams.kafka.oracle import passing
from tests.streams.kafka.simulation import FIRST_DAY, event, traffic
from tests.streams.kafka.test_completeness import renamed
from tests.streams.kafka.test_operations import refusal
from tests.streams.kafka.test_settings import phrases_of
from voxfit_streams.kafka.protocol.completeness import LATE_OR_REJECTED
from voxfit_streams.kafka.results import fetch_phrases
from voxfit_streams.kafka.runtime.admin import administer


def day(number):
    return FIRST_DAY + timedelta(number)


def encoded(events):
    return [json.dumps(message).encode() for message in events]


def upcoming(voxfit, rig, last, *options):
    return voxfit("results", *rig.group, "--wait-for", day(last), "--json", *options)


def test_a_bad_vocabulary_is_marked_and_does_not_replace_a_good_one(rig, voxfit):
    """Partition 1 has expired and stays idle, and partition 2 is busy with page views."""
    events, out, views = traffic(range(4), 400), rig.folder / "out", encoded([event(0, query=None)] * 5)
    rig.create_topic(3)
    rig.send(encoded([event(-40)]), partition=1)
    rig.remove_events(1, before=1)
    rig.send(encoded(events[:900]), partition=0)
    rig.start("worker", "--start", day(0), "--window", 2, "--idle", "2s", "--thresholds", 15, "--shards", 1)
    with administer(rig.connection) as admin:
        rig.wait(lambda: rig.send(views, partition=2) or admin.ends(rig.topics.results).get(0, 0) >= 2)
    [good] = upcoming(voxfit, rig, 1, "--out", out).json["upcoming"]
    assert (good["complete"], good["reasons"]) == (True, [])

    rig.send(encoded(events[900:1200] + events[1200:1204] + renamed(events[1204:])), partition=0)
    rig.close(day(3))
    refused = upcoming(voxfit, rig, 3, "--out", out)
    assert (refused.status, Path(good["vocabulary_file"]).exists()) == (1, True)
    assert refusal(refused) == (
        f"The newest vocabulary is incomplete, so the complete one in {out} stays. "
        "The share of messages that hold a query collapsed on 2011-10-07. "
        "The window is short of days: it holds 1 of 2. To replace it anyway, pass --allow-incomplete."
    )
    rig.send(encoded([event(2)] * 900), partition=0)
    rig.wait(lambda: "late" in upcoming(voxfit, rig, 3).out)
    [bad] = upcoming(voxfit, rig, 3, "--out", out, "--allow-incomplete").json["upcoming"]
    assert not bad["complete"] and bad["reasons"][-1] == LATE_OR_REJECTED
    assert re.search("Complete +no. .*late", voxfit("status", *rig.group).out)


def test_a_study_is_seeded_from_old_logs_and_goes_live_whatever_the_environment_says(rig, voxfit, monkeypatch):
    for name, value in {"APP_VERSION": "1.4.2", "WEB_PORT": "tcp://web:80", "BROKER_URL": "not a url"}.items():
        monkeypatch.setenv(name, value)
    old = (date.today() - FIRST_DAY).days - 124
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(encoded([event(old)] * 300)))
    rig.create_topic(2)
    rig.start("worker", "--log-format", "json", "--idle", "1s")
    rig.wait_until_joined("worker")
    assert voxfit("publish", log, "--brokers", rig.kafka.address, "--topic", rig.topic).status == 0
    rig.wait_for_status(lambda status: status.events == 300)
    rig.send(encoded([{**event(0), "timestamp": datetime.now(UTC).isoformat()}] * 3))
    assert rig.wait_for_status(lambda status: status.last_result and not status.lag).events == 303

    rig.wait(lambda: "voxfit_closing_days 0" in (text := rig.get("worker", "/metrics")) and "voxfit_complete 0" in text)
    metrics = dict(re.findall(r"^(voxfit_\w+)\S* (.*)", rig.get("worker", "/metrics"), re.MULTILINE))
    assert (
        0 < float(metrics["voxfit_oldest_open_day_age_seconds"]) < 90_000 and float(metrics["voxfit_state_bytes"]) > 0
    )
    rules = (Path(__file__).parents[3] / "deploy" / "alerts.yaml").read_text()
    assert set(re.findall(r"voxfit_\w+", rules)) <= {*metrics, "voxfit_rejected_events_total"}
    assert rig.end("worker") == 0
    lines = [json.loads(line) for line in rig.log("worker").splitlines()]
    assert all(datetime.fromisoformat(line["time"]).tzinfo and line["level"] == "info" for line in lines)


def test_options_change_on_a_mixed_topic_and_the_rest_is_remembered(rig, voxfit):
    events = [e | {"query": e["query"] + " wi-fi" * (n % 9 == 0)} for n, e in enumerate(traffic(range(4), 600))]
    events = [e | {"status": "n/a" if n % 2 else "200"} for n, e in enumerate(events)]
    views = encoded([{"cookie": "c", "timestamp": "2011-10-04T12:00:00Z", "page": "/"}] * 3000)
    (base := rig.folder / "base.txt").write_text("wi-fi\nunused\n")
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(encoded(events[:1200] + events[1200::2])))
    rig.create_topic(1)
    rig.send(views + encoded(events[:900]) + views)
    rig.start("worker", "--window", 2, "--base", base, "--order", 3, "--min-cookies", 3, "--shards", 2)
    rig.wait_for_status(lambda status: status.events == 900)
    assert rig.end("worker") == 0
    arguments = rig.worker_arguments("worker", "--where", "CAST(status AS INT) = 200")
    rig.launch("worker", [word for word in arguments if word not in ("--topic", rig.topic)])
    rig.wait_until_joined("worker")
    assert "The new --where will hold from 2011-10-06 on." in rig.log("worker")
    rig.send(encoded(events[900:]))
    rig.close(day(3))
    assert rig.compare_with_replay(log, day(0), day(3), 2, "--base", base, "--min-cookies", 3) == 21

    found, kept = fetch_phrases(rig.connection, rig.app_id), events[1200::2]
    expected = passing(kept, [2, 3], 15) | passing(kept, [2, 3], 15, units=phrases_of)
    assert {" ".join(phrase): count for phrase, count in found.counts.items()} == expected
    assert (found.reasons, found.tokens) == ((), sum(len(e["query"].split()) for e in kept))


def test_the_daily_bundle_has_the_words_and_phrases_that_the_log_gives(rig, voxfit):
    said = ["batman arkham city", "xbox 360 games", "purple dog", "city games", "zorblax toys"]
    events = [e | {"query": f"{said[n % 5]} {e['query']}"} for n, e in enumerate(traffic(range(3), 300))]
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(encoded(events)))
    rig.create_topic(2)
    rig.send(encoded(events))
    rig.close(day(2))
    rig.start("worker", "--order", 3, "--window", 2, "--base", "en-us")
    rig.wait_for_day(day(2))
    streamed = voxfit("build", *rig.group, "--out", rig.folder / "streamed", "--json").json
    logged = voxfit("build", log, "--train", f"{day(1)}..{day(2)}", "--out", rig.folder / "logged", "--json").json
    assert streamed["complete"] and streamed["new_words"] == logged["new_words"] > 0

    def entries(name):
        arpa, lexicon = ((rig.folder / name / file).read_text().splitlines() for file in ("lm.arpa", "lexicon.dict"))
        return {line.split("\t")[1] for line in arpa if "\t" in line and " " in line and "zorblax" in line}, set(
            lexicon
        )

    assert entries("streamed") == entries("logged")
    assert "<s> zorblax toys" in entries("streamed")[0]
    assert streamed["ngrams_from_log"] == logged["ngrams_from_log"]


def test_a_quota_slows_the_worker_and_no_more(rig):
    messages = write_log(log := rig.folder / "log.jsonl", 4000, 2)
    rig.create_topic(2)
    rig.send(messages)
    rig.close(day(1))
    rig.set_quota(100_000)
    try:
        rig.start("worker", "--shards", 1)
        rig.wait_for_status(lambda status: status.events and "quota" in rig.log("worker"))
    finally:
        rig.set_quota(None)
    assert rig.compare_with_replay(log, day(0), day(1), 7) == 7


def test_reading_one_of_our_topics_outlasts_a_quota(rig, monkeypatch):
    """`status`, `results` and a starting worker read this way. The quota ends only after four tries have failed."""
    records, warnings = [b"%04d" % number * 100 for number in range(1000)], []
    rig.create_topic(1)
    rig.send(records)

    def warning(*said):
        warnings.append(said[0] % said[1:])
        if len(warnings) == 4:
            rig.set_quota(None)

    monkeypatch.setattr("voxfit_streams.kafka.runtime.admin.READ_MS", 400)
    monkeypatch.setattr("voxfit_streams.kafka.runtime.admin.logger.warning", warning)
    rig.set_quota(10_000)
    try:
        with administer(rig.connection) as admin:
            assert [value for _, _, value in admin.read(rig.topic)] == records
    finally:
        rig.set_quota(None)
    assert warnings[:4] == [f"Kafka gives no records of topic {rig.topic} for now. A quota may hold them back."] * 4


def test_a_refusal_that_will_not_pass_stops_the_worker_and_is_named(rig):
    rig.create_topic(1)
    rig.start("worker")
    rig.wait_until_joined("worker")
    with KafkaAdminClient(bootstrap_servers=rig.kafka.address) as admin:
        admin.alter_configs([ConfigResource("TOPIC", rig.topics.changelog, {"max.message.bytes": "100"})])
    rig.send(encoded(traffic([0], 100)))
    assert rig.workers["worker"].wait(120) == 1
    assert rig.log("worker").splitlines()[-1].partition(" ")[2] == (
        f"error: Kafka refuses the use of topic {rig.topics.changelog} (MessageSizeTooLargeError). "
        "Raise the topic's max.message.bytes."
    )


@pytest.fixture
def managed(kafka, tmp_path):
    """A cluster that refuses most topic settings, takes small records only, and creates topics when asked for them."""
    source = Path(__file__).with_name("ManagedPolicy.java")
    subprocess.run(["javac", "-cp", jars() / "*", "-d", tmp_path / "kafka", source], check=True)
    properties = {"create.topic.policy.class.name": "ManagedPolicy", "auto.create.topics.enable": "true"}
    broker = LocalKafka(tmp_path / "kafka", properties=properties | {"message.max.bytes": 70_000})
    with broker, Rig(broker, tmp_path, "--shards", 1, "--window", 1) as rig:
        yield rig


def test_a_managed_cluster_that_moves_loses_records_and_has_a_topic_deleted(managed, voxfit):
    rig, broker, moved = managed, managed.kafka, f"127.0.0.1:{free_port()}"
    messages = write_log(log := rig.folder / "log.jsonl", 6000, 5)
    rig.group[1] += f",{moved}"
    rig.create_topic(1)
    rig.send(messages[:13_000])
    rig.start("worker")
    rig.wait_for_day(day(1))
    assert "keeps its own" in rig.log("worker")
    assert rig.compare_with_replay(log, day(0), day(1), 1) == 7

    segment = next((broker.folder / "data").glob(f"{rig.topic}-0/*.log"))
    size = segment.stat().st_size
    rig.send(messages[13_000:14_000])
    rig.wait_for_status(lambda status: status.events == 14_000)
    rig.workers["worker"].send_signal(signal.SIGSTOP)
    broker.kill()
    os.truncate(segment, size)
    for name in ("listeners", "advertised.listeners"):
        broker.properties[name] = broker.properties[name].replace(broker.address, moved)
    broker.address = moved
    broker.start()
    rig.send(messages[14_000:])  # these take the offsets of the lost records, and more
    rig.workers["worker"].send_signal(signal.SIGCONT)
    rig.close(day(4))
    rows = upcoming(voxfit, rig, 4).json["results"]
    assert sorted({row["test_day"] for row in rows if not row["complete"]}) == [str(day(2)), str(day(3))]
    rig.wait_for_status(lambda status: status.workers == 1)

    with KafkaAdminClient(bootstrap_servers=moved) as admin, administer(rig.connection) as ours:
        admin.delete_topics([rig.topics.results])
        time.sleep(1)
        with KafkaConsumer(rig.topics.results, bootstrap_servers=moved) as reader:
            reader.poll(1000)
        rig.send(encoded(traffic([5], 100)))
        rig.close(day(5))
        rig.wait(lambda: ours.config(rig.topics.results).get("cleanup.policy") == "compact")
    assert upcoming(voxfit, rig, 5).json["results"]
