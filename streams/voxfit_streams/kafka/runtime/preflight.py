"""Looking at the source topic before counting it: its retention, its format and the names of its fields."""

import logging
import time
from dataclasses import replace

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.log import Log, Place, read
from voxfit_streams.kafka.protocol.marker import marked_day
from voxfit_streams.kafka.protocol.messages import Messages
from voxfit_streams.kafka.protocol.settings import Settings
from voxfit_streams.kafka.protocol.topics import DAY_MS, HOUR_MS
from voxfit_streams.kafka.runtime.admin import Admin
from voxfit_streams.logs.messages import shows_guests, with_fields_of
from voxfit_streams.logs.records import FILTERED

logger = logging.getLogger(__name__)

SAMPLE_MESSAGES, SPOTS_A_PARTITION, FEWEST_A_SPOT = 8000, 8, 20
ENOUGH_TO_JUDGE = 10
MARGIN_MS = 6 * HOUR_MS


def wait_for_source(admin: Admin, topic: str) -> None:
    if not admin.partitions(topic):
        logger.warning("Topic %s does not exist. Waiting for it.", topic)
    while not admin.partitions(topic):
        time.sleep(0.5)


def check_retention(admin: Admin, settings: Settings) -> None:
    """A day's events are read again after it closes, and Kafka is the only place that keeps them."""
    config, needed = admin.config(settings.topic), DAY_MS + settings.grace * 1000 + MARGIN_MS
    if 0 <= int(config.get("retention.ms", -1)) < needed:
        logger.warning(
            "Topic %s keeps events for %.0f hours, so results will be incomplete. Raise retention.ms to %.0f hours.",
            *(settings.topic, int(config["retention.ms"]) / HOUR_MS, needed / HOUR_MS),
        )
    if "compact" in config.get("cleanup.policy", ""):
        logger.warning("Topic %s is compacted, which removes events. Set cleanup.policy to delete.", settings.topic)


async def sample(log: Log, settings: Settings) -> list[bytes]:
    """Messages from evenly spaced spots of each partition, both ends among them."""
    ends, values = await log.ends(settings.topic), []
    size = max(SAMPLE_MESSAGES // (SPOTS_A_PARTITION * len(ends)), FEWEST_A_SPOT)
    for partition, end in ends.items():
        [head] = await log.fetch(settings.topic, [Place(partition, 0, 1)])
        position = head.start
        for spot in np.linspace(position, max(end - size, position), SPOTS_A_PARTITION).astype(int).tolist():
            place, position = Place(partition, max(spot, position), spot + size), spot + size
            messages = Messages([chunk async for chunk in read(log, settings.topic, place)])
            if messages.count:
                values += messages.sample(np.arange(messages.count), settings)
    return [value for value in values if value and marked_day(value) is None]


def with_field_names(settings: Settings, messages: list[bytes], at_least: int = ENOUGH_TO_JUDGE) -> Settings:
    """Recognise the fields, as in a recorded log. While there are too few messages to tell, they stay unknown."""
    try:
        return replace(settings, log=with_fields_of(messages, settings.log))
    except VoxfitError as error:
        if sum(map(_looks_like_json, messages)) >= at_least:
            if not settings.knows_fields or len(settings.parser.parse(messages).events):
                raise VoxfitError(f"Topic {settings.topic}: {error}") from None
            logger.warning("Topic %s may hold no search yet: %s", settings.topic, error)
    return settings


def with_guests_judged(settings: Settings, messages: list[bytes]) -> Settings:
    return replace(settings, has_guests=settings.knows_fields and shows_guests(messages, settings.log))


def require_events(settings: Settings, messages: list[bytes], at_least: int = ENOUGH_TO_JUDGE) -> None:
    """Refuse a topic whose sample shows that its format or the options are wrong."""
    topic = settings.topic
    if len(messages) >= at_least and not any(map(_looks_like_json, messages)):
        advice = 'Each must look like {"cookie": "...", "timestamp": "...", "query": "..."}.'
        if not settings.schema_registry and all(message.startswith(b"\0") for message in messages):
            advice = "They look as if a Schema Registry holds their schema: give --schema-registry."
        raise VoxfitError(f"Topic {topic} is not JSON: none of {len(messages):,} messages is a JSON object. {advice}")
    if not settings.knows_fields:
        return
    batch, many = settings.parser.parse(messages), at_least * ENOUGH_TO_JUDGE
    if sum(batch.rejected.values()) >= many and not len(batch.events) and not batch.count(FILTERED):
        reasons = ", ".join(f"{count:,} {why}" for why, count in batch.rejected.items())
        raise VoxfitError(
            f"No message sampled from topic {topic} is a query event ({reasons}). "
            "Check --time-field, --query-field and --time-format."
        )
    cookies = batch.events.cookies
    if settings.rules.min_cookies > 1 and len(batch.events) >= many and not (cookies.ends > cookies.starts).any():
        raise VoxfitError(f"No query sampled from topic {topic} has a cookie. Give --cookie-field or --no-cookies.")


def _looks_like_json(message: bytes) -> bool:
    return b"{" in message.lstrip()[:4]
