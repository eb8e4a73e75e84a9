"""A linear map under which senones lie far apart (LDA) and diagonal covariances fit them well (MLLT)."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

Array = NDArray[np.float64]

MLLT_SWEEPS = 30
RIDGE = 1e-6


def learn_transform(frames: NDArray[np.floating], senones: NDArray[np.integer], dimensions: int) -> Array:
    """A `dimensions` x D matrix whose outputs have unit variance within a senone, on average."""
    counts, means, covariances = _class_moments(frames, senones)
    projection = lda(counts, means, covariances, dimensions)
    transform = mllt(counts, projection @ covariances @ projection.T) @ projection
    within = np.average(covariances, axis=0, weights=counts)
    return transform / np.sqrt(np.diag(transform @ within @ transform.T))[:, None]


def _class_moments(frames: NDArray[np.floating], senones: NDArray[np.integer]) -> tuple[Array, Array, Array]:
    """Covariances are drawn towards the pooled one by one frame a dimension, so that none is singular."""
    width = frames.shape[1]
    counts = np.unique(senones, return_counts=True)[1]
    means, scatters = np.empty((len(counts), width)), np.empty((len(counts), width, width))
    for place, rows in enumerate(np.split(np.argsort(senones, kind="stable"), counts.cumsum()[:-1])):
        own = frames[rows].astype(np.float64)
        means[place] = own.mean(axis=0)
        own -= means[place]
        scatters[place] = own.T @ own
    pooled = scatters.sum(axis=0) / counts.sum()
    pooled += RIDGE * (pooled.diagonal().mean() or 1) * np.eye(width)
    return counts.astype(np.float64), means, (scatters + width * pooled) / (counts + width)[:, None, None]


def lda(counts: Array, means: Array, covariances: Array, dimensions: int) -> Array:
    """The directions with most variance between classes for their variance within, best first."""
    offsets = means - np.average(means, axis=0, weights=counts)
    between = (offsets.T * counts) @ offsets / counts.sum()
    directions = linalg.eigh(between, np.average(covariances, axis=0, weights=counts))[1]
    return directions.T[::-1][:dimensions]


def mllt(counts: Array, covariances: Array) -> Array:
    """The square matrix that loses least likelihood to diagonal covariances, by Gales's row-by-row update."""
    width = covariances.shape[1]
    flat, matrix = covariances.reshape(len(counts), -1), np.eye(width)
    for _ in range(MLLT_SWEEPS):
        variances = (matrix[:, :, None] * matrix[:, None, :]).reshape(width, -1) @ flat.T
        weighted = ((counts / counts.sum() / variances) @ flat).reshape(width, width, width)
        for row in range(width):
            cofactors = np.linalg.inv(matrix)[:, row]
            direction = np.linalg.solve(weighted[row], cofactors)
            matrix[row] = direction / np.sqrt(direction @ cofactors)
    return matrix
