"""worker, publish, results and status."""

import logging
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import voxfit
from voxfit.cli.configuration import ConfigFile, configurable
from voxfit.cli.findings import show
from voxfit.cli.kafka_study import STORED, StudyGroup
from voxfit.cli.options import (
    DEFAULT_LOG_OPTIONS,
    LogGroup,
    LogPaths,
    OutFolder,
    VocabularyFormat,
    keywords,
)
from voxfit.cli.service_log import service_log
from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit_streams.kafka.connection import Connection

logger = logging.getLogger(__name__)

KafkaGroup = Annotated[Connection, Parameter(name="*", group="Kafka options")]
Topic = Annotated[str, Parameter(help="The topic of query events.")]
AppId = Annotated[str, Parameter(help="The study's name: its consumer group, and the start of its topics' names.")]


@configurable
def worker(
    *,
    app_id: AppId,
    state: Annotated[Path, Parameter(help="This worker's own folder. It may be deleted while the worker is stopped.")],
    secret_file: Annotated[
        Path | None,
        Parameter(
            help="16 to 4,096 random bytes that protect all that is stored, the same for every worker. "
            "It is made if it is missing. Default: voxfit/secret in the user's config folder."
        ),
    ] = None,
    http: Annotated[
        str,
        Parameter(help="Where to serve /metrics, /healthz and /readyz. If the default is taken, a free port is used."),
    ] = "127.0.0.1:6066",
    replicas: Annotated[int | None, Parameter(help="Copies of the study's topics. Default: up to 3.")] = None,
    session_timeout: Annotated[str, Parameter(help="After this silence, others take a worker's share.")] = "10s",
    schema_registry_login: Annotated[
        str | None, Parameter(help="USER:PASSWORD, better given as VOXFIT_SCHEMA_REGISTRY_LOGIN or in --config.")
    ] = None,
    log_level: Annotated[Literal["debug", "info", "warning"], Parameter(help="How much to log.")] = "info",
    log_format: Annotated[
        Literal["text", "json"], Parameter(help="json gives lines with time, level and message.")
    ] = "text",
    config: ConfigFile = None,
    connection: KafkaGroup,
    study: StudyGroup = STORED,
) -> None:
    """Count a topic's queries, and publish each day's vocabularies and OoV rates. More workers share the work.

    A duration is seconds, or ends in s, m, h or d. SIGTERM and Ctrl-C stop a worker, and lose nothing.

    Example: voxfit worker --brokers localhost:9092 --topic queries --app-id voxfit --state state
    """
    with service_log(log_level, log_format):
        voxfit.kafka.worker(
            app_id=app_id,
            state=state,
            secret_file=secret_file,
            http=http,
            replicas=replicas,
            session_timeout=session_timeout,
            schema_registry_login=schema_registry_login,
            **keywords(connection, study),
        )


@configurable
def publish(
    logs: Annotated[LogPaths, Parameter(show_default=False)] = [],  # noqa: B006
    /,
    *,
    topic: Topic,
    close: Annotated[bool, Parameter(help="Tell the workers that the log's last day is over.")] = False,
    close_day: Annotated[date | None, Parameter(help="In place of a log: tell them that this day is over.")] = None,
    partitions: Annotated[int, Parameter(help="For a topic that must be created. It keeps events for 7 days.")] = 4,
    max_per_cookie: Annotated[int | None, Parameter(help="Leave out a cookie's day if it has more queries.")] = None,
    as_you_type: Annotated[
        bool, Parameter(help="The log has a row for each keystroke: send finished queries.")
    ] = False,
    as_json: JsonFlag = False,
    config: ConfigFile = None,
    connection: KafkaGroup,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Send recorded logs to a topic as JSON events, in order of time.

    It reads the whole log first, and sorts a large one in an encrypted file in TMPDIR. Empty and rejected rows are
    not sent. A row with a count is sent that many times. A log that is published twice counts twice.

    Example: voxfit publish logs/ --brokers localhost:9092 --topic queries --close
    """
    with progress_display() as progress:
        sent = voxfit.kafka.publish(
            logs or None,
            topic=topic,
            close=close,
            close_day=close_day,
            partitions=partitions,
            max_per_cookie=max_per_cookie,
            as_you_type=as_you_type,
            progress=progress,
            **keywords(connection, options),
        )
    if as_json:
        print_json(sent.document)
    elif logs:
        print(f"Published {sent.events:,} events of {sent.first_day}..{sent.last_day} to topic {topic}.")
    if not sent.closed:
        logger.info(
            "%s stays open until later events pass its end by the workers' --grace, or that much time goes by. "
            "If the day is complete, close it now: voxfit publish --close-day %s --brokers %s --topic %s",
            *(sent.last_day, sent.last_day, connection.brokers, topic),
        )


@configurable
def results(
    *,
    app_id: AppId,
    wait_for: Annotated[date | None, Parameter(help="Wait until this day or a later one has its result.")] = None,
    timeout: Annotated[str, Parameter(help="How long to wait before failing: seconds, or such as 30m.")] = "600",
    since: Annotated[date | None, Parameter(help="Leave out test days before this one.")] = None,
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    allow_incomplete: Annotated[
        bool, Parameter(help="Replace a complete vocabulary in --out by one that is not. Otherwise that fails.")
    ] = False,
    as_json: JsonFlag = False,
    config: ConfigFile = None,
    connection: KafkaGroup,
) -> None:
    """Print each day's rates, newest first. With --out, also fetch the vocabularies, tomorrow's among them.

    A day has no rates if it has no events, or if its window has none. --json lists tomorrow's vocabularies under
    upcoming.

    Example: voxfit results --brokers localhost:9092 --app-id voxfit --wait-for 2011-10-11 --out vocabularies
    """
    findings = voxfit.kafka.results(
        app_id=app_id,
        wait_for=wait_for,
        timeout=timeout,
        since=since,
        out=out,
        vocabulary_format=vocabulary_format,
        allow_incomplete=allow_incomplete,
        words=False,
        **keywords(connection),
    )
    show(findings, out, as_json)
    if (newest := findings.upcoming) and newest in findings.vocabularies:
        logger.info("The newest vocabularies are trained on %s, in %s.", newest, out)
    if findings.upcoming_reasons:
        logger.warning("The newest vocabularies are incomplete. %s", " ".join(findings.upcoming_reasons))


@configurable
def status(*, app_id: AppId, as_json: JsonFlag = False, config: ConfigFile = None, connection: KafkaGroup) -> None:
    """Show the workers' lag, open days, and late and rejected events. It works while no worker runs.

    Example: voxfit status --brokers localhost:9092 --app-id voxfit
    """
    found = voxfit.kafka.status(app_id=app_id, **keywords(connection))
    if as_json:
        print_json(found.document)
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in found.rejected_by_reason.items())
    left_out = {"Filtered": found.filtered, "Before start": found.before_start}
    lines = {
        "Topic": found.topic,
        "Workers": "unknown" if found.workers is None else found.workers,
        "Lag": f"{found.lag:,}",
        "Open days": _days(found.open_days),
        "Closing days": _days(found.closing_days),
        "Last result": found.last_result or "none",
        "Complete": " ".join(["no.", *found.reasons]) if found.reasons else "yes" if found.last_result else "-",
        "Events": f"{found.events:,}",
        "Empty": f"{found.empty:,}",
        **{name: f"{count:,}" for name, count in left_out.items() if count},
        "Late": f"{found.late:,}",
        "Rejected": f"{found.rejected:,} ({reasons})" if reasons else 0,
    }
    print(*(f"{name:<14}{value}" for name, value in lines.items()), "", sep="\n")
    rows = [
        [str(part.partition), f"{part.position:,}", f"{part.lag:,}", str(part.event_time or "none")]
        for part in found.partitions
    ]
    print_table(["Partition", "Counted to", "Lag", "Event time"], rows)


def _days(days: list[date]) -> str:
    return f"{len(days)} from {days[0]} to {days[-1]}" if len(days) > 3 else ", ".join(map(str, days)) or "none"
