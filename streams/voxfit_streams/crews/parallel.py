"""Two ways for threads to share a stream of work that runs without the GIL."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

from voxfit_models.native.compiled import CORES

MAX_THREADS = 8
"""More would only wait for the one thread that takes their results."""


def ordered_map[Item, Result](function: Callable[[Item], Result], items: Iterator[Item]) -> Generator[Result]:
    """Items are drawn on a thread of their own, and only a few are in flight, however slow the consumer is."""
    threads = max(1, min(CORES - 1, MAX_THREADS))  # a core is left for those who draw and consume

    def apply(drawn: Future[list[Item]]) -> list[Result]:
        return [function(item) for item in drawn.result()]

    def draw() -> list[Item]:
        return list(islice(items, 1))

    drawer, workers = ThreadPoolExecutor(1), ThreadPoolExecutor(threads)
    pending: deque[Future[list[Result]]] = deque()
    try:
        while True:
            while len(pending) < threads + 3:
                pending.append(workers.submit(apply, drawer.submit(draw)))
            if not (results := pending.popleft().result()):
                return
            yield results.pop()
    finally:
        for pool in (drawer, workers):
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def shared_out[Item](
    feeds: Sequence[Iterable[Item]], takers: int, on_item: Callable[[Item], None]
) -> Iterator[list[Iterator[Item]]]:
    """An iterator for each taker. It starts on a feed of its own, and goes on to the others. All end with the block."""
    streams, telling, ended = [(threading.Lock(), iter(feed)) for feed in feeds], threading.Lock(), threading.Event()

    def share(first: int) -> Iterator[Item]:
        for lock, stream in streams[first:] + streams[:first]:
            while not ended.is_set():
                with lock:
                    drawn = list(islice(stream, 1))
                if not drawn:
                    break
                with telling:
                    on_item(drawn[0])
                yield drawn.pop()

    try:
        yield [share(taker * len(streams) // takers) for taker in range(takers)]
    finally:
        ended.set()
