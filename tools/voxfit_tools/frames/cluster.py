"""Sending senones to a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from joblib import parallel_config

from voxfit_models.errors import VoxfitError

SECONDS_TO_CONNECT = 10


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, joblib's tasks go to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        import distributed
    except ImportError as error:
        raise VoxfitError("`scheduler` needs Dask. Install voxfit with its dask extra.") from error
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise VoxfitError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    with client, parallel_config(backend="dask"), warnings.catch_warnings():
        # Each senone's frames are sent once, so the advice to avoid repeating them does not apply.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield
        except (distributed.KilledWorker, CancelledError, ImportError, RuntimeError, TimeoutError) as error:
            raise VoxfitError(
                f"The Dask cluster at {address} failed: {error} Check that it has workers, each with this voxfit."
            ) from error
