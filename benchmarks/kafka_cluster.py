"""Three brokers on loopback, which are also each other's controllers."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from deploy.local_kafka import LocalKafka

BROKERS = 3
PROPERTIES = {
    "offsets.topic.replication.factor": BROKERS,
    # A killed broker's partitions get new leaders after this long.
    "broker.session.timeout.ms": 3000,
    "broker.heartbeat.interval.ms": 500,
}


class LocalCluster:
    """Stands in for a `LocalKafka`."""

    def __init__(self, folder: Path) -> None:
        self.brokers = {node: LocalKafka(folder / str(node), properties=PROPERTIES) for node in range(1, BROKERS + 1)}
        self.address, self.java = ",".join(broker.address for broker in self.brokers.values()), self.brokers[1].java
        controllers = {node: broker.properties["controller.quorum.voters"] for node, broker in self.brokers.items()}
        voters = ",".join(f"{node}@{voter.partition('@')[2]}" for node, voter in controllers.items())
        for node, broker in self.brokers.items():
            broker.cluster_id = self.brokers[1].cluster_id
            broker.properties |= {"node.id": node, "controller.quorum.voters": voters}

    def __enter__(self) -> Self:
        with ThreadPoolExecutor(BROKERS) as pool:  # none is ready before most of them run
            list(pool.map(LocalKafka.start, self.brokers.values()))
        return self

    def __exit__(self, *error: object) -> None:
        for broker in self.brokers.values():
            broker.kill()
