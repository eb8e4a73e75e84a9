"""What a worker checks and creates before it joins its group."""

import logging
import time

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.log import Log, as_bytes
from voxfit_streams.kafka.protocol.marker import marked_day
from voxfit_streams.kafka.protocol.study import LiveStudy
from voxfit_streams.kafka.protocol.topics import DAY_MS, HOUR_MS
from voxfit_streams.kafka.runtime.admin import Admin
from voxfit_streams.logs.messages import with_fields_of
from voxfit_streams.logs.records import EMPTY, FILTERED

logger = logging.getLogger(__name__)

SAMPLE_MESSAGES = 1000
ENOUGH_TO_JUDGE = 10
MARGIN_MS = 6 * HOUR_MS


def wait_for_source(admin: Admin, topic: str) -> None:
    if not admin.partitions(topic):
        logger.warning("Topic %s does not exist. Waiting for it.", topic)
    while not admin.partitions(topic):
        time.sleep(0.5)


def check_retention(admin: Admin, study: LiveStudy) -> None:
    """A day's events are read again after it closes, and Kafka is the only place that keeps them."""
    topic = study.settings.topic
    config, needed = admin.config(topic), DAY_MS + study.clock.grace * 1000 + MARGIN_MS
    if 0 <= int(config.get("retention.ms", -1)) < needed:
        logger.warning(
            "Topic %s keeps events for %.0f hours, so results will be incomplete. Raise retention.ms to %.0f hours.",
            *(topic, int(config["retention.ms"]) / HOUR_MS, needed / HOUR_MS),
        )
    if "compact" in config.get("cleanup.policy", ""):
        logger.warning("Topic %s is compacted, which removes events. Set cleanup.policy to delete.", topic)


def create_topics(admin: Admin, study: LiveStudy, replicas: int | None) -> None:
    for topic, config in study.topics.configs().items():
        # The changelog has a partition for each shard, and one that all workers share.
        partitions = study.settings.shards + 1 if topic == study.topics.changelog else 1
        if not admin.create(topic, partitions, config, replicas):
            found, actual = admin.partitions(topic), admin.config(topic)
            wrong = [f"{partitions} partitions, not {found}"] if found != partitions else []
            for name in ("cleanup.policy", "retention.bytes", *["retention.ms"] * (topic == study.topics.ledger)):
                if actual and actual[name] != str(config[name]):
                    wrong.append(f"{name}={config[name]}, not {actual[name]}")
            if wrong:
                raise VoxfitError(f"Topic {topic} must have {' and '.join(wrong)}. Change it, or use a new --app-id.")


async def sample(log: Log, topic: str) -> list[bytes]:
    """Messages from both ends of each partition."""
    values: list[bytes] = []
    for partition, end in (await log.ends(topic)).items():
        head = await log.fetch(topic, partition, 0)
        values += as_bytes(head.values.take(slice(SAMPLE_MESSAGES)))
        values += as_bytes((await log.fetch(topic, partition, max(end - SAMPLE_MESSAGES, head.end))).values)
    return [value for value in values if value and marked_day(value) is None]


def with_field_names(study: LiveStudy, messages: list[bytes]) -> LiveStudy:
    """Recognise the fields, as in a recorded log. Too few messages to judge by are taken to have the default names."""
    options = study.settings.log
    try:
        return study.reading(with_fields_of(messages, options))
    except VoxfitError as error:
        if sum(map(_looks_like_json, messages)) >= ENOUGH_TO_JUDGE:
            raise VoxfitError(f"Topic {study.settings.topic}: {error}") from None
    return study.with_fields({"cookie_field": "cookie", "time_field": "timestamp", "query_field": "query"})


def require_events(study: LiveStudy, messages: list[bytes], at_least: int = ENOUGH_TO_JUDGE) -> None:
    """Refuse a topic whose sample holds no event: its format or the options must be wrong."""
    topic, batch = study.settings.topic, study.parser.parse(messages)
    if len(messages) >= at_least and not any(map(_looks_like_json, messages)):
        raise VoxfitError(
            f"Topic {topic} is not JSON: none of {len(messages):,} messages is a JSON object. "
            'Each must look like {"cookie": "...", "timestamp": "...", "query": "..."}.'
        )
    if len(messages) >= at_least * ENOUGH_TO_JUDGE and not len(batch.events) and not batch.count(FILTERED):
        reasons = ", ".join(
            f"{count:,} {why}" for why, count in (batch.rejected | {"empty": batch.count(EMPTY)}).items()
        )
        raise VoxfitError(
            f"No message sampled from topic {topic} is a query event ({reasons}). "
            "Check --time-field, --query-field and --time-format."
        )
    cookies, needs_cookies = batch.events.cookies, study.settings.rules.min_cookies > 1
    if needs_cookies and len(batch.events) >= at_least * ENOUGH_TO_JUDGE and not (cookies.ends > cookies.starts).any():
        raise VoxfitError(f"No query sampled from topic {topic} has a cookie. Give --cookie-field or --no-cookies.")


def _looks_like_json(message: bytes) -> bool:
    return b"{" in message.lstrip()[:4]
