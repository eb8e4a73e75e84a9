"""The study over recorded logs, in one process. `jobs` has the three calls: replay, study and check."""
