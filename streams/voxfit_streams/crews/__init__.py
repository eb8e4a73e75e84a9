"""Who does a job's steps: the threads of this process, or the workers of a Dask cluster."""
