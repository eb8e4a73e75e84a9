"""Sorting events by time in bounded memory. What waits on disk is encrypted, under a key that is never stored."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from voxfit_models.errors import VoxfitError

RUN_BYTES = 48 << 20
"""This much is sorted at once. Sorting takes a few times as much memory."""
PIECE_BYTES = 256 << 10
"""The merge holds a piece of each run that overlaps the time it has reached, so at most 1/200 of a shuffled log."""
ROW_BYTES = 52
"""What a row takes beside its text."""


class _Piece(NamedTuple):
    first_time: int
    place: int
    size: int


class TimeSorter:
    """An external merge sort of frames with the columns time, cookie and query. Use it in a `with` block."""

    def __init__(self) -> None:
        self._cipher = AESGCM(AESGCM.generate_key(256))
        self._waiting: list[pl.DataFrame] = []
        self._waiting_bytes = 0
        self._pieces: list[_Piece] = []

    def __enter__(self) -> TimeSorter:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()

    def add(self, frame: pl.DataFrame) -> None:
        self._waiting.append(frame)
        self._waiting_bytes += int(_row_bytes(frame).sum())
        if self._waiting_bytes >= RUN_BYTES:
            self._spill()

    def in_order(self) -> Iterator[pl.DataFrame]:
        if self._pieces:
            self._spill()
        held_bytes = self._waiting_bytes = 0
        for piece in sorted(self._pieces):
            if self._waiting_bytes >= max(RUN_BYTES // 4, held_bytes):
                # No piece that is still on disk has an event before this one's first.
                run = self._sorted_run()
                ready = run["time"].search_sorted(piece.first_time, side="right")
                yield run.head(ready)
                self._waiting = [_read(_written(run.slice(ready)))]  # a copy, which lets go of the run's text
                held_bytes = int(_row_bytes(self._waiting[0]).sum())
            self._waiting.append(self._load(piece))
            self._waiting_bytes += PIECE_BYTES
        if self._waiting:
            yield self._sorted_run()

    def _sorted_run(self) -> pl.DataFrame:
        run, self._waiting, self._waiting_bytes = pl.concat(self._waiting), [], 0
        return run if run["time"].is_sorted() else run.sort("time", maintain_order=True)

    def _spill(self) -> None:
        if not self._waiting:
            return
        run = self._sorted_run()
        starts = np.flatnonzero(np.diff(_row_bytes(run).cumsum() // PIECE_BYTES, prepend=-1)).tolist()
        for start, end in zip(starts, [*starts[1:], len(run)], strict=True):
            place = self._file.tell()
            sealed = self._cipher.encrypt(_nonce(place), _written(run[start:end]), None)
            try:
                self._file.write(sealed)
                self._file.flush()
            except OSError as error:
                raise VoxfitError(
                    f"Cannot sort the log in {tempfile.gettempdir()}: {error.strerror}. "
                    "Free some space, or name another folder in TMPDIR. Nothing was sent."
                ) from None
            self._pieces.append(_Piece(run["time"][start], place, len(sealed)))

    def _load(self, piece: _Piece) -> pl.DataFrame:
        self._file.seek(piece.place)
        return _read(self._cipher.decrypt(_nonce(piece.place), self._file.read(piece.size), None))


def _row_bytes(frame: pl.DataFrame) -> np.ndarray:
    return (
        frame["cookie"].str.len_bytes().cast(pl.Int64).fill_null(0) + frame["query"].str.len_bytes() + ROW_BYTES
    ).to_numpy()


def _nonce(place: int) -> bytes:
    return place.to_bytes(12)


def _written(frame: pl.DataFrame) -> bytes:
    """The oldest layout stores just the rows' own text, where the newest would bring along whole shared buffers."""
    frame.write_ipc(buffer := io.BytesIO(), compression="lz4", compat_level=pl.CompatLevel.oldest())
    return buffer.getvalue()


def _read(written: bytes) -> pl.DataFrame:
    return pl.read_ipc(io.BytesIO(written))
