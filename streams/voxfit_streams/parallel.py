"""An ordered map over threads, for work that runs without the GIL."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from voxfit_models.native.compiled import CORES

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 8
"""More would only wait for the one thread that folds their results."""


def ordered_map(
    function: Callable[[Item], Result], items: Iterator[Item], threads: int = MAX_THREADS
) -> Generator[Result]:
    """Items are drawn on a thread of their own, and only a few are in flight, however slow the consumer is."""
    threads = max(1, min(CORES - 1, threads))  # a core is left for those who draw and consume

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


def drawn_ahead(items: Iterator[Item]) -> Generator[Item]:
    """The same items, made on another thread while the consumer works on earlier ones."""
    return ordered_map(lambda item: item, items, threads=1)
