"""From the options to a crew."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxfit_streams.crews.crew import Crew
from voxfit_streams.crews.options import Place


@contextmanager
def crew_on(place: Place) -> Iterator[Crew]:
    if not place.scheduler:
        yield Crew(place.jobs)
        return
    from voxfit_streams.crews.cluster import Cluster, connected

    with connected(place.scheduler) as client:
        yield Cluster(client)
