"""Sending senones to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, joblib's tasks go to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    from voxfit_streams.crews.cluster import connected

    with connected(address), parallel_config(backend="dask"):
        yield
