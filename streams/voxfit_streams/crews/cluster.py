"""Running steps on a Dask cluster, which schedules them, moves their results, and repeats those that it loses."""

import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from operator import getitem
from typing import Any

from voxfit_models.errors import VoxfitError
from voxfit_streams.crews.crew import Crew, Kept
from voxfit_streams.crews.sealing import Seal, hand_over, perform

SECONDS_TO_CONNECT = 10


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client. Within the block, the cluster's failures become our errors."""
    try:
        import distributed
    except ImportError as error:
        raise VoxfitError("`scheduler` needs the dask extra: pip install 'voxfit[dask]'") from error
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise VoxfitError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client, warnings.catch_warnings():
        # What is large is sent once, so the advice to avoid repeating it does not apply.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
            yield client
        except (distributed.KilledWorker, CancelledError, ImportError, RuntimeError, TimeoutError) as error:
            raise VoxfitError(
                f"The Dask cluster at {address} failed: {str(error).rstrip('.')}. Check that it has workers with 2 GB "
                "of memory a thread, and that they and the scheduler have this voxfit."
            ) from error


class Cluster(Crew):
    """A kept value is a Dask future of its sealed form."""

    is_remote = True

    def __init__(self, client: Any) -> None:
        super().__init__(sum(client.nthreads().values()))
        self._client, self._seal = client, Seal()

    def run(self, step: Callable[..., Any], *columns: Sequence[Any]) -> list[Kept]:
        return self._submit(None, step, columns)

    def split(self, parts: int, step: Callable[..., Sequence[Any]], *columns: Sequence[Any]) -> list[list[Kept]]:
        wholes = self._submit(parts, step, columns)
        places = [part for _ in wholes for part in range(parts)]
        # A whole is let go once it is taken apart, so that comes before all else.
        taken = self._map("part", getitem, [whole for whole in wholes for _ in range(parts)], places, priority=1)
        return [taken[part::parts] for part in range(parts)]

    def fetch(self, kept: Sequence[Kept], on_arrival: Callable[[int], None] | None = None) -> list[Any]:
        from distributed import as_completed

        places, values = {future.key: place for place, future in enumerate(kept)}, [None] * len(kept)
        for futures in as_completed(kept, loop=self._client.loop).batches():
            for future, sealed in zip(futures, self._client.gather(futures), strict=True):
                values[places[future.key]] = self._seal.open(sealed)
                if on_arrival:
                    on_arrival(places[future.key])
        return values

    @contextmanager
    def feeding(
        self, feeds: Sequence[Iterable[Any]], takers: int, on_item: Callable[[Any], None]
    ) -> Iterator[Sequence[Iterable[Any]]]:
        yield feeds

    def _submit(self, parts: int | None, step: Callable[..., Any], columns: Sequence[Sequence[Any]]) -> list[Kept]:
        rows, name = len(columns[0]), getattr(step, "func", step).__name__.strip("_")
        [shared] = self._map("step", hand_over, [self._seal.close(step)])
        arguments = [list(map(self._argument, column)) for column in columns]
        return self._map(name, perform, [self._seal] * rows, [parts] * rows, [shared] * rows, *arguments)

    def _argument(self, value: Any) -> Any:
        from distributed import Future

        is_kept = isinstance(value[0] if isinstance(value, list) and value else value, Future)
        return value if is_kept else self._seal.close(value)

    def _map(self, name: str, function: Callable[..., Any], *columns: Sequence[Any], priority: int = 0) -> list[Any]:
        """Dask would name a task after a hash of its arguments."""
        keys = [f"voxfit_{name}-{uuid.uuid4().hex}" for _ in columns[0]]
        return self._client.map(function, *columns, key=keys, priority=priority) if keys else []
