"""The peer of `mixture_speed`: scikit-learn's GaussianMixture at every size, and the lowest BIC for each senone.

python -m benchmarks.peers.mixture_sklearn ARCHIVE.npz MODEL.npz
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn.mixture import GaussianMixture


def best_mixture(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    warnings.simplefilter("ignore")
    fits = []
    for size in range(1, min(32, len(frames) // frames.shape[1]) + 1):
        try:
            fits.append(GaussianMixture(size, covariance_type="diag", random_state=0).fit(frames))
        except ValueError:  # In float32 a variance can cancel to nothing.
            continue
    best = min(fits, key=lambda fit: fit.bic(frames))
    return best.weights_, best.means_, best.covariances_


def main(archive: str, out: str) -> None:
    with np.load(archive) as arrays:
        frames, labels = arrays["frames"].astype(np.float32), arrays["senones"]
    counts = np.bincount(labels)
    order = [senone for senone in np.argsort(-counts) if counts[senone] >= frames.shape[1]]
    fitted = Parallel(-1)(delayed(best_mixture)(frames[labels == senone]) for senone in order)
    weights, means, variances = zip(*(fitted[place] for place in np.argsort(order)), strict=True)
    np.savez(
        out,
        format_version=1,
        senones=np.sort(order),
        components=[len(part) for part in weights],
        weights=np.concatenate(weights),
        means=np.concatenate(means),
        variances=np.concatenate(variances),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
