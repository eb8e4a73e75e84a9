"""The words that a person would say for a token that is no plain word."""

from voxfit_models.vocabulary.spoken.languages import language_code
from voxfit_models.vocabulary.spoken.reading import speak, speaker

__all__ = ["language_code", "speak", "speaker"]
