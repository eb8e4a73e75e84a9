"""What a senone falls back on when the corpus has too few of its frames."""

from dataclasses import replace

from voxfit_models.mixture.archive import FrameArchive, rows_by_senone
from voxfit_models.mixture.model import MixtureModel
from voxfit_models.mixture.sample import pooled
from voxfit_tools.recognition.sphinx.model import VARIANCE_FLOOR, SphinxModel


def backoff_gaussians(base: SphinxModel, archive: FrameArchive) -> MixtureModel:
    """One Gaussian for each senone: the base's mixture, collapsed.

    A tied model's senone collapses to a poor fit, so there it is all the frames of that phone and state, if enough.
    """
    collapsed = base.collapsed()
    if base.continuous:
        return collapsed
    means, variances, states = collapsed.means.copy(), collapsed.variances.copy(), base.definition.phone_states
    for state, rows in rows_by_senone(states[archive.senones]).items():
        if len(rows) >= archive.dimensions:
            _, means[states == state], variances[states == state] = pooled(archive.frames, rows)
    return replace(collapsed, means=means, variances=variances.clip(VARIANCE_FLOOR))
