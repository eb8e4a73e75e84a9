"""The hot loops, over blocks of frames that stay in the first-level cache.

A frame x, centred and scaled, is expanded to z = [x, x², 1]. A Gaussian's log density is then a row of
*coefficients* times z, and its *statistics* are the sum of its posteriors times z. So scoring is one matrix
product, and accumulating is a second.
"""

import math
from typing import Any

import numpy as np

from voxfit_models.native.compiled import inlined, kernel
from voxfit_models.native.lanes import (
    LANES,
    exponent,
    load,
    load_centred,
    maximum,
    nearest_integer,
    power_of_two,
    splat,
    store,
    transpose_square,
)

BLOCK = 2 * LANES
TILE_ROWS, TILE_COLUMNS = 4, 2 * LANES
FRAMES_SUMMED_IN_FLOAT32 = 1024
LOWEST_LOG_POSTERIOR = -40.0  # Anything lower would bring slow subnormal numbers into the sums.


@inlined
def padded(size: int, multiple: int) -> int:
    return (size + multiple - 1) // multiple * multiple


@kernel
def _buffer(rows: int, columns: int) -> np.ndarray:
    """Zeros that start on a cache line, rounded up to whole tiles."""
    rows, columns = padded(rows, TILE_ROWS), padded(columns, TILE_COLUMNS)
    flat = np.zeros(rows * columns + LANES, np.float32)
    start = -np.intp(flat.ctypes.data) % (4 * LANES) // 4
    return flat[start : start + rows * columns].reshape(rows, columns)


@kernel
def coefficients(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """For each Gaussian, the row whose product with z is log(weight × density)."""
    size, dimensions = means.shape
    rows = _buffer(size + TILE_ROWS - 1, 2 * dimensions + 1)
    for k in range(size):
        total, volume = 0.0, 1.0
        for d in range(dimensions):
            precision = 1 / variances[k, d]
            rows[k, d], rows[k, dimensions + d] = means[k, d] * precision, -0.5 * precision
            total += means[k, d] ** 2 * precision
            volume *= 2 * math.pi * variances[k, d]
            if not 1e-200 < volume < 1e200:
                total, volume = total + math.log(volume), 1.0
        rows[k, 2 * dimensions] = math.log(weights[k] + 1e-300) - 0.5 * (total + math.log(volume))
    return rows


@inlined
def exp_of_lanes(x: Any) -> Any:
    n = nearest_integer(x * splat(1 / math.log(2)))
    r = x - n * splat(math.log(2))
    series = ((splat(1 / 720) * r + splat(1 / 120)) * r + splat(1 / 24)) * r + splat(1 / 6)
    return (((series * r + splat(0.5)) * r + splat(1)) * r + splat(1)) * power_of_two(n)


@inlined
def _log(x: Any) -> Any:
    n = exponent(x * splat(math.sqrt(2)))
    r = (x - power_of_two(n)) / (x + power_of_two(n))
    series = ((splat(2 / 7) * r * r + splat(2 / 5)) * r * r + splat(2 / 3)) * r * r + splat(2)
    return series * r + n * splat(math.log(2))


@inlined
def _multiply(a: np.ndarray, first: int, rows: int, depth: int, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    """out[:rows] (+)= a[first : first + rows, :depth] @ b[:depth], with a tile's eight sums in registers."""
    for i in range(0, rows, TILE_ROWS):
        for left in range(0, out.shape[1], TILE_COLUMNS):
            right, top = left + LANES, np.uintp(first + i)
            l0 = l1 = l2 = l3 = r0 = r1 = r2 = r3 = splat(0)
            for k in range(np.uintp(depth)):
                u, v = load(b, k, left), load(b, k, right)
                a0, a1 = splat(a[top, k]), splat(a[top + np.uintp(1), k])
                a2, a3 = splat(a[top + np.uintp(2), k]), splat(a[top + np.uintp(3), k])
                l0, l1, l2, l3 = l0 + a0 * u, l1 + a1 * u, l2 + a2 * u, l3 + a3 * u
                r0, r1, r2, r3 = r0 + a0 * v, r1 + a1 * v, r2 + a2 * v, r3 + a3 * v
            for step, (u, v) in enumerate(((l0, r0), (l1, r1), (l2, r2), (l3, r3))):
                store(out, i + step, left, u + load(out, i + step, left) if add else u)
                store(out, i + step, right, v + load(out, i + step, right) if add else v)


@inlined
def _expand(sample: tuple, start: int, count: int, z: np.ndarray, transposed: np.ndarray) -> None:
    """Fill both layouts of z. The last lanes of x spill into x², so they are written first."""
    frames, rows, centre, inverse_scale = sample
    dimensions = frames.shape[1]
    for d in range(padded(dimensions, LANES) - LANES, -1, -LANES):
        factor = load(inverse_scale, 0, d)
        for t in range(count):
            x = load_centred(frames, rows[np.uintp(start + t)], d, centre) * factor
            store(z, t, d, x)
            store(z, t, dimensions + d, x * x)
    for t in range(count):
        z[t, np.uintp(2 * dimensions)] = 1
    for t in range(0, BLOCK, LANES):
        for f in range(0, 2 * dimensions + 1, LANES):
            transpose_square(z, t, f, transposed)


@inlined
def _exponentiate(scores: np.ndarray, first: int, last: int, t: int) -> tuple[Any, Any]:
    """Turn rows of log densities into relative densities; return their sum and the mixture's log density."""
    peak, total = load(scores, first, t), splat(0)
    for k in range(first + 1, last):
        peak = maximum(peak, load(scores, k, t))
    for k in range(first, last):
        density = exp_of_lanes(maximum(load(scores, k, t) - peak, splat(LOWEST_LOG_POSTERIOR)))
        store(scores, k, t, density)
        total = total + density
    return total, peak + _log(total)


@kernel
def accumulate(sample: tuple, frame_weights: np.ndarray, gaussians: np.ndarray, statistics: np.ndarray) -> float:
    """One E step: overwrite `statistics` and return the log-likelihood. Empty `frame_weights` mean ones."""
    frames = len(sample[1])
    size, width = statistics.shape
    z, transposed = _buffer(BLOCK, width), _buffer(padded(width, LANES), BLOCK)
    posteriors, sums = _buffer(size, BLOCK), _buffer(size, width)
    weights, densities = _buffer(1, BLOCK), _buffer(1, BLOCK)
    totals = np.zeros(BLOCK)
    statistics.fill(0)
    for start in range(0, frames, BLOCK):
        count = min(BLOCK, frames - start)
        for t in range(count):
            weights[0, t] = frame_weights[np.uintp(start + t)] if len(frame_weights) else np.float32(1)
        _expand(sample, start, count, z, transposed)
        _multiply(gaussians, 0, size, width, transposed, posteriors, False)
        for t in range(0, BLOCK, LANES):
            total, density = _exponentiate(posteriors, 0, size, t)
            store(densities, 0, t, density * load(weights, 0, t))
            share = load(weights, 0, t) / total
            for k in range(size):
                store(posteriors, k, t, load(posteriors, k, t) * share)
        for t in range(count):
            totals[t] += densities[0, t]
        _multiply(posteriors, 0, size, count, z, sums, True)
        if (start + BLOCK) % FRAMES_SUMMED_IN_FLOAT32 == 0 or start + count == frames:
            for k in range(size):
                for f in range(width):
                    statistics[k, f] += sums[k, f]
            sums.fill(0)
    return totals.sum()


@kernel
def accumulate_runs(
    sample: tuple, weights: np.ndarray, bounds: np.ndarray, gaussians: np.ndarray, spans: np.ndarray, out: np.ndarray
) -> float:
    """An E step for each run of the sample between two `bounds`, under its own span of `gaussians` and of `out`."""
    frames, rows, centre, inverse_scale = sample
    total = 0.0
    for run in range(len(spans)):
        own, first, last = slice(bounds[run], bounds[run + 1]), spans[run, 0], spans[run, 1]
        part = frames, rows[own], centre, inverse_scale
        total += accumulate(part, weights[own], gaussians[first:], out[first:last])
    return total


@kernel
def score(sample: tuple, gaussians: np.ndarray, firsts: np.ndarray, sizes: np.ndarray, offset: float) -> np.ndarray:
    """Each frame's log density, plus `offset`, under each mixture gaussians[first : first + size].

    The result is groups of frames x mixtures x LANES. The last group is filled up with anything.
    """
    frames, width = len(sample[1]), 2 * sample[0].shape[1] + 1
    z, transposed = _buffer(BLOCK, width), _buffer(padded(width, LANES), BLOCK)
    scores = _buffer(sizes.max(), BLOCK)
    out = np.empty((padded(frames, LANES) // LANES, len(sizes), LANES), np.float32)
    rows = out.reshape(-1, LANES)
    for start in range(0, frames, BLOCK):
        count = min(BLOCK, frames - start)
        _expand(sample, start, count, z, transposed)
        for mixture in range(len(sizes)):
            _multiply(gaussians, firsts[mixture], sizes[mixture], width, transposed, scores, False)
            for t in range(0, count, LANES):
                density = _exponentiate(scores, 0, sizes[mixture], t)[1] + splat(offset)
                store(rows, (start + t) // LANES * len(sizes) + mixture, 0, density)
    return out


def by_frame(scores: np.ndarray, frames: int) -> np.ndarray:
    """What `score` gives, as frames x mixtures."""
    return scores.transpose(0, 2, 1).reshape(-1, scores.shape[1])[:frames]
