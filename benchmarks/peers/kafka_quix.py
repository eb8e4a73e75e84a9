"""Words counted per day in Quix Streams, in RocksDB with a changelog. Prints events and CPU-seconds.

It does less than a worker: no shuffle between partitions, no cookie rule, no scoring, and start-up is not timed.
"""

import sys
import tempfile
import time
import uuid

from quixstreams import Application

brokers, topic, events = sys.argv[1], sys.argv[2], int(sys.argv[3])
read, start = 0, 0.0


def count(event, state):
    global read, start
    read, start = read + 1, start or time.process_time()
    day = event["timestamp"][:10]
    for word in event["query"].lower().split():
        if word.isalpha():
            key = f"{day} {word}"
            state.set(key, state.get(key, 0) + 1)


with tempfile.TemporaryDirectory() as folder:
    app = Application(
        brokers, consumer_group=uuid.uuid4().hex, auto_offset_reset="earliest", state_dir=folder, loglevel="ERROR"
    )
    app.dataframe(app.topic(topic)).update(count, stateful=True)
    app.run(count=events, collect=False)
    print(read, time.process_time() - start)
