"""From a corpus and a model, a model that makes fewer word errors."""

from voxfit_tools.recognition.refine.run import Refined, refine, refine_aligned

__all__ = ["Refined", "refine", "refine_aligned"]
