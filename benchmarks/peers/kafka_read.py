"""The floor for any consumer: confluent-kafka reading a topic and doing nothing. Prints events and CPU-seconds."""

import sys
import time
import uuid

from confluent_kafka import Consumer

brokers, topic, events = sys.argv[1], sys.argv[2], int(sys.argv[3])
consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        "group.id": uuid.uuid4().hex,
        "auto.offset.reset": "earliest",
        "fetch.queue.backoff.ms": 10,
    }
)
consumer.subscribe([topic])
read, start = 0, time.process_time()
while read < events:
    read += len([message.value() for message in consumer.consume(10_000, timeout=0.1)])
print(read, time.process_time() - start)
consumer.close()
