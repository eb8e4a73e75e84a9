"""A study that voxfit 0.1.0 began goes on.

The sample holds what its worker had left in its four topics when it was stopped at noon of the fifth day of
`messages()`. Only the id of the source topic, which differs on every cluster, is taken out.
"""

import asyncio
import base64
import gzip
import json
from datetime import timedelta
from pathlib import Path

from tests.streams.kafka.simulation import FIRST_DAY, traffic
from voxfit_streams.kafka.protocol.log import Record
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.broker import connect

SAMPLE = Path(__file__).with_name("samples") / "study-1.json.gz"
OPTIONS = ("--window", 3, "--shards", 2, "--thresholds", "40,15", "--min-cookies", 3)
SECRET, BEFORE_THE_STOP = "the secret of the sample", 1350


def messages():
    """The two normalisers read every seventh query differently."""
    events = traffic(range(7), 300)
    return [json.dumps(e | {"query": e["query"] + " ps3" * (n % 7 == 0)}).encode() for n, e in enumerate(events)]


def restore(rig, stored):
    async def append(topic, records):
        async with connect(rig.connection) as broker:
            await broker.append(topic, records)

    with administer(rig.connection) as admin:
        for topic, config in rig.topics.configs().items():
            kind = topic.rpartition("-")[2]
            admin.create(topic, 3 if kind == "changelog" else 1, config)
            records = [
                Record(number, *(text and base64.b64decode(text) for text in rest)) for number, *rest in stored[kind]
            ]
            trimmed = stored["ledger_start"] if kind == "ledger" else 0
            asyncio.run(append(topic, [Record(0, None, b"trimmed")] * trimmed + records))
        admin.trim(rig.topics.ledger, stored["ledger_start"])


def test_the_same_command_line_finishes_it_with_the_figures_of_replay(rig, voxfit):
    rig.topic = "queries-of-0.1.0"
    rig.create_topic(2)
    rig.send(messages()[:BEFORE_THE_STOP])
    restore(rig, json.loads(gzip.decompress(SAMPLE.read_bytes())))
    (rig.folder / "secret").write_text(SECRET)
    status = voxfit("status", *rig.group, "--json").json
    assert (status["events"], status["open_days"]) == (BEFORE_THE_STOP, ["2011-10-08"])

    rig.start("worker", *OPTIONS)
    rig.send(messages()[BEFORE_THE_STOP:])
    rig.close(last := FIRST_DAY + timedelta(6))
    (log := rig.folder / "log.jsonl").write_bytes(b"\n".join(messages()))
    options = (*OPTIONS[4:], "--normalizer", "strict")
    assert rig.compare_with_replay(log, FIRST_DAY, last, 3, *options, ignoring="dropped_tokens") == 12
    rows = voxfit("results", *rig.group, "--json").json["results"]
    assert [row["dropped_tokens"] for row in rows[::2]] == [42, 43, 43, None, None, None]
