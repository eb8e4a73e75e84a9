"""The jobs that make vocabularies continuously on Apache Kafka."""

import json
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Required, Unpack

from voxfit.keywords import JobSettings, LogKeywords, SecurityKeywords
from voxfit.vocabulary import VocabularyFormat
from voxfit_models.errors import UsageError, VoxfitError
from voxfit_models.progress import Progress, silent
from voxfit_models.vocabulary.days import day_number
from voxfit_models.vocabulary.rules import Normalizer
from voxfit_streams.kafka.connection import Connection

if TYPE_CHECKING:
    from voxfit.kafka_results import PublishResult, StatusResult
    from voxfit.vocabulary_results import VocabularyResults
    from voxfit_models.vocabulary.findings import Findings
    from voxfit_streams.kafka.protocol.stored_lists import Content
    from voxfit_streams.logs.sources import Logs

Duration = float | str
"""Seconds, or a text such as "30s", "5m", "1h" or "2d"."""

SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
MAX_DURATION_DAYS = 365


class ConnectionKeywords(SecurityKeywords, total=False):
    """How to reach the cluster. `Connection` says what each means."""

    brokers: Required[str]


class PublishKeywords(ConnectionKeywords, LogKeywords, total=False):
    """Also how to read the logs, and the cleaning that a worker cannot do."""

    max_per_cookie: int | None
    as_you_type: bool


class WorkerKeywords(ConnectionKeywords, total=False):
    """Also the study's settings. One that is left out, or None, has its stored value or else its default."""

    topic: str | None
    schema_registry: str | None
    window: int | None
    order: int | None
    start: date | str | None
    shards: int | None
    grace: Duration | None
    idle: Duration | None
    base: str | Path | Sequence[str | Path] | None
    check: str | Path | None
    rewrite: str | Path | None
    block: str | Path | None
    thresholds: Sequence[int] | None
    min_cookies: int | None
    target: float | None
    normalizer: Normalizer | None
    allow_rare_words: bool | None
    language: str | None
    cookie_field: str | None
    time_field: str | None
    query_field: str | None
    count_field: str | None
    time_format: str | None
    timezone: str | None
    encoding: str | None
    where: str | None
    no_cookies: bool | None
    max_rejected: float | None


def worker(
    *,
    app_id: str,
    state: str | Path,
    secret_file: str | Path | None = None,
    http: str = "127.0.0.1:6066",
    replicas: int | None = None,
    session_timeout: Duration = "10s",
    schema_registry_login: str | None = None,
    **keywords: Unpack[WorkerKeywords],
) -> None:
    """Count a topic's queries and publish each day's results, until SIGTERM or Ctrl-C. Call it from the main thread."""
    from voxfit_streams.kafka.protocol.settings import LISTS
    from voxfit_streams.kafka.protocol.study import LiveStudy
    from voxfit_streams.kafka.protocol.topics import Topics
    from voxfit_streams.kafka.runtime.registry import without_login
    from voxfit_streams.kafka.runtime.secret import load_secret
    from voxfit_streams.kafka.worker import Worker

    connection, others = _connection_and_others(keywords, WorkerKeywords)
    given = {name: value for name, value in others.items() if value is not None}
    login = None
    if given.get("schema_registry"):
        given["schema_registry"], login = without_login(given["schema_registry"])
    lists = {name: _read_list(name, given.pop(name)) for name in LISTS if name in given}
    options = {name: _as_stored(name, value) for name, value in given.items()}
    secret = load_secret(Path(secret_file) if secret_file else None, Path(state))
    study = LiveStudy(Topics(app_id), options, secret, lists)
    timeout = _seconds("session_timeout", session_timeout)
    Worker(connection, study, Path(state), http, replicas, timeout, schema_registry_login or login).run()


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
    _, options, cleaning, _ = JobSettings.of(others)
    if (day := _day("close_day", close_day)) and logs is None:
        return PublishResult(**vars(publishing.close_day(day, connection, topic)))
    if day or logs is None:
        raise UsageError("Give either logs to publish, or `close_day`.")
    sent = publishing.publish_logs(
        logs, connection, topic, options, cleaning=cleaning, partitions=partitions, close=close, progress=progress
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
    allow_incomplete: bool = False,
    words: bool = True,
    **connection: Unpack[ConnectionKeywords],
) -> "VocabularyResults":
    """Fetch each day's rates, newest first, and with `words` or `out` the vocabularies too."""
    from voxfit.vocabulary_results import VocabularyResults, output_folder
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
    if out and not allow_incomplete:
        _require_no_worse(Path(out), findings)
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


def _read_list(keyword: str, paths: Any) -> "Content":
    """An empty text in place of a file removes the stored list."""
    from voxfit_streams.words.options import read_lists

    if keyword == "rewrite":
        return read_lists(rewrite=paths and Path(paths)).rewrites
    return read_lists(base=[path for path in ([paths] if isinstance(paths, str | Path) else paths) if path]).base


def _as_stored(keyword: str, value: Any) -> Any:
    if keyword in ("grace", "idle"):
        return _seconds(keyword, value)
    if keyword == "start":
        return (day := _day(keyword, value)) and day_number(day)
    if keyword == "thresholds":
        return [int(threshold) for threshold in value]
    return None if value == "" and keyword in ("where", "time_format", "schema_registry") else value


def _require_no_worse(folder: Path, findings: "Findings") -> None:
    """Refuse to replace a vocabulary that could be shipped by one that should not be, or by none."""
    reasons = findings.upcoming_reasons if findings.upcoming in findings.vocabularies else ["There is none to fetch."]
    try:
        earlier = json.loads((folder / "results.json").read_bytes())
        is_good = any(row["complete"] and row["vocabulary_file"] for row in earlier.get("upcoming", earlier["results"]))
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return
    if reasons and is_good:
        raise VoxfitError(
            f"The newest vocabulary is incomplete, so the complete one in {folder} stays. {' '.join(reasons)} "
            "To replace it anyway, pass `allow_incomplete`."
        )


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
