"""Running steps on the threads of this process. A cluster offers the same few methods."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from voxfit_models.native.compiled import CORES
from voxfit_streams.crews.parallel import shared_out

Kept = Any
"""What a step gave. It stays where it was made, until `fetch` brings it or another step takes it as an argument."""

FEWEST_SHARD_ROWS, MOST_SHARD_ROWS = 1 << 17, 1 << 23
"""A smaller shard is not worth a task, and a larger one takes too much memory."""
SHARDS_A_THREAD = 4
MAX_SHARDS = 256


class Crew:
    """Steps must not change their arguments, and must give the same result again: a cluster repeats lost ones."""

    is_remote = False

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads if threads and threads > 0 else CORES

    def run(self, step: Callable[..., Any], *columns: Sequence[Any]) -> list[Kept]:
        """Like `map`. An argument may be a plain value, a kept one, or a list of kept ones."""
        rows = list(zip(*columns, strict=True))
        if min(len(rows), self.threads) <= 1:
            return [step(*row) for row in rows]
        pool = ThreadPoolExecutor(min(len(rows), self.threads))
        try:
            tasks = [pool.submit(step, *row) for row in rows]
            for task in wait(tasks, return_when=FIRST_EXCEPTION).done:
                task.result()
            return [task.result() for task in tasks]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def split(self, parts: int, step: Callable[..., Sequence[Any]], *columns: Sequence[Any]) -> list[list[Kept]]:
        """For a step that gives so many parts: all the first parts, then all the second ones, and so on."""
        results = self.run(step, *columns)
        return [[result[part] for result in results] for part in range(parts)]

    def fetch(self, kept: Sequence[Kept], on_arrival: Callable[[int], None] | None = None) -> list[Any]:
        """`on_arrival` is told the place of each that had to be waited for."""
        return list(kept)

    def gather(self, step: Callable[..., Any], *columns: Sequence[Any]) -> list[Any]:
        return self.fetch(self.run(step, *columns))

    def shards(self, rows: int) -> int:
        """Into how many parts to cut this many rows."""
        for_speed = min(rows // FEWEST_SHARD_ROWS, SHARDS_A_THREAD * self.threads)
        return min(max(for_speed, 1 + rows // MOST_SHARD_ROWS), MAX_SHARDS)

    @contextmanager
    def feeding(
        self, feeds: Sequence[Iterable[Any]], takers: int, on_item: Callable[[Any], None]
    ) -> Iterator[Sequence[Iterable[Any]]]:
        """Arguments for steps that work through these feeds. A thread whose own has run dry helps with the others."""
        with shared_out(feeds, min(takers, self.threads), on_item) as shares:
            yield shares
