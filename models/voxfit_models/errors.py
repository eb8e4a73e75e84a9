"""The errors that users are meant to read."""


class VoxfitError(Exception):
    """Bad input or a failed job. The message says where, and what to do about it."""


class UsageError(VoxfitError, ValueError):
    """Options that are out of range or contradict each other."""
