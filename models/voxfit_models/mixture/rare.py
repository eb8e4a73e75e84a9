"""The rule for senones that have too few frames for a Gaussian of their own.

A rare senone takes one Gaussian, from the first of these that exists:

1. the base model's own mixture for that senone, over the same features, collapsed;
2. all the frames of its phone and state, unless they too are rare;
3. whatever else the base model has for it;
4. its own frames, with their variance drawn towards that of all frames.
"""

from dataclasses import replace

import numpy as np

from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.model import Mixture, MixtureModel
from voxfit_models.mixture.sample import pooled


def is_rare(frames: int | np.ndarray, dimensions: int) -> np.ndarray:
    """A Gaussian needs a frame for each dimension."""
    return np.less(frames, dimensions)


def phone_state_gaussians(archive: FrameArchive, phone_states: np.ndarray, base: MixtureModel) -> MixtureModel:
    """Steps 2 and 3. `base` has one Gaussian for each senone, and `phone_states` numbers each one's phone and state."""
    means, variances = base.means.copy(), base.variances.copy()
    for state, rows in rows_by_senone(phone_states[archive.senones]).items():
        if not is_rare(len(rows), archive.dimensions):
            gaussian, members = pooled(archive.frames, rows), phone_states == state
            means[members], variances[members] = gaussian.means, gaussian.variances
    return replace(base, means=means, variances=variances)


def widened(own: Mixture, frames: int, overall: Mixture) -> Mixture:
    """Step 4. The variance of all frames weighs as much as one frame for each dimension."""
    dimensions = own.means.shape[1]
    share = dimensions / (frames + dimensions)
    return own._replace(variances=(1 - share) * own.variances + share * overall.variances)
