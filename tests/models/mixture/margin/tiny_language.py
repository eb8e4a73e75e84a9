"""Three phones of two states each. A's senones depend on its left neighbour, and B's on its right."""

import numpy as np

from voxfit_models.mixture.margin.graph import Hmms
from voxfit_models.mixture.margin.network import Language

PHONES = np.array([0, 0, 1, 1, 1, 2, 2, 2])
SENONES = len(PHONES)
WORDS = {"a": [("A",)], "ab": [("A", "B"), ("B", "B")], "aba": [("A", "B", "A")]}
LANGUAGE = Language(WORDS, {"a": 0.5, "ab": 0.3, "aba": 0.2}, {"SIL": 0.1}, "SIL", 2.0, 0.7)
# The second matrix can skip a state.
TRANSITIONS = np.array([[[0.6, 0.4, 0], [0, 0.3, 0.7]], [[0.2, 0.5, 0.3], [0, 0.5, 0.5]]])


def look_up(phone, left, right, position):
    return {"SIL": ((0, 1), 1), "A": ((2 + (left == "B"), 4), 0), "B": ((5, 6 + (right == "A")), 1)}[phone]


HMMS = Hmms(look_up, TRANSITIONS, "SIL")
