"""Keeping freed memory in the process, since each block needs the same large buffers as the one before."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGEST_REUSED_BYTES = 32 << 20
"""The most that glibc allows."""
KEPT_BYTES = 256 << 20


def reuse_freed_memory() -> None:
    """Otherwise glibc gives it back at once, and the kernel spends a fifth of the worker's time on clearing pages."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
