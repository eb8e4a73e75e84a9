"""The faults that a soak does to its workers and brokers."""

import random
import shutil
import signal
import time
from collections.abc import Callable

from kafka import KafkaAdminClient

from benchmarks.kafka_cluster import LocalCluster
from benchmarks.kafka_rig import SESSION_SECONDS, Rig

FAULTS = ("kill", "join_and_leave", "freeze", "delete_state", "kill_leader", "quota", "change")
QUOTA_BYTES = 50_000
CHANGES = {
    "--window": (1, 2, 3, 4),
    "--thresholds": ("960,60,15", "240,30", "20"),
    "--target": (0.01, 0.1, 0.25),
    "--where": ("", "shop != 0", "shop != 1"),
    "--query-field": ("query", "q"),
}


class Faults:
    def __init__(self, rig: Rig, rng: random.Random) -> None:
        self._rig, self._rng, self._has_quota = rig, rng, False
        self.options = {name: values[0] for name, values in CHANGES.items()} | {"--window": 3}

    def start(self, name: str) -> None:
        self._rig.start(name, *(word for option in self.options.items() for word in option))

    def inflict(self, fault: str, feed: Callable[[], None]) -> None:
        """Feed the workers, and strike while they are busy with it."""
        rig, rng = self._rig, self._rng
        for name in rig.workers:
            rig.wait_until_joined(name)
        victim = rng.choice(sorted(rig.workers))
        if fault == "join_and_leave":
            self.start("visitor")
            rig.wait_until_joined("visitor")
        feed()
        time.sleep(rng.uniform(0, 2.5))
        if fault == "join_and_leave":
            assert rig.end("visitor") == 0, rig.log("visitor")
        elif fault == "freeze":
            rig.workers[victim].send_signal(signal.SIGSTOP)
            time.sleep(SESSION_SECONDS + rng.uniform(1, 2))
            rig.workers[victim].send_signal(signal.SIGCONT)
        elif fault == "kill_leader":
            self._kill_leader()
        elif fault == "quota":
            self._has_quota = not self._has_quota
            rig.set_quota(QUOTA_BYTES if self._has_quota else None)
        else:
            rig.end(victim, signal.SIGKILL)
            if fault == "delete_state":
                shutil.rmtree(rig.folder / victim)
            if fault == "change":
                name = rng.choice(sorted(CHANGES))
                self.options[name] = rng.choice([value for value in CHANGES[name] if value != self.options[name]])
            self.start(victim)

    def lift_quota(self) -> None:
        if self._has_quota:
            self._rig.set_quota(None)

    def _kill_leader(self) -> None:
        """That of a partition of the source, the ledger or the changelog."""
        rig, broker = self._rig, self._rig.kafka
        if isinstance(broker, LocalCluster):
            with KafkaAdminClient(bootstrap_servers=rig.connection.servers) as admin:
                [topic] = admin.describe_topics(
                    [self._rng.choice([rig.topic, rig.topics.ledger, rig.topics.changelog])]
                )
            broker = broker.brokers.get(self._rng.choice(topic["partitions"])["leader_id"], broker.brokers[1])
        broker.kill()
        broker.start()
