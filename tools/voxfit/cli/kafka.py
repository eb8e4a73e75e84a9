"""worker, publish, results and status."""

import logging
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import voxfit
from voxfit.cli.configuration import ConfigFile, configurable
from voxfit.cli.findings import show
from voxfit.cli.options import (
    DEFAULT_LOG_OPTIONS,
    DEFAULT_RULES,
    LogGroup,
    LogPaths,
    OutFolder,
    RuleGroup,
    VocabularyFormat,
    keywords,
)
from voxfit.cli.terminal import JsonFlag, print_json, print_table, progress_display
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.logs.options import LogOptions

logger = logging.getLogger(__name__)

KafkaGroup = Annotated[Connection, Parameter(name="*", group="Kafka options")]
Topic = Annotated[str, Parameter(help="The topic of query events.")]
AppId = Annotated[str, Parameter(help="The study's name: its consumer group, and the start of its topics' names.")]


@dataclass(frozen=True, kw_only=True)
class MessageOptions:
    """The log options that apply to a topic's messages."""

    cookie_field: str | None = None
    """The field that identifies a user or session, as a dotted path."""
    time_field: str | None = None
    """The field with the event's time."""
    query_field: str | None = None
    """The field with the query."""
    time_format: str | None = None
    """A strptime format, for times that are neither ISO 8601 nor an epoch."""
    timezone: str = LogOptions.timezone
    """The zone whose calendar days count, and that of times without an offset."""
    encoding: str = LogOptions.encoding
    """The messages' text encoding, such as cp1252."""
    where: str | None = None
    """Keep only the messages for which this SQL condition holds."""
    no_cookies: bool = False
    """The messages have no cookies: drop the cookie rule and the per-cookie figures."""
    max_rejected: float = LogOptions.max_rejected
    """The share of rejected messages above which the worker warns."""


MessageGroup = Annotated[MessageOptions, Parameter(name="*", group="Message options")]
DEFAULT_MESSAGE_OPTIONS = MessageOptions()


@configurable
def worker(
    *,
    topic: Topic,
    app_id: AppId,
    state: Annotated[Path, Parameter(help="This worker's folder for RocksDB. Kafka can restore all of it.")],
    window: Annotated[int, Parameter(help="Days of training before each test day.")] = 7,
    grace: Annotated[str, Parameter(help="How long past its end a day still takes events, in event time.")] = "1h",
    start: Annotated[date | None, Parameter(help="The first day to count. Default: the topic's earliest.")] = None,
    check: Annotated[Path | None, Parameter(help="A word list, lexicon or ARPA model to score every day too.")] = None,
    secret_file: Annotated[
        Path | None, Parameter(help="The key of all stored hashes, the same for every worker. Made on first use.")
    ] = None,
    http: Annotated[str, Parameter(help="Where to serve /metrics, /healthz and /readyz.")] = "127.0.0.1:6066",
    idle: Annotated[str, Parameter(help="A partition that is silent this long holds no day open.")] = "1m",
    shards: Annotated[int, Parameter(help="Parts into which the tables are split among workers.")] = 8,
    replicas: Annotated[int | None, Parameter(help="Copies of the study's topics. Default: up to 3.")] = None,
    session_timeout: Annotated[str, Parameter(help="After this silence, others take a worker's share.")] = "10s",
    log_level: Annotated[Literal["debug", "info", "warning"], Parameter(help="How much to log.")] = "info",
    config: ConfigFile = None,
    connection: KafkaGroup,
    rules: RuleGroup = DEFAULT_RULES,
    options: MessageGroup = DEFAULT_MESSAGE_OPTIONS,
) -> None:
    """Count a topic's queries, and publish each day's vocabularies and OoV rates. More workers share the work.

    Example: voxfit worker --brokers localhost:9092 --topic queries --app-id voxfit --state state
    """
    logging.getLogger("voxfit_streams").setLevel(log_level.upper())
    voxfit.kafka.worker(
        topic=topic,
        app_id=app_id,
        state=state,
        window=window,
        grace=grace,
        start=start,
        check=check,
        secret_file=secret_file,
        http=http,
        idle=idle,
        shards=shards,
        replicas=replicas,
        session_timeout=session_timeout,
        **keywords(connection, rules, options),
    )


@configurable
def publish(
    logs: Annotated[LogPaths, Parameter(show_default=False)] = [],  # noqa: B006
    /,
    *,
    topic: Topic,
    close: Annotated[bool, Parameter(help="Tell the workers that the log's last day is over.")] = False,
    close_day: Annotated[date | None, Parameter(help="In place of a log: tell them that this day is over.")] = None,
    partitions: Annotated[int, Parameter(help="Partitions of the topic, if it must be created.")] = 4,
    as_json: JsonFlag = False,
    config: ConfigFile = None,
    connection: KafkaGroup,
    options: LogGroup = DEFAULT_LOG_OPTIONS,
) -> None:
    """Send recorded logs to a topic as JSON events, in order of time.

    Example: voxfit publish logs/ --brokers localhost:9092 --topic queries --close
    """
    with progress_display() as progress:
        sent = voxfit.kafka.publish(
            logs or None,
            topic=topic,
            close=close,
            close_day=close_day,
            partitions=partitions,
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
    wait_for: Annotated[date | None, Parameter(help="Wait until this day has its result.")] = None,
    timeout: Annotated[str, Parameter(help="How many seconds to wait.")] = "600",
    since: Annotated[date | None, Parameter(help="Leave out test days before this one.")] = None,
    out: OutFolder = None,
    vocabulary_format: VocabularyFormat = "words",
    as_json: JsonFlag = False,
    config: ConfigFile = None,
    connection: KafkaGroup,
) -> None:
    """Print each day's rates, newest first. With --out, also fetch the vocabularies, tomorrow's among them.

    Example: voxfit results --brokers localhost:9092 --app-id voxfit --wait-for 2011-10-11 --out vocabularies
    """
    findings = voxfit.kafka.results(
        app_id=app_id,
        wait_for=wait_for,
        timeout=timeout,
        since=since,
        out=out,
        vocabulary_format=vocabulary_format,
        words=False,
        **keywords(connection),
    )
    show(findings, out, as_json)
    if (newest := findings.upcoming) and newest in findings.vocabularies:
        doubt = "" if findings.upcoming_complete else " They are incomplete: retention had removed events."
        logger.info("The newest vocabularies are trained on %s, in %s.%s", newest, out, doubt)


@configurable
def status(*, app_id: AppId, as_json: JsonFlag = False, config: ConfigFile = None, connection: KafkaGroup) -> None:
    """Show the workers' lag, open days, and late and rejected events.

    Example: voxfit status --brokers localhost:9092 --app-id voxfit
    """
    found = voxfit.kafka.status(app_id=app_id, **keywords(connection))
    if as_json:
        print_json(found.document)
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in found.rejected_by_reason.items())
    lines = {
        "Topic": found.topic,
        "Workers": "unknown" if found.workers is None else found.workers,
        "Lag": f"{found.lag:,}",
        "Open days": _days(found.open_days),
        "Closing days": _days(found.closing_days),
        "Last result": found.last_result or "none",
        "Events": f"{found.events:,}",
        "Empty": f"{found.empty:,}",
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
