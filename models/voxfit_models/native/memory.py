"""Sparing a job the page faults of memory that it gives back and takes again."""

import numpy as np

_KEPT_BYTES = 31 << 20
"""Just under the largest that glibc heeds."""


def keep_freed_memory() -> None:
    """glibc returns freed blocks to the system, except up to twice the size of the largest that it has seen freed."""
    np.empty(_KEPT_BYTES, np.uint8)
