"""Keeping freed memory in the process, since each block needs the same large buffers as the one before."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
LARGEST_REUSED_BYTES = 32 << 20
"""The most that glibc allows."""
KEPT_BYTES = 256 << 20


def reuse_freed_memory() -> None:
    """Otherwise glibc gives it back at once, and the kernel spends a fifth of a job's time on clearing pages."""
    _tell_glibc(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    _tell_glibc(M_TRIM_THRESHOLD, KEPT_BYTES)


def share_one_heap() -> None:
    """Among threads that ask for few and large blocks. Heaps of their own would be too small to keep those."""
    _tell_glibc(M_ARENA_MAX, 1)


def _tell_glibc(setting: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(setting, value)
