"""The frames that lead the decoder astray, which mBIC gives more Gaussians to."""

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.likelihood import frame_log_likelihoods
from voxfit_models.mixture.model import MixtureModel


def misclassified_frames(right: FrameArchive, wrong_senones: np.ndarray, mixtures: MixtureModel) -> np.ndarray:
    """False negatives and false positives for each of `mixtures.senones`, as two columns.

    `wrong_senones` labels the frames of `right` along the wrongly decoded sentences. A frame that is likelier under
    the wrong senone is a false negative of the right one and a false positive of the wrong one.
    """
    differing = np.flatnonzero(right.senones != wrong_senones)
    frames, labels = right.frames[differing], (right.senones[differing], wrong_senones[differing])
    likelihoods = [frame_log_likelihoods(mixtures, frames, senones) for senones in labels]
    lost = likelihoods[1] > likelihoods[0]
    counts = [np.bincount(mixtures.places(senones[lost]), minlength=len(mixtures.senones)) for senones in labels]
    return np.stack(counts, axis=1)
