"""Word error rates for each speaker."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def rates_by_speaker(speakers: Sequence[str | None], words: np.ndarray, **errors: np.ndarray) -> list[dict[str, Any]]:
    """A row for each speaker who said anything, with a rate for each of `errors`. The first sorts them, worst first.

    Every argument has an item for each utterance.
    """
    names, owners = np.unique(np.array(speakers, str), return_inverse=True)
    said = np.bincount(owners, words)
    rates = {key: np.bincount(owners, own) / np.maximum(said, 1) for key, own in errors.items()}
    return [
        {"speaker": str(names[at]), "words": int(said[at])} | {key: float(own[at]) for key, own in rates.items()}
        for at in np.argsort(-next(iter(rates.values())), kind="stable")
        if said[at]
    ]
