"""Where a job runs."""

from dataclasses import dataclass

from voxfit_models.errors import UsageError

MAX_JOBS = 1024


@dataclass(frozen=True, kw_only=True)
class CrewOptions:
    """The options that say where a job runs. They change no result."""

    jobs: int | None = None
    """Threads to use. Default: one for each core."""
    scheduler: str | None = None
    """Run on the Dask cluster at this address, such as tcp://host:8786. Its workers must be able to open the logs."""

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1) and not 1 <= (self.jobs or 0) <= MAX_JOBS:
            raise UsageError(f"`jobs` must be from 1 to {MAX_JOBS}, or -1 for every core.")
        if self.jobs and self.scheduler:
            raise UsageError("With `scheduler`, the cluster's workers set the number of threads. Leave out `jobs`.")


HERE = CrewOptions()
