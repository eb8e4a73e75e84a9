"""Options, refusals and security, through the command line."""

import json
import re
import shlex
import socket
from pathlib import Path

import pytest
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
    UserScramCredentialUpsertion,
)

from benchmarks.kafka_rig import write_log
from tests.streams.kafka.simulation import FIRST_DAY, event
from voxfit import kafka as jobs
from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.runtime.admin import administer
from voxfit_streams.kafka.runtime.secret import load_secret

DOCS = Path(__file__).parents[3] / "docs"
EXAMPLE_OF_0_1_0 = """
from datetime import date

from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.results import fetch_findings

day = date(2012, 1, 16)
findings = fetch_findings(Connection(brokers="127.0.0.1:9092"), "voxfit", wait_for=day, since=day)
words = findings.vocabularies[findings.upcoming].at(15).words
"""


def refusal(outcome, status=1):
    assert outcome.status == status
    assert "Traceback" not in outcome.err
    return outcome.err


def test_the_guide(rig, voxfit, monkeypatch):
    """Its commands in their order, with the workers in the background. Then the Python of release 0.1.0."""
    monkeypatch.chdir(rig.folder)
    monkeypatch.setenv("VOXFIT_HTTP", "127.0.0.1:0")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(rig.folder))
    text = (DOCS / "kafka.md").read_text().replace("127.0.0.1:9092", rig.kafka.address)
    Path("voxfit.toml").write_text(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1])
    for command in re.findall(r"^voxfit (.*)", text, re.MULTILINE):
        arguments = shlex.split(command)
        if arguments[0] == "worker":
            rig.launch(name := f"worker{len(rig.workers)}", arguments)
            rig.wait_until_joined(name)
        else:
            assert (outcome := voxfit(*arguments)).status == 0, outcome.err
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names := {})
    [tomorrow] = re.findall(r"`(vocabularies/vocabulary_.*?)`", text)
    assert Path(tomorrow).read_text().split() == names["words"]
    assert len(names["words"]) > 100
    exec(EXAMPLE_OF_0_1_0.replace("127.0.0.1:9092", rig.kafka.address), released_names := {})
    assert released_names["words"] == names["words"]
    assert [rig.end(name) for name in list(rig.workers)] == [0, 0]


def test_tls_sasl_and_the_documented_acls(rig, voxfit, secure_listener, monkeypatch):
    secure = secure_listener
    rig.group[1] = f"127.0.0.1:{secure.port}"
    monkeypatch.setenv("VOXFIT_SASL_PASSWORD", secure.password)
    login = ["--tls-ca", secure.certificate, "--tls-cert", secure.certificate, "--tls-key", secure.key]
    login += ["--sasl-username", "worker"]
    rig.create_topic(2)
    rig.send(write_log(rig.folder / "log.jsonl", 500, 2))
    rig.close(FIRST_DAY.replace(day=5))
    assert "refuses access" in refusal(voxfit(*rig.worker_arguments("worker", *login)))
    with monkeypatch.context() as impatient:
        impatient.setattr("voxfit_streams.kafka.runtime.admin.CONNECT_MS", 2000)
        wrong = refusal(voxfit("status", *rig.group, *login, "--sasl-password", "planted-wrong"))
        assert "certificate is not valid" in refusal(voxfit("status", *rig.group, *login[2:]))
    assert "refuses the login" in wrong
    assert "planted" not in wrong + voxfit("worker", "--help").out

    rules = re.findall(
        r"\| `worker` \| (Topic|Group) `(\w+)(-\*|-ledger)?` \| (.*?) \|", (DOCS / "reference/topics.md").read_text()
    )
    acls = []
    for kind, name, suffix, operations in rules:
        pattern = ACLResourcePatternType["PREFIXED" if "*" in suffix else "LITERAL"]
        name = rig.topic if name == "TOPIC" else rig.app_id + suffix.rstrip("*")
        for operation in operations.replace("eConfigs", "e_Configs").upper().split(", "):
            resource = ResourcePattern(ResourceType[kind.upper()], name, pattern)
            acls.append(ACL("User:worker", "*", ACLOperation[operation], ACLPermissionType.ALLOW, resource))
    with KafkaAdminClient(bootstrap_servers=rig.kafka.address) as admin:
        assert not admin.create_acls(acls)["failed"]
        scram = UserScramCredentialUpsertion("worker", "SCRAM-SHA-512", secure.password)
        assert not any(admin.alter_user_scram_credentials([scram]).values())
    rig.start("worker", *login, "--sasl-mechanism", "SCRAM-SHA-512", "--log-level", "debug")
    rig.wait_for_day(FIRST_DAY.replace(day=5))
    assert len(voxfit("results", *rig.group, *login, "--json").json["results"]) == 7
    assert rig.end("worker") == 0
    assert "planted" not in rig.log("worker")
    assert "warning" not in rig.log("worker")


def test_fields_are_recognised_and_conflicts_with_stored_state_are_refused(rig, voxfit):
    rig.create_topic(1)
    rig.send([b'{"UserId": "%d", "ts": 1317729600, "search": {"Query": "a"}}' % n for n in range(20)])
    rig.start("worker")
    rig.wait_for_status(lambda status: status.events == 20)
    assert "needs its own --state" in refusal(voxfit(*rig.worker_arguments("worker")))
    conflict = refusal(voxfit(*rig.worker_arguments("other", "--shards", 3, "--normalizer", "strict")))
    assert "--normalizer was spoken, not strict; --shards was 8, not 3" in conflict
    assert rig.end("worker") == 0
    with KafkaAdminClient(bootstrap_servers=rig.kafka.address) as admin:
        admin.delete_topics([rig.topic])
        rig.wait(lambda: rig.topic not in admin.list_topics())
    rig.create_topic(1)
    assert "created anew" in refusal(voxfit(*rig.worker_arguments("worker")))
    (rig.folder / "secret").unlink()
    assert "another secret" in refusal(voxfit(*rig.worker_arguments("other")))
    assert voxfit("results", *rig.group, "--json", "--out", rig.folder / "out").json["results"] == []
    assert "No day has closed" in voxfit("results", *rig.group).out
    assert "there is none yet" in refusal(voxfit("results", *rig.group, "--wait-for", FIRST_DAY, "--timeout", 0.2))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"\0\0\0\0\1planted avro", "is not JSON"),
        ({"cookie": "c", "timestamp": 1317729600, "asked": "planted"}, "--query-field"),
        ({**event(0, query="planted"), "timestamp": "04/10/11"}, "--time-format"),
        (event(0, query="planted", cookie=None), "--no-cookies"),
    ],
)
def test_a_topic_without_events_is_refused_before_any_setting_is_stored(rig, voxfit, message, cause):
    rig.create_topic(1)
    rig.send([json.dumps(message).encode() if isinstance(message, dict) else message] * 150)
    said = refusal(voxfit(*rig.worker_arguments("worker")))
    assert cause in said
    assert "planted" not in said
    assert "No worker has run" in refusal(voxfit("status", *rig.group))


def test_a_topic_of_ours_that_would_lose_data_is_refused(rig, voxfit):
    rig.create_topic(1)
    with administer(rig.connection) as admin:
        admin.create(rig.topics.ledger, 1, {"retention.ms": 1000})
    assert "must have retention.ms=-1, not 1000" in refusal(voxfit(*rig.worker_arguments("worker")))


def test_publish_sorts_a_real_log_and_says_how_to_close_it(rig, voxfit, shared_data):
    options = ["--columns", "cookie,timestamp,query", "--time-format", "%y%m%d%H%M%S", "--partitions", 1, "--json"]
    log = shared_data / "queries/excite.log"
    outcome = voxfit("publish", log, "--brokers", rig.kafka.address, "--topic", rig.topic, *options)
    assert outcome.json["events"] == 4501 - 533
    with administer(rig.connection) as admin:
        times = [json.loads(value)["timestamp"] for _, _, value in admin.read(rig.topic)]
    assert (len(times), times) == (4501 - 533, sorted(times))
    assert voxfit(*outcome.err.partition("now: voxfit ")[2].split()).status == 0
    rig.start("worker", "--thresholds", 15, "--normalizer", "strict")
    [row] = voxfit("results", *rig.group, "--wait-for", "1997-09-17", "--json").json["results"]
    assert (row["vocabulary_size"], row["words"], row["oov_words"], row["cookies"]) == (20, 38, 38, 4)


def test_options_come_from_the_command_line_then_the_environment_then_a_file(voxfit, tmp_path, monkeypatch):
    config = tmp_path / "voxfit.toml"
    lines = ["\ufeffbrokers = '127.0.0.1:1'", "topic = 't'", "App_Id = 'a'", "state = 's'", "window = 0", "tls = true"]
    config.write_text("\r\n".join([*lines, "thresholds = [30, 15]", "timeout = 5", "start = 2011-10-04"]))
    monkeypatch.setenv("VOXFIT_CONFIG", str(config))
    assert "--window must" in refusal(voxfit("worker"), 2)
    monkeypatch.setenv("VOXFIT_WINDOW", "1")
    monkeypatch.setenv("VOXFIT_SHARDS", "0")
    assert "--shards must" in refusal(voxfit("worker"), 2)
    assert "--grace takes" in refusal(voxfit("worker", "--shards", 1, "--grace", "soon"), 2)
    config.write_text("windw = 3")
    assert "'windw' is not an option" in refusal(voxfit("worker"), 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--brokers", "user:planted@127.0.0.1"], "HOST:PORT"),
        (["--app-id", "../up"], "--app-id must"),
        (["--sasl-username", "me"], "go together"),
        (["--secret-file", "state/secret"], "inside --state"),
        (["--http", "6066"], "--http must"),
        (["--session-timeout", "0"], "--session-timeout must"),
    ],
)
def test_bad_usage(voxfit, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    for name, value in {"BROKERS": "127.0.0.1:1", "APP_ID": "a", "TOPIC": "t", "SECRET_FILE": "secret"}.items():
        monkeypatch.setenv(f"VOXFIT_{name}", value)
    said = refusal(voxfit("worker", "--state", "state", *options), 2)
    assert cause in said
    assert "planted" not in said


def test_a_broker_that_does_not_answer(voxfit, monkeypatch):
    monkeypatch.setattr("voxfit_streams.kafka.runtime.admin.CONNECT_MS", 200)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert f"No answer from Kafka at {address}" in refusal(voxfit("status", "--brokers", address, "--app-id", "a"))


def test_the_secret_is_made_once_for_its_owner_alone(tmp_path):
    path, state = tmp_path / "config" / "secret", tmp_path / "state"
    assert load_secret(path, state).fingerprint == load_secret(path, state).fingerprint
    assert (path.stat().st_mode & 0o777, list(path.parent.iterdir())) == (0o600, [path])
    path.write_text("hunter2")
    with pytest.raises(VoxfitError, match="random bytes"):
        load_secret(path, state)


def test_every_job_is_a_function_whose_result_is_a_table(rig):
    write_log(log := rig.folder / "log.jsonl", 500, 2)
    sent = jobs.publish(log, brokers=rig.kafka.address, topic=rig.topic, partitions=2)
    assert sent.to_polars().select("events", "last_day", "closed").rows() == [(1000, "2011-10-05", False)]
    assert jobs.publish(brokers=rig.kafka.address, topic=rig.topic, close_day="2011-10-05").closed
    rig.start("worker")
    group = {"brokers": rig.kafka.address, "app_id": rig.app_id}
    assert jobs.results(**group, wait_for=sent.last_day).to_polars()["test_day"].unique().to_list() == ["2011-10-05"]
    assert jobs.status(**group).to_polars()["position"].to_list() == [501, 501]
    with pytest.raises(TypeError, match="'columns'"):
        jobs.worker(**group, topic=rig.topic, state=rig.folder, columns="a,b,c")
