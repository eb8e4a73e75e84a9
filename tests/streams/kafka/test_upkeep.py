from collections import Counter
from unittest.mock import Mock

import pytest

from voxfit_models.errors import VoxfitError
from voxfit_streams.kafka.protocol.topics import Topics
from voxfit_streams.kafka.runtime import upkeep

TOPICS, SHARDS = Topics("study"), 4


def cluster(knows):
    """`knows` says, by how often a topic has been asked for, whether the broker that answers has heard of it."""
    asked = Counter()

    def partitions(topic):
        asked[topic] += 1
        return knows(asked[topic]) * (SHARDS + 1 if topic == TOPICS.changelog else 1)

    return Mock(partitions=partitions, **{"create.return_value": False, "config.return_value": {}}), asked


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_broker_that_lags_behind_the_others_stops_no_worker(monkeypatch, has_begun):
    monkeypatch.setattr(upkeep, "SECONDS_FOR_NEWS", 0)
    keeper = upkeep.Upkeep(TOPICS, SHARDS, None, "queries", None)
    admin, asked = cluster(lambda times: times == 2)
    keeper.look(admin, has_begun)
    assert asked.keys() == TOPICS.configs().keys()
    with pytest.raises(VoxfitError, match="was deleted"):
        keeper.look(cluster(lambda times: False)[0], has_begun=True)
