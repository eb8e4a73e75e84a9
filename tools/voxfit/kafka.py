"""The jobs that make vocabularies continuously on Apache Kafka."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Required, TypedDict, Unpack

from voxfit.keywords import JobSettings, LogKeywords
from voxfit.vocabulary import VocabularyFormat
from voxfit_models.errors import UsageError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.rules import Normalizer
from voxfit_streams.kafka.connection import Connection, SaslMechanism

if TYPE_CHECKING:
    from voxfit.kafka_results import PublishResult, StatusResult
    from voxfit.vocabulary_results import VocabularyResults, output_folder
    from voxfit_streams.logs.sources import Logs

Duration = float | str
"""Seconds, or a text such as "30s", "5m", "1h" or "2d"."""

SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
MAX_DURATION_DAYS = 365


class ConnectionKeywords(TypedDict, total=False):
    """How to reach the cluster. `Connection` says what each means."""

    brokers: Required[str]
    tls: bool
    tls_ca: str | Path | None
    tls_cert: str | Path | None
    tls_key: str | Path | None
    sasl_mechanism: SaslMechanism
    sasl_username: str | None
    sasl_password: str | None


class WorkerKeywords(ConnectionKeywords, total=False):
    """Also those vocabulary and log options that apply to a topic."""

    thresholds: Sequence[int]
    min_cookies: int
    target: float
    normalizer: Normalizer
    language: str
    allow_rare_words: bool
    cookie_field: str | None
    time_field: str | None
    query_field: str | None
    time_format: str | None
    timezone: str
    encoding: str
    where: str | None
    no_cookies: bool
    max_rejected: float


class PublishKeywords(ConnectionKeywords, LogKeywords, total=False):
    """Also the log options."""


def worker(
    *,
    topic: str,
    app_id: str,
    state: str | Path,
    window: int = 7,
    grace: Duration = "1h",
    start: date | str | None = None,
    check: str | Path | None = None,
    secret_file: str | Path | None = None,
    http: str = "127.0.0.1:6066",
    idle: Duration = "1m",
    shards: int = 8,
    replicas: int | None = None,
    session_timeout: Duration = "10s",
    **keywords: Unpack[WorkerKeywords],
) -> None:
    """Count a topic's queries and publish each day's results, until SIGTERM or Ctrl-C. Call it from the main thread."""

    from voxfit_models.vocabulary.partials import Vocabulary
    from voxfit_streams.kafka.protocol.clock import Clock
    from voxfit_streams.kafka.protocol.study import LiveStudy, Settings
    from voxfit_streams.kafka.protocol.topics import Topics
    from voxfit_streams.kafka.runtime.secret import load_secret
    from voxfit_streams.kafka.worker import Worker
    from voxfit_streams.words.word_lists import read_word_list

    connection, others = _connection_and_others(keywords, WorkerKeywords)
    rules, options, _ = JobSettings.of(others)
    topics, settings = Topics(app_id), Settings(topic, rules, options, window, _day("start", start), shards)
    clock = Clock(options.zone, _seconds("grace", grace), _seconds("idle", idle))
    secret = load_secret(Path(secret_file) if secret_file else None, Path(state))
    check_list = Vocabulary.of_words(read_word_list(Path(check)), secret) if check else None
    study = LiveStudy(topics, settings, secret, clock, check_list)
    Worker(connection, study, Path(state), http, replicas, _seconds("session_timeout", session_timeout)).run()


def publish(
    logs: "Logs | None" = None,
    *,
    topic: str,
    close: bool = False,
    close_day: date | str | None = None,
    partitions: int = 4,
    progress: Progress = silent,
    **keywords: Unpack[PublishKeywords],
) -> "PublishResult":
    """Send recorded logs to a topic as JSON events, or with `close_day` tell the workers that a day is over."""
    from voxfit.kafka_results import PublishResult
    from voxfit_streams.kafka import publish as publishing

    connection, others = _connection_and_others(keywords, PublishKeywords)
    options = JobSettings.of(others).options
    if (day := _day("close_day", close_day)) and logs is None:
        return PublishResult(**vars(publishing.close_day(day, connection, topic)))
    if day or logs is None:
        raise UsageError("Give either logs to publish, or `close_day`.")
    sent = publishing.publish_logs(
        logs, connection, topic, options, partitions=partitions, close=close, progress=progress
    )
    return PublishResult(**vars(sent))


def results(
    *,
    app_id: str,
    wait_for: date | str | None = None,
    timeout: Duration = 600,
    since: date | str | None = None,
    out: str | Path | None = None,
    vocabulary_format: VocabularyFormat = "words",
    words: bool = True,
    **connection: Unpack[ConnectionKeywords],
) -> "VocabularyResults":
    """Fetch each day's rates, newest first, and with `words` or `out` the vocabularies too."""
    from voxfit.vocabulary_results import VocabularyResults
    from voxfit_streams.kafka.results import fetch_findings

    output = output_folder(out)
    findings = fetch_findings(
        Connection(**connection),
        app_id,
        wait_for=_day("wait_for", wait_for),
        timeout=_seconds("timeout", timeout),
        since=_day("since", since),
        words=words or bool(out),
    )
    return VocabularyResults.of(findings, output, vocabulary_format)


def status(*, app_id: str, **connection: Unpack[ConnectionKeywords]) -> "StatusResult":
    """Fetch the workers' lag, their open days, and the numbers of late and rejected events."""
    from voxfit.kafka_results import StatusResult
    from voxfit_streams.kafka.status import fetch_status

    return StatusResult(**vars(fetch_status(Connection(**connection), app_id)))


def _connection_and_others(keywords: Any, allowed: type) -> tuple[Connection, dict[str, Any]]:
    if unknown := keywords.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    others = {name: value for name, value in keywords.items() if name not in ConnectionKeywords.__annotations__}
    return Connection(**{name: keywords[name] for name in keywords.keys() - others.keys()}), others


def _seconds(keyword: str, duration: Duration) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd]?)", str(duration).strip().lower())
    if not found or (seconds := float(found[1]) * SECONDS_IN[found[2]]) > MAX_DURATION_DAYS * SECONDS_IN["d"]:
        raise UsageError(f"`{keyword}` takes a duration of up to {MAX_DURATION_DAYS}d, such as 30s, 5m, 1h or 2d.")
    return seconds


def _day(keyword: str, day: date | str | None) -> date | None:
    try:
        return None if day is None else date.fromisoformat(str(day))
    except ValueError:
        raise UsageError(f"`{keyword}` takes a day, such as 2011-10-04.") from None
