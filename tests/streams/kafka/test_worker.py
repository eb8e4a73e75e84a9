"""Worker processes on a real broker."""

import asyncio
import json
import signal
from collections import Counter
from datetime import date, timedelta
from itertools import product
from urllib.error import HTTPError

import pytest
import rocksdict
from aiokafka import AIOKafkaProducer
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from benchmarks.kafka_faults import FAULTS
from benchmarks.kafka_rig import day_of, write_log
from benchmarks.kafka_soak import soak
from tests.streams.kafka.simulation import FIRST_DAY, event
from voxfit_streams.kafka.protocol.completeness import LOST, LOST_BEFORE_REREAD
from voxfit_streams.kafka.protocol.log import Place, as_bytes, read
from voxfit_streams.kafka.results import fetch_findings
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.broker import connect
from voxfit_streams.kafka.runtime.secret import load_secret


def day(number):
    return FIRST_DAY + timedelta(number)


def encoded(*arguments, **options):
    return json.dumps(event(*arguments, **options)).encode()


def records_of(rig, topic):
    """Every (partition, key, value) that the broker has, decompressed."""

    async def read_all():
        records = []
        async with connect(rig.connection) as broker:
            for partition in await broker.ends(topic):
                async for chunk in read(broker, topic, Place(partition, 0)):
                    pairs = zip(as_bytes(chunk.keys), as_bytes(chunk.values), strict=True)
                    records += [(partition, *pair) for pair in pairs]
        return records

    return asyncio.run(read_all())


def stored_rows(rig):
    [folder] = (rig.folder / "worker" / rig.app_id).iterdir()
    with rocksdict.Rdict(str(folder), rocksdict.Options(raw_mode=True)) as database:
        return list(database.items())


def test_results_equal_replay_after_every_kind_of_fault(kafka, tmp_path):
    assert soak(kafka, tmp_path, FAULTS, events_a_day=2000, seed=0) >= len(FAULTS)


def test_results_equal_replay_however_the_events_were_produced(rig):
    log, ghosts = rig.folder / "log.jsonl", [encoded(1, query="ghost", cookie=str(n)) for n in range(60)]
    messages = write_log(log, 3000, 4)
    parts = iter([messages[start : start + 1500] for start in range(0, 12_000, 1500)])
    rig.create_topic(3)
    rig.send(ghosts, partition=0)
    rig.remove_events(0, before=len(ghosts))
    rig.partitions = 2  # the third stays idle
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        rig.send(next(parts), compression_type=codec)
    rig.send(next(parts), max_batch_size=1)

    async def send_keyed_and_in_transactions():
        async with AIOKafkaProducer(bootstrap_servers=rig.kafka.address, transactional_id=rig.app_id) as producer:
            for part in parts:
                for values, end in ((part, producer.commit_transaction), (ghosts, producer.abort_transaction)):
                    await producer.begin_transaction()
                    for value in values:
                        key = json.loads(value)["cookie"].encode()
                        await producer.send(rig.topic, value, key, key[-1] % 2, headers=[("trace", b"1")])
                    await producer.flush()
                    await end()

    asyncio.run(send_keyed_and_in_transactions())
    # No marker and no later event: the last day closes because the topic stays quiet.
    rig.send([last := encoded(3, hour=23.9997)])
    log.write_bytes(b"\n".join([*messages, last]))
    rig.start("worker", "--idle", "1s", "--grace", "1s", "--window", 2)
    assert rig.compare_with_replay(log, day(0), day(3), window=2) == 21
    assert (rig.status.events, rig.status.late, rig.status.lag) == (12_001, 0, 0)


def test_a_backfill_with_garbage_late_events_and_planted_secrets(rig, voxfit):
    log = rig.folder / "log.jsonl"
    planted = [encoded(0, query="plantedrare", cookie=f"plantedcookie{n}") for n in range(14)]
    planted += [encoded(0, query="plantedrepeated", cookie="plantedcookie")] * 1000
    messages = planted + write_log(log, 2000, 4)
    log.write_bytes(b"\n".join(messages))
    garbage = [b"\xffplantedbytes", b'{"query": "plantedcut', b'{"query": "%s"}' % (b"plantedlong " * 100_000), None]
    garbage += [encoded(years * 365, query="plantedwild") for years in (-30, 5, 90)]
    rig.create_topic(2, {"max.message.bytes": 2 << 20})
    ahead, behind = messages[::2], messages[1::2]
    rig.send(ahead[:2000] + garbage + ahead[2000:], partition=0, max_request_size=2 << 20)
    rig.send(behind[:1000], partition=1)
    [(common, _)] = Counter(
        word for line in messages[len(planted) :] for word in json.loads(line)["query"].split()
    ).most_common(1)
    (rig.folder / "words.txt").write_text(f"{common.upper()} HH IY B\nunused AH N Y UW Z D\n")
    rig.start("worker", "--log-level", "debug", "--max-rejected", 0, "--check", rig.folder / "words.txt")
    status = rig.wait_for_status(lambda status: not status.lag)
    assert (status.open_days, status.last_result) == ([day(n) for n in range(4)], None)
    assert status.rejected_by_reason == {"malformed": 1, "undecodable": 1, "oversized": 1, "wild_time": 3}

    rig.send(behind[1000:], partition=1)
    rig.wait_for_day(day(2))
    rig.send([encoded(1, query="plantedlate")] * 5)
    assert voxfit("publish", "--close-day", day(3), "--brokers", rig.kafka.address, "--topic", rig.topic).status == 0
    assert rig.compare_with_replay(log, day(0), day(3), window=7) == 21
    status = voxfit("status", *rig.group, "--json").json
    assert [status[key] for key in ("workers", "lag", "late", "rejected", "empty", "open_days")] == [1, 0, 5, 6, 1, []]
    streamed = [row for row in voxfit("results", *rig.group, "--json").json["results"] if not row["threshold"]]
    checked = voxfit("check", rig.folder / "words.txt", log, "--test", f"{day(0)}..{day(3)}", "--json").json
    assert all(0 < row["oov_rate"] < 1 for row in streamed)
    assert streamed[::-1] == checked["results"]

    rig.wait(lambda: "\nvoxfit_late_events_total 5.0\n" in rig.get("worker", "/metrics"))
    replies = [rig.get("worker", path) for path in ("/metrics", "/healthz", "/readyz")]
    with pytest.raises(HTTPError, match="404"):
        rig.get("worker", "/table/")
    assert rig.end("worker") == 0
    assert "ChunkApp" not in rig.log("worker"), "Faust's own log lines must stay off"
    assert "Rejected in partition 0" in rig.log("worker")
    files = [
        file.read_bytes() for name in ("worker", "results") for file in (rig.folder / name).rglob("*") if file.is_file()
    ]
    topics, rows = [records_of(rig, topic) for topic in rig.topics.configs()], stored_rows(rig)
    cipher = AESSIV(load_secret(rig.folder / "secret", rig.folder / "worker").storage_key)
    changelog = [(key, value) for _, key, value in records_of(rig, rig.topics.changelog) if value]
    opened = [cipher.decrypt(value, [key.removesuffix(b"/00001of1")]) for key, value in changelog]
    assert set(changelog) >= {(key.partition(b"/")[2], value) for key, value in rows if not key.endswith(b"/")} != set()
    assert all(common in repr(place) for place in (files, topics, opened)), "words that pass the floor must be found"
    everything = repr([files, topics, rows, opened, replies, rig.log("worker")])
    for secret in ("plantedc", "plantedr", "plantedb", "plantedl", "plantedw", json.loads(messages[-1])["cookie"]):
        assert secret not in everything
    assert (rig.folder / "secret").read_text().strip() not in everything


def test_results_say_when_retention_has_removed_their_events(rig, voxfit):
    messages = write_log(rig.folder / "log.jsonl", 500, 5)
    rig.create_topic(1, {"retention.ms": 3_600_000})
    rig.send(messages[:700])
    rig.start("worker", "--window", 1)
    rig.wait_for_day(day(0))
    assert "keeps events for 1 hours" in rig.log("worker")
    rig.end("worker", signal.SIGINT)
    rig.send(messages[700:])
    rig.remove_events(0, before=800)
    rig.close(day(4))
    rig.start("worker", "--window", 1)
    rows = voxfit("results", *rig.group, "--wait-for", day(4), "--json").json["results"]
    assert {date.fromisoformat(row["test_day"]) for row in rows if not row["complete"]} == {day(1), day(2)}
    assert {reason for row in rows for reason in row["reasons"]} == {LOST, LOST_BEFORE_REREAD}
    assert LOST in " ".join(voxfit("results", *rig.group).out.split())


def test_a_vocabulary_larger_than_one_record(rig):
    words = ["".join(letters) * 3 for letters in product("aéж한bcdefghijklmnop", repeat=4)]
    rig.create_topic(1)
    rig.send([encoded(0, query=" ".join(words[start::100])) for start in range(100)])
    rig.close(day(0))
    rig.start("worker", "--thresholds", 1, "--allow-rare-words", "--no-cookies", "--shards", 1)
    rig.wait_for_day(day(0))
    findings = fetch_findings(rig.connection, rig.app_id)
    assert findings.vocabularies[findings.upcoming].words == sorted(words)
    assert len(records_of(rig, rig.topics.vocabularies)) == 3


def test_state_stops_growing_after_one_window(rig):
    messages, sizes = write_log(rig.folder / "log.jsonl", 1000, 25), []
    rig.create_topic(2)
    for start, stop in ((0, 10), (10, 25)):
        rig.send(messages[1000 * start : 1000 * stop])
        rig.close(last := day_of(messages[1000 * stop - 1]))
        rig.start("worker", "--shards", 2)
        rig.wait_for_day(last)
        rig.wait(lambda: b"tallies" not in b"".join(key for _, key in compacted(rig)))
        rig.end("worker")
        files = (rig.folder / "worker").rglob("*")
        on_disk = sum(file.stat().st_size for file in files if file.suffix in (".sst", ".blob"))
        with administer(rig.connection) as admin:
            ledger = sum(len(value) for _, _, value in admin.read(rig.topics.ledger))
        sizes.append((sum(map(len, compacted(rig).values())), len(stored_rows(rig)), on_disk, ledger))
    for early, late in zip(*sizes, strict=True):
        assert 0 < late < 1.25 * early + 1000, sizes  # the ledger keeps a few numbers for each day


def compacted(rig):
    latest = {(partition, key): value for partition, key, value in records_of(rig, rig.topics.changelog)}
    return {key: value for key, value in latest.items() if value}
