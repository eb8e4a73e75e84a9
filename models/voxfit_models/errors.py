"""The errors that users are meant to read."""


class VoxfitError(Exception):
    """Bad input or a failed job. The message says where, and what to do about it.

    Code that knows no command line names an option by its keyword, in backquotes. The command shows it as a flag.
    """


class UsageError(VoxfitError, ValueError):
    """Options that are out of range or contradict each other."""
