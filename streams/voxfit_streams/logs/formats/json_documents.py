"""Turning a JSON array, or objects printed over several lines, into one object a line."""

import io
from typing import IO, Any

import numpy as np

from voxfit_models.errors import VoxfitError
from voxfit_models.native.compiled import kernel
from voxfit_streams.logs.scanning import BACKSLASH, NEWLINE, QUOTE, SPACE


class OneObjectALine(io.RawIOBase):
    """Line numbers in what it yields are the objects' numbers."""

    def __init__(self, stream: IO[bytes], in_array: bool) -> None:
        self._stream, self._top = stream, int(in_array)
        self._state = np.zeros(3, np.int64)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        _reframe(np.frombuffer(buffer, np.uint8, size), self._top, self._state)
        if not size and self._state.any():
            raise VoxfitError("the JSON is cut off, or its brackets or quotes do not match. Export it again.")
        return size


@kernel
def _reframe(data: np.ndarray, top: int, state: np.ndarray) -> None:
    """`state` carries the depth, and whether we are in a string and after a backslash, from call to call."""
    depth, in_string, escaped = state[0], state[1], state[2]
    for at in range(len(data)):
        byte = data[at]
        if in_string:
            in_string, escaped = int(escaped or byte != QUOTE), int(not escaped and byte == BACKSLASH)
        elif byte == QUOTE:
            in_string = 1
        elif byte | 0x20 == ord("{"):  # or [
            depth += 1
            data[at] = SPACE if depth == top else byte
        elif byte | 0x20 == ord("}"):  # or ]
            depth -= 1
            data[at] = NEWLINE if top and not depth else byte
        elif byte == NEWLINE:
            data[at] = NEWLINE if not top and not depth else SPACE
        elif byte == ord(",") and depth == top:
            data[at] = NEWLINE
    state[0], state[1], state[2] = depth, in_string, escaped
