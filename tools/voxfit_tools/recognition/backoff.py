"""What a senone falls back on when the corpus has too few of its frames."""

from dataclasses import replace

import numpy as np

from voxfit_models.mixture.archive import FrameArchive
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.rare import phone_state_gaussians
from voxfit_tools.recognition.sphinx.model import VARIANCE_FLOOR, SphinxModel


def backoff_gaussians(base: SphinxModel, archive: FrameArchive, transform: np.ndarray | None = None) -> MixtureModel:
    """The Gaussian that each senone takes if it is rare. The frames are the base's, or those that `transform` gives."""
    collapsed = base.collapsed(transform)
    collapsed.check_is_base_for(np.flatnonzero(np.bincount(archive.senones)), archive.dimensions)
    if base.continuous and transform is None:
        return collapsed
    gaussians = phone_state_gaussians(archive, base.definition.phone_states, collapsed)
    return replace(gaussians, variances=gaussians.variances.clip(VARIANCE_FLOOR))
