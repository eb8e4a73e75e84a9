"""Making a study's own topics, and keeping them fit while it runs."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.connection import Connection
from voxfit_streams.kafka.protocol.topics import Topics
from voxfit_streams.kafka.runtime.admin import Admin, Unreachable, administer

logger = logging.getLogger(__name__)

FEWEST_RETAINED_BYTES = 1 << 30
"""Some managed clusters always limit a partition's size, but far above what a ledger needs."""
FEWEST_VALUE_BYTES = 50_000
SHORTEST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 3, 60
LOOKS_FOR_A_TOPIC, SECONDS_FOR_NEWS = 4, 0.5
"""The news of a topic that another worker has just made takes a moment to reach every broker."""


class Upkeep:
    """The topics of one study, and the source topic that it was begun on."""

    def __init__(self, topics: Topics, shards: int, replicas: int | None, source: str, source_id: str | None) -> None:
        self._topics, self._shards, self._replicas = topics, shards, replicas
        self._source, self._source_id = source, source_id
        self._due, self._stopped = threading.Event(), threading.Event()
        self.failure: VoxfitError | None = None

    def look(self, admin: Admin, has_begun: bool) -> None:
        """Create what is missing, mend what can be mended, and refuse the rest."""
        topics = self._topics
        if self._source_id and admin.partitions(self._source) and admin.identity(self._source) != self._source_id:
            raise VoxfitError(f"Topic {self._source} was created anew since the study began. Use a new --app-id.")
        for topic, config in topics.configs().items():
            is_output = topic in (topics.results, topics.vocabularies)
            if has_begun and not is_output and self._stays_missing(admin, topic):
                raise VoxfitError(f"Topic {topic} was deleted, and the study's counts with it. Use a new --app-id.")
            # The changelog has a partition for each shard, and one that all workers share.
            partitions = self._shards + 1 if topic == topics.changelog else 1
            if admin.create(topic, partitions, config, self._replicas):
                if has_begun:
                    logger.warning("Topic %s was deleted. It is made anew, without its earlier days.", topic)
            elif has_begun and is_output and admin.config(topic) and not admin.config(topic, only_its_own=True):
                admin.try_to_set(topic, config)  # it was deleted, and a reader has made it anew by asking for it
            if wrong := self._faults(admin, topic, partitions):
                raise VoxfitError(f"Topic {topic} must have {' and '.join(wrong)}. Change it, or use a new --app-id.")

    def max_value_bytes(self, admin: Admin) -> int:
        limit, topic = min((admin.max_value_bytes(topic), topic) for topic in self._topics.configs())
        if limit < FEWEST_VALUE_BYTES:
            raise VoxfitError(f"Topic {topic} takes too small records. Raise its max.message.bytes to 1048588.")
        return limit

    def look_soon(self) -> None:
        self._due.set()

    @contextmanager
    def in_background(self, connection: Connection) -> Iterator[None]:
        """Look now and then, on a thread that cannot delay the worker's stop. What is wrong shows in `failure`."""
        threading.Thread(target=self._watch, args=(connection,), daemon=True).start()
        try:
            yield
        finally:
            self._stopped.set()

    def _watch(self, connection: Connection) -> None:
        was_wrong = False
        while not self._stopped.wait(SHORTEST_PAUSE_SECONDS):
            self._due.wait(LONGEST_PAUSE_SECONDS)
            self._due.clear()
            try:
                with suppress(Unreachable), administer(connection) as admin:
                    if not self._stopped.is_set():
                        self.look(admin, has_begun=True)
            except VoxfitError as error:
                # A broker that is starting may not know every topic yet, so only a fault seen twice counts.
                self.failure, was_wrong = error if was_wrong else None, True
                self.look_soon()
            else:
                was_wrong = False

    def _stays_missing(self, admin: Admin, topic: str) -> bool:
        for _ in range(LOOKS_FOR_A_TOPIC):
            if admin.partitions(topic):
                return False
            time.sleep(SECONDS_FOR_NEWS)
        return True

    def _faults(self, admin: Admin, topic: str, partitions: int) -> list[str]:
        found, actual, wanted = admin.partitions(topic), admin.config(topic), self._topics.configs()[topic]
        # The broker that answers may not have heard of a new topic yet.
        wrong = [f"{partitions} partitions, not {found}"] if found not in (0, partitions) else []
        names = ["cleanup.policy", "retention.ms"] if topic == self._topics.ledger else ["cleanup.policy"]
        if wanted["cleanup.policy"] == "delete" and 0 <= int(actual.get("retention.bytes", -1)) < FEWEST_RETAINED_BYTES:
            names.append("retention.bytes")
        differing = [name for name in names if name in actual and actual[name] != str(wanted[name])]
        return wrong + [f"{name}={wanted[name]}, not {actual[name]}" for name in differing]
