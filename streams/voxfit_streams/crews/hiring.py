"""From the options to a crew."""

from collections.abc import Iterator
from contextlib import contextmanager

from voxfit_streams.crews.crew import Crew
from voxfit_streams.crews.options import CrewOptions


@contextmanager
def crew_on(options: CrewOptions) -> Iterator[Crew]:
    if not options.scheduler:
        yield Crew(options.jobs)
        return
    from voxfit_streams.crews.cluster import Cluster, connected

    with connected(options.scheduler) as client:
        yield Cluster(client)
