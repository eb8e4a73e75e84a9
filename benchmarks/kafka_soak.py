"""Two workers suffer seeded faults while a log streams in. Every row and vocabulary must then equal replay's.

Example: python -m benchmarks.kafka_soak --faults 50 --seed 0
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.kafka_rig import FAULTS, Rig, day_of, write_log
from deploy.local_kafka import LocalKafka

WINDOW = 3


def soak(kafka: LocalKafka, folder: Path, faults: Sequence[str], events_a_day: int, seed: int) -> int:
    """A little over a day of events goes in before each fault, so each strikes both counting and a closing day."""
    rng, log = random.Random(seed), folder / "log.jsonl"
    messages = write_log(log, events_a_day, len(faults) + 1, seed)
    size, first, last = -(-len(messages) // len(faults)), day_of(messages[0]), day_of(messages[-1])
    with Rig(kafka, folder, "--window", WINDOW, "--shards", 4) as rig:
        rig.create_topic(3)
        rig.start("one")
        rig.start("two")
        for place, fault in enumerate(faults):
            print(f"Fault {place + 1} of {len(faults)}: {fault}", flush=True)
            rig.inflict(fault, rng, partial(rig.send, messages[place * size : (place + 1) * size]))
        rig.close(last)
        status = rig.wait_for_day(last)
        assert (status.events, status.late, status.rejected) == (len(messages), 0, 0), status
        rows = rig.compare_with_replay(log, first, last, WINDOW)
        assert [rig.end(name) for name in ("one", "two")] == [0, 0]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--events-a-day", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faults = [FAULTS[place % len(FAULTS)] for place in range(options.faults)]
    random.Random(options.seed).shuffle(faults)
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as name, LocalKafka(Path(name) / "kafka") as kafka:
        rows = soak(kafka, Path(name), faults, options.events_a_day, options.seed)
    print(f"After {dict(Counter(faults))}, in {time.monotonic() - start:.0f} s,")
    print(f"all {rows} result rows and their vocabularies equal replay's.")


if __name__ == "__main__":
    main()
