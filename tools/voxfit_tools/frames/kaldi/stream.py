"""Kaldi's basic objects, binary or text. Nothing that a file holds is run or unpickled."""

import gzip
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import cast

import numpy as np

from voxfit_models.errors import VoxfitError

MAX_OBJECT_BYTES = 2**31
MAX_TOKEN_BYTES = 4096
_SIZED_INT = np.dtype([("size", "u1"), ("value", "<i4")])
_PLAIN_TYPES = {"F": "<f4", "D": "<f8"}


class KaldiStream:
    """Its methods raise ValueError on bad data; `open_kaldi` adds the file and the utterance."""

    def __init__(self, file: BufferedReader) -> None:
        self.file = file
        self.binary = False
        self.utterance: str | None = None

    def utterances(self) -> Iterator[str]:
        """The keys of an archive. The caller reads each key's value."""
        while self._skip_space():
            self.utterance = self.token().removeprefix("\ufeff")
            self.start_object()
            yield self.utterance

    def start_object(self) -> None:
        self.binary = self.file.peek(1)[:1] == b"\0"
        if self.binary and self._bytes(2) != b"\0B":
            raise ValueError("it is not in a format of Kaldi's")

    def token(self) -> str:
        if not self._skip_space():
            raise EOFError
        token = bytearray()
        while (byte := self.file.peek(1)[:1]) and not byte.isspace():
            token += self.file.read(1)
            if len(token) > MAX_TOKEN_BYTES:
                raise ValueError("it is not in a format of Kaldi's")
        if byte in b" \t":
            self.file.read(1)
        return token.decode()

    def expect(self, *tokens: str) -> str:
        if (token := self.token()) not in tokens:
            raise ValueError(f"expected {' or '.join(tokens)}, found {token[:20]!r}")
        return token

    def integer(self) -> int:
        return struct.unpack("<xi", self._bytes(5))[0] if self.binary else int(self.token())

    def packed_integers(self) -> list[int]:
        return self._array("<i4", self.integer()).tolist()

    def labels(self) -> np.ndarray:
        """One utterance's alignment."""
        if not self.binary:
            return np.array(self._line().replace(b"[", b" ").replace(b"]", b" ").decode().split(), np.int32)
        if self.file.peek(1)[:1] != b"\4":
            raise ValueError("expected an alignment, a vector of integers")
        return self._array(_SIZED_INT, self.integer())["value"].copy()

    def floats(self) -> np.ndarray:
        """A matrix, compressed or not, or a vector as a matrix of one row."""
        if not self.binary:
            return self._text_floats()
        kind = self.expect("FM", "DM", "FV", "DV", "CM", "CM2", "CM3")
        if kind[0] in _PLAIN_TYPES:
            return self._array(_PLAIN_TYPES[kind[0]], self.integer() if kind[1] == "M" else 1, self.integer())
        least, span, rows, columns = struct.unpack("<ffii", self._bytes(16))

        def spread(codes: np.ndarray) -> np.ndarray:
            return np.float32(least) + codes * np.float32(span / np.iinfo(codes.dtype).max)

        if kind != "CM":
            return spread(self._array("<u2" if kind == "CM2" else "u1", rows, columns))
        # A column's bytes run linearly between its four quantiles, which stand at codes 0, 64, 192 and 255.
        quantiles, codes = spread(self._array("<u2", columns, 4)), self._array("u1", columns, rows).T
        low, lower, upper, high = quantiles.T
        values = codes.astype(np.float32)
        return (
            low
            + np.minimum(values, 64) * ((lower - low) / 64)
            + np.clip(values - 64, 0, 128) * ((upper - lower) / 128)
            + np.maximum(values - 192, 0) * ((high - upper) / 63)
        )

    def _text_floats(self) -> np.ndarray:
        if self._skip_space() != b"[":
            raise ValueError("expected a matrix of Kaldi's; pickles, audio and NumPy arrays are not read")
        lines = [self._line()[1:]]
        while not lines[-1].rstrip().endswith(b"]"):
            lines.append(self._line())
            if not lines[-1]:
                raise EOFError
        lines[-1] = lines[-1].rstrip()[:-1]
        rows = [line for line in lines if line.strip()]
        return np.loadtxt(rows, np.float32, comments=None, ndmin=2) if rows else np.empty((0, 0), np.float32)

    def _array(self, kind: np.dtype | str, *shape: int) -> np.ndarray:
        size = shape[0] * (shape[1] if len(shape) > 1 else 1) * np.dtype(kind).itemsize
        if min(shape) < 0 or size > MAX_OBJECT_BYTES:
            raise ValueError(f"it claims a size of {' x '.join(map(str, shape))}, and the limit is 2 GiB")
        return np.frombuffer(self._bytes(size), kind).reshape(shape)

    def _bytes(self, count: int) -> bytes:
        if len(data := self.file.read(count)) < count:
            raise EOFError
        return data

    def _line(self) -> bytes:
        if len(line := self.file.readline(MAX_OBJECT_BYTES // 8)) == MAX_OBJECT_BYTES // 8:
            raise ValueError("it has a line over the limit of 256 MiB")
        return line

    def _skip_space(self) -> bytes:
        while (byte := self.file.peek(1)[:1]).isspace():
            self.file.read(1)
        return byte


@contextmanager
def open_kaldi(path: Path) -> Iterator[KaldiStream]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file, np.errstate(all="ignore"):
        stream = KaldiStream(cast(BufferedReader, file))
        try:
            yield stream
        except (ValueError, OverflowError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            where = "" if stream.utterance is None else f", utterance {repr(stream.utterance[:200])[1:-1]}"
            problem = "the file is cut short" if isinstance(error, EOFError) else str(error)[:200].rstrip(".")
            if isinstance(error, UnicodeDecodeError):
                problem = "it is neither Kaldi's binary format nor UTF-8 text"
            raise VoxfitError(f"{path}{where}: {problem}. Check the file, or make it again.") from error


def encode(item: str | int | np.ndarray, binary: bool) -> bytes:
    """A token, an integer, or a vector or matrix of float32."""
    if isinstance(item, str) or (isinstance(item, int) and not binary):
        return f"{item} ".encode()
    if isinstance(item, int):
        return struct.pack("<Bi", 4, item)
    if binary:
        header = ["FV" if item.ndim == 1 else "FM", *item.shape]
        return b"".join(encode(part, binary) for part in header) + item.astype("<f4").tobytes()
    rows = "\n".join(" ".join(f"{value:.9g}" for value in row) for row in np.atleast_2d(item).tolist())
    return (f"[ {rows} ]\n" if item.ndim == 1 else f"[\n{rows} ]\n").encode()
