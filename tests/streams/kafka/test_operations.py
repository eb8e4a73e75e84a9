"""Options, refusals and security, through the command line."""

import json
import logging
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
from voxfit.cli.service_log import service_log
from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.runtime.admin import LOGIN_REFUSED, administer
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
    """The message that the command ended with."""
    assert (outcome.status, outcome.out) == (status, "")
    assert "Traceback" not in outcome.err and "planted" not in outcome.err
    return re.fullmatch(r"(?:voxfit|\S+Z error): (.*)", outcome.err.splitlines()[-1])[1]


def test_the_guide(rig, voxfit, monkeypatch):
    """Its commands in their order, with the workers in the background. Then the Python of release 0.1.0."""
    monkeypatch.chdir(rig.folder)
    monkeypatch.setenv("VOXFIT_HTTP", "127.0.0.1:0")
    monkeypatch.setenv("VOXFIT_START", "2012-01-08")  # the demo's earlier months only take time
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
    assert voxfit("build", "--config", "voxfit.toml", "--out", "recogniser", "--json").json["changes"]["added"] == []
    too_late = voxfit("results", "--config", "voxfit.toml", "--since", "2012-02-01")
    assert too_late.out.strip() == "No day since 2012-02-01 has a result yet. The newest is for 2012-01-16."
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
    denied = refusal(voxfit(*rig.worker_arguments("worker", *login)))
    assert re.fullmatch(rf"Kafka refuses access: .* {rig.topics.ledger}\. Check the ACLs\.", denied)
    with monkeypatch.context() as impatient:
        impatient.setattr("voxfit_streams.kafka.runtime.admin.CONNECT_MS", 2000)
        wrong = refusal(voxfit("status", *rig.group, *login, "--sasl-password", "planted-wrong"))
        untrusted = refusal(voxfit("status", *rig.group, *login[2:]))
    assert re.fullmatch(r"The broker's certificate is not valid: self.signed certificate\. Check --tls-ca\.", untrusted)
    assert wrong == LOGIN_REFUSED
    assert "planted" not in voxfit("worker", "--help").out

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
    assert refusal(voxfit(*rig.worker_arguments("worker"))) == (
        f"Cannot use the state in {rig.folder}/worker/{rig.app_id}: another worker has it. "
        "Each worker needs its own --state."
    )
    assert refusal(voxfit(*rig.worker_arguments("other", "--shards", 3, "--normalizer", "strict"))) == (
        f"The stored state of --app-id {rig.app_id} has other settings: --normalizer was spoken, not strict; "
        "--shards was 8, not 3. These cannot change: leave them out, or use a new --app-id."
    )
    assert rig.end("worker") == 0
    with KafkaAdminClient(bootstrap_servers=rig.kafka.address) as admin:
        admin.delete_topics([rig.topic])
        rig.wait(lambda: rig.topic not in admin.list_topics())
    rig.create_topic(1)
    anew = f"Topic {rig.topic} was created anew since the study began. Use a new --app-id."
    assert refusal(voxfit(*rig.worker_arguments("worker"))) == anew
    (rig.folder / "secret").unlink()
    assert refusal(voxfit(*rig.worker_arguments("other"))) == (
        f"The stored state of --app-id {rig.app_id} was made with another secret. "
        "Give every worker the same --secret-file, or start again with a new --app-id."
    )
    assert voxfit("results", *rig.group, "--json", "--out", rig.folder / "out").json["results"] == []
    assert "No day has closed" in voxfit("results", *rig.group).out
    assert refusal(voxfit("results", *rig.group, "--wait-for", FIRST_DAY, "--timeout", 0.2)) == (
        "No result for 2011-10-04 within 0.2 seconds; there is none yet. "
        "`voxfit status` shows which days are still open."
    )
    mistyped = voxfit("results", *rig.group[:2], "--app-id", "shpo", "--wait-for", FIRST_DAY, "--timeout", 0.5)
    assert refusal(mistyped) == "No worker has run with --app-id shpo on this cluster."
    assert mistyped.err.count("Waiting for one.") == 1


def test_the_notice_of_compiling_is_a_log_line_like_the_others(capsys, monkeypatch):
    for name in ("voxfit_models", "voxfit_streams"):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])
    with service_log("info", "json"):
        logging.getLogger("voxfit_models.native.compiled").info("Compiling.")
    assert json.loads(capsys.readouterr().err)["message"] == "Compiling."


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (
            b"\0\0\0\0\1planted avro",
            r"Topic \S+ is not JSON: none of 150 messages is a JSON object\. .* give --schema-registry\.",
        ),
        ({"cookie": "c", "timestamp": 1317729600, "asked": "planted"}, r"Topic \S+: .*\basked\b.*--query-field.*"),
        (
            {**event(0, query="planted"), "timestamp": "04/10/11"},
            r"No message sampled from topic \S+ is a query event \(150 bad_time\)\. Check .* --time-format\.",
        ),
        (
            event(0, query="planted", cookie=None),
            r"No query sampled from topic \S+ has a cookie\. Give --cookie-field or --no-cookies\.",
        ),
    ],
)
def test_a_topic_without_events_is_refused_before_any_setting_is_stored(rig, voxfit, message, cause):
    rig.create_topic(1)
    rig.send([json.dumps(message).encode() if isinstance(message, dict) else message] * 150)
    assert re.fullmatch(cause, refusal(voxfit(*rig.worker_arguments("worker"))))
    assert refusal(voxfit("status", *rig.group)) == f"No worker has run with --app-id {rig.app_id} on this cluster."


def test_a_topic_of_ours_that_would_lose_data_is_refused(rig, voxfit):
    rig.create_topic(1)
    with administer(rig.connection) as admin:
        admin.create(rig.topics.ledger, 1, {"retention.ms": 1000})
    assert refusal(voxfit(*rig.worker_arguments("worker"))) == (
        f"Topic {rig.topics.ledger} must have retention.ms=-1, not 1000. Change it, or use a new --app-id."
    )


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
    assert refusal(voxfit("worker"), 2) == "--window must be from 1 to 366 days."
    monkeypatch.setenv("VOXFIT_WINDOW", "1")
    monkeypatch.setenv("VOXFIT_SHARDS", "0")
    assert refusal(voxfit("worker"), 2) == "--shards must be from 1 to 1024."
    assert refusal(voxfit("worker", "--shards", 1, "--grace", "soon"), 2) == (
        "--grace takes a duration of up to 365d, such as 30s, 5m, 1h or 2d."
    )
    config.write_text("windw = 3")
    assert (
        refusal(voxfit("worker"), 2) == f"{config}: 'windw' is not an option. Write options as in --help, without --."
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            ["--brokers", "user:planted@127.0.0.1"],
            "--brokers must be HOST:PORT, or several of them separated by commas.",
        ),
        (
            ["--app-id", "../up"],
            "--app-id must be 1 to 220 letters, digits, dots, dashes or underscores, and no dot first.",
        ),
        (["--sasl-username", "me"], "--sasl-username and --sasl-password go together."),
        (
            ["--secret-file", "state/secret"],
            "The secret state/secret is inside --state, whose hashes it protects. Move one of them.",
        ),
        (["--http", "6066"], "--http must be HOST:PORT, such as 127.0.0.1:6066."),
        (["--session-timeout", "0"], "--session-timeout must be from 1s to 30m."),
    ],
)
def test_bad_usage(voxfit, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    for name, value in {"BROKERS": "127.0.0.1:1", "APP_ID": "a", "TOPIC": "t", "SECRET_FILE": "secret"}.items():
        monkeypatch.setenv(f"VOXFIT_{name}", value)
    assert refusal(voxfit("worker", "--state", "state", *options), 2) == cause


def test_a_broker_that_does_not_answer(voxfit, monkeypatch):
    monkeypatch.setattr("voxfit_streams.kafka.runtime.admin.CONNECT_MS", 200)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        said = refusal(voxfit("status", "--brokers", address, "--app-id", "a"))
    assert re.fullmatch(
        rf"No answer from Kafka at {address} \(\w+\)\. Check --brokers, and the --tls and --sasl options\.", said
    )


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
