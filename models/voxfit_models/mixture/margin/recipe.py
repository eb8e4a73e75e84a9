"""The settings of margin training. The defaults were chosen on held-out speakers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """How the transform, the mixtures and the margin are trained."""

    dimensions: int = 32
    """How many the transform keeps."""
    smoothing: float = 10.0
    """Frames' worth of a senone's variance in each of its components'."""
    passes: int = 8
    steps: int = 1
    """How often a pass changes the model, each time from another share of the speech."""
    acoustic_scale: float = 0.1
    """Flattens the posteriors, so that sentences which narrowly lost still count."""
    boost: float = 0.2
    """The log advantage that a path gets for each frame in the wrong phone."""
    jitter: float = 1.0
    """In each pass, every utterance is shifted by this multiple of another's offset, so it sounds like a stranger."""
    inertia: float = 0.2
    """Damping for each frame that a Gaussian has, without which the steps oscillate."""
    variance_rate: float = 0.25
    """The share of their step that variances take. They overfit sooner than means."""
    whole_words: int = 500
    """How many words compete as themselves; the rest compete as a loop of phones."""
