"""Topics, offsets and plain reads, through kafka-python."""

import asyncio
import logging
import ssl
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.connection import Connection, silence_libraries

logger = logging.getLogger(__name__)

CONNECT_MS = 10_000
READ_MS = 15_000
READ_SIZES = (1 << 20, 1 << 18, 1 << 16, *[1 << 14] * 37)
"""For ten minutes of tries. A fetch that would exceed the client's quota gets nothing, so they grow smaller."""
SAFE_REPLICAS = 3
LOGIN_REFUSED = "Kafka refuses the login. Check --sasl-mechanism, and the user name and password or the token."
USUAL_MESSAGE_BYTES, MAX_VALUE_BYTES = 1_048_588, 900_000


class Unreachable(VoxfitError):
    """No broker answers, which may pass."""


class Admin:
    """The requests that wait for their answer. `administer` makes one."""

    def __init__(self, connection: Connection, client: KafkaAdminClient) -> None:
        self._connection, self._client = connection, client

    def partitions(self, topic: str) -> int:
        """0 if there is no such topic."""
        [description] = self._client.describe_topics([topic])
        if description["error_code"] == errors.TopicAuthorizationFailedError.errno:
            raise errors.TopicAuthorizationFailedError(topic)
        return len(description["partitions"])

    def identity(self, topic: str) -> str | None:
        """Differs if a topic is deleted and created again."""
        return self._client.describe_topics([topic])[0].get("topic_id")

    def create(self, topic: str, partitions: int, config: Mapping[str, object], replicas: int | None = None) -> bool:
        """Create a topic if it is missing, by default so that it survives the loss of a broker."""
        if self.partitions(topic):
            return False
        replicas = replicas or min(len(self._client.describe_cluster()["brokers"]), SAFE_REPLICAS)
        in_sync = 2 if replicas >= SAFE_REPLICAS else 1
        configs = {name: str(value) for name, value in {**config, "min.insync.replicas": in_sync}.items()}
        layout = {"num_partitions": partitions, "replication_factor": replicas}
        try:
            if not self._accepts(topic, layout, configs):
                refused = [name for name, value in configs.items() if not self._accepts(topic, layout, {name: value})]
                configs = {name: value for name, value in configs.items() if name not in refused}
                if configs:
                    logger.warning("The cluster keeps its own %s for topic %s.", ", ".join(refused), topic)
            self._client.create_topics({topic: {**layout, "configs": configs}}, wait_for_metadata=True)
        except errors.TopicAlreadyExistsError:
            self._client.wait_for_topics([topic])
            return False
        return True

    def config(self, topic: str, only_its_own: bool = False) -> dict[str, str]:
        """Empty if we may not read it. A managed cluster may leave some settings out."""
        try:
            described = self._client.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
        except errors.TopicAuthorizationFailedError:
            return {}
        return {
            name: entry["value"]
            for name, entry in described.get("topic", {}).get(topic, {}).items()
            if entry["value"] is not None and (not only_its_own or entry["config_source"] == "DYNAMIC_TOPIC_CONFIG")
        }

    def try_to_set(self, topic: str, config: Mapping[str, object]) -> None:
        """Whether the cluster allowed it shows in the topic's config."""
        for name, value in config.items():
            with suppress(errors.BrokerResponseError):
                resource = ConfigResource("TOPIC", topic, {name: str(value)})
                self._client.alter_configs([resource], raise_on_unknown=False)

    def max_value_bytes(self, topic: str) -> int:
        """What fits one record, with room for a key and headers."""
        return min(int(self.config(topic).get("max.message.bytes", USUAL_MESSAGE_BYTES)) * 7 // 8, MAX_VALUE_BYTES)

    def starts(self, topic: str) -> dict[int, int]:
        return self._offsets(topic, OffsetSpec.EARLIEST)

    def ends(self, topic: str) -> dict[int, int]:
        return self._offsets(topic, OffsetSpec.LATEST)

    def members(self, group: str) -> int | None:
        """None if Kafka cannot or will not say."""
        try:
            return len(self._client.describe_groups([group])[group]["members"])
        except errors.BrokerResponseError:
            return None

    def trim(self, topic: str, before: int) -> None:
        self._client.delete_records({TopicPartition(topic, 0): before})

    def read(self, topic: str, offset: int = 0) -> Iterator[tuple[int, bytes | None, bytes | None]]:
        """The offset, key and value of each record that a topic with one partition holds now, from `offset` on."""
        end, partition = self.ends(topic)[0], TopicPartition(topic, 0)
        if max(offset, self.starts(topic)[0]) >= end:
            return
        options = {"auto_offset_reset": "earliest", "consumer_timeout_ms": READ_MS, "allow_auto_create_topics": False}
        options |= self._connection.client_options(asynchronous=False)
        for size in READ_SIZES:
            with closing(KafkaConsumer(**options, max_partition_fetch_bytes=size)) as consumer:
                consumer.assign([partition])
                consumer.seek(partition, offset)
                for record in consumer:
                    yield record.offset, record.key, record.value
                    if (offset := record.offset + 1) >= end:
                        return
            self.ends(topic)  # fails if Kafka is down
            logger.warning("Kafka gives no records of topic %s for now. A quota may hold them back.", topic)
        raise errors.KafkaTimeoutError

    def _accepts(self, topic: str, layout: dict[str, int], configs: dict[str, str]) -> bool:
        """Managed clusters refuse settings that they do not let their users choose."""
        try:
            self._client.create_topics({topic: {**layout, "configs": configs}}, validate_only=True)
        except errors.InvalidConfigurationError, errors.PolicyViolationError, errors.InvalidRequestError:
            return False
        return True

    def _offsets(self, topic: str, which: OffsetSpec) -> dict[int, int]:
        wanted = {TopicPartition(topic, partition): which for partition in range(self.partitions(topic))}
        found = self._client.list_partition_offsets(wanted) if wanted else {}
        return {partition.partition: answer.offset for partition, answer in sorted(found.items())}


@contextmanager
def administer(connection: Connection) -> Iterator[Admin]:
    """Kafka's errors inside the block become messages for the user."""
    silence_libraries()
    options = connection.client_options(asynchronous=False)
    if connection.uses_tokens:
        try:
            options["sasl_oauth_token_provider"].token()  # kafka-python would hide why there is none
        except ConnectionError as error:
            raise Unreachable(str(error)) from None
    try:
        with closing(KafkaAdminClient(**options, bootstrap_timeout_ms=CONNECT_MS)) as client:
            yield Admin(connection, client)
    except errors.AuthorizationError as error:
        raise VoxfitError(f"Kafka refuses access: {error}. Check the ACLs.") from None
    except errors.KafkaError as error:
        if isinstance(error, errors.BrokerResponseError) and not error.retriable:
            raise VoxfitError(f"Kafka refuses the request: {error}") from None
        asyncio.run(_require_handshake(connection))
        raise Unreachable(
            f"No answer from Kafka at {connection.brokers} ({type(error).__name__}). "
            "Check --brokers, and the --tls and --sasl options."
        ) from None


async def _require_handshake(connection: Connection) -> None:
    """kafka-python reports a refused certificate or login as a timeout. One more attempt finds the cause."""
    import aiokafka.conn
    import aiokafka.errors
    from aiokafka.protocol.metadata import MetadataRequest

    options = connection.client_options()
    host, port, _ = aiokafka.conn.get_ip_port_afi(options.pop("bootstrap_servers")[0])
    try:
        with closing(await aiokafka.conn.create_conn(host, port, request_timeout_ms=CONNECT_MS, **options)) as made:
            # aiokafka does not notice that a token was refused, but the next answer is then empty.
            if connection.uses_tokens and not (await made.send(MetadataRequest([]))).brokers:
                raise VoxfitError(LOGIN_REFUSED)
    except ssl.SSLCertVerificationError as error:
        raise VoxfitError(f"The broker's certificate is not valid: {error.verify_message}. Check --tls-ca.") from None
    except aiokafka.errors.SaslAuthenticationFailed, aiokafka.errors.UnsupportedSaslMechanismError:
        raise VoxfitError(LOGIN_REFUSED) from None
    except OSError, aiokafka.errors.KafkaError:
        pass
