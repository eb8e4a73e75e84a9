"""Sphinx's binary array files: means, variances, weights, transitions and transforms."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxfit_models.errors import VoxfitError

BYTE_ORDER_MARK = 0x11223344
END_OF_HEADER = b"endhdr\n"


def broken(path: Path, reason: str) -> VoxfitError:
    return VoxfitError(f"{path}: {reason}. Copy the model folder again, or choose another model.")


def read_array(path: Path) -> np.ndarray:
    """A three-dimensional array of floats."""
    sizes, values = _read_words(path)
    return _checked(path, values[3:], sizes[:3].tolist())


def read_gaussians(path: Path) -> list[np.ndarray]:
    """Means or variances: for each feature stream, an array of codebooks x densities x dimensions."""
    sizes, values = _read_words(path)
    codebooks, streams, densities = sizes[:3].tolist()
    if not 0 < streams < len(sizes) - 3 or sizes[3 : 3 + streams].min() <= 0:
        raise broken(path, "its sizes make no sense")
    widths = sizes[3 : 3 + streams].astype(np.int64)
    table = _checked(path, values[3 + streams :], [codebooks, densities, int(widths.sum())])
    blocks = np.split(table.reshape(codebooks, -1), np.cumsum(widths)[:-1] * densities, axis=1)
    return [block.reshape(codebooks, densities, -1) for block in blocks]


def read_sendump(path: Path, senones: int, streams: int, densities: int) -> np.ndarray:
    """Mixture weights that were quantised to a byte or half a byte, as senones x streams x densities."""
    content = path.read_bytes()
    order = "little" if 0 < int.from_bytes(content[:4], "little") < 1000 else "big"
    place, settings = 0, {}
    while length := int.from_bytes(content[place : place + 4], order):  # type: ignore[arg-type]
        name, _, value = content[place + 4 : place + 3 + length].partition(b" ")
        settings[name] = value
        place += 4 + length
    body = np.frombuffer(content[place + 4 :], np.uint8)
    if settings.get(b"cluster_bits") == b"4" and len(body) == 16 + streams * densities * ((senones + 1) // 2):
        packed = body[16:].reshape(streams, densities, -1)
        levels = body[np.stack([packed & 15, packed >> 4], axis=-1).reshape(streams, densities, -1)[..., :senones]]
    elif len(body) == 8 + streams * densities * senones:
        levels = body[8:].reshape(streams, densities, senones)
    else:
        raise broken(path, f"it does not hold {densities} weights for each of {senones} senones")
    # A level is a negated logarithm to base 1.0001, with its ten lowest bits dropped.
    return np.exp(levels.transpose(2, 0, 1) * np.float32(-1024 * math.log(1.0001)))


def write_array(path: Path, values: np.ndarray, sizes: Sequence[int] | None = None, version: str = "1.0") -> None:
    """Write `values` under `sizes` (by default their shape), with no checksum to go stale."""
    counts = np.array([BYTE_ORDER_MARK, *(sizes or values.shape), values.size], "<i4")
    path.write_bytes(_header(version) + counts.tobytes() + values.astype("<f4").tobytes())


def read_senone_map(path: Path) -> np.ndarray:
    """For each senone, its codebook."""
    sizes, _ = _read_words(path)
    # From version 1.2, the number of codebooks comes first.
    for start in (2, 1):
        if sizes[start - 1] == len(sizes) - start:
            return sizes[start:].astype(np.int64)
    raise broken(path, "its length does not match its sizes, so it is cut short or damaged")


def write_senone_map(path: Path, codebooks: np.ndarray) -> None:
    words = np.array([BYTE_ORDER_MARK, codebooks.max() + 1, len(codebooks), *codebooks], "<u4")
    path.write_bytes(_header("1.2") + words.tobytes())


def has_our_header(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_header("1.0"))) == _header("1.0")


def _header(version: str) -> bytes:
    """It is padded so that the numbers after it are aligned."""
    header = f"s3\nversion {version}\n".encode()
    return header + b" " * (-(len(header) + len(END_OF_HEADER)) % 4) + END_OF_HEADER


def _read_words(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """What follows the header, less the checksum: as signed integers, and as unsigned ones."""
    header, end, body = path.read_bytes().partition(END_OF_HEADER)
    order = {BYTE_ORDER_MARK.to_bytes(4, "little"): "<", BYTE_ORDER_MARK.to_bytes(4, "big"): ">"}.get(body[:4])
    if not header.startswith(b"s3\n") or not end or not order:
        raise broken(path, "this is not a Sphinx parameter file")
    if len(body) % 4 or len(body) < 24:
        raise broken(path, "it is cut short")
    words = np.frombuffer(body, f"{order}u4")[1:].astype(np.uint32)
    if b"chksum0" in header:
        words, stored = words[:-1], words[-1]
        checksum = 0
        for word in words.tolist():
            checksum = ((checksum << 20 | checksum >> 12) + word) & 0xFFFFFFFF
        if checksum != stored:
            raise broken(path, "its checksum is wrong, so it is cut short or damaged")
    return words.view(np.int32), words


def _checked(path: Path, counted: np.ndarray, shape: list[int]) -> np.ndarray:
    """The floats that follow their count."""
    if min(shape) <= 0 or not math.prod(shape) == int(counted[0]) == len(counted) - 1:
        raise broken(path, "its length does not match its sizes, so it is cut short or damaged")
    values = counted[1:].view(np.float32).reshape(shape)
    if not np.isfinite(values).all():
        raise broken(path, "it holds NaN or infinity")
    return values
