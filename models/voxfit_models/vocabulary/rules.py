"""What makes a word part of a vocabulary, and a cookie well served by it."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from voxfit_models.errors import UsageError
from voxfit_models.vocabulary.spoken import language_code

if TYPE_CHECKING:  # `import voxfit` and --help load this module, and need no NumPy
    import numpy as np

Normalizer = Literal["strict", "spoken"]

PRIVACY_FLOOR = 15
MAX_THRESHOLDS = 100
MAX_MIN_COOKIES = 250


@dataclass(frozen=True)
class Rules:
    """The vocabulary options."""

    thresholds: tuple[int, ...] = (960, 480, 240, 120, 60, 30, 15)
    """Kept highest first."""
    min_cookies: int = 5
    target: float = 0.01
    normalizer: Normalizer = "spoken"
    allow_rare_words: bool = False
    language: str = "en"
    """In which `spoken` reads numbers."""

    def __post_init__(self) -> None:
        if isinstance(self.thresholds, int | str):
            raise UsageError("`thresholds` is a list of whole numbers, such as [60, 30, 15].")
        object.__setattr__(self, "thresholds", tuple(sorted(set(self.thresholds), reverse=True)))
        if not 1 <= len(self.thresholds) <= MAX_THRESHOLDS or not all(1 <= t < 2**62 for t in self.thresholds):
            raise UsageError(f"`thresholds` takes 1 to {MAX_THRESHOLDS} whole numbers above 0, such as 60,30,15.")
        if not 1 <= self.min_cookies <= MAX_MIN_COOKIES:
            raise UsageError(f"`min_cookies` must be from 1 to {MAX_MIN_COOKIES}.")
        if not 0 <= self.target < 1:
            raise UsageError("`target` is a fraction from 0 to below 1: write 1% as 0.01.")
        if self.normalizer not in ("strict", "spoken"):
            raise UsageError("`normalizer` is strict or spoken.")
        if self.language != "en":
            object.__setattr__(self, "language", language_code(self.language))

    def without_cookies(self) -> Rules:
        return replace(self, min_cookies=1)

    @property
    def floor(self) -> int:
        """The lowest count at which a word may be shown."""
        return 1 if self.allow_rare_words else PRIVACY_FLOOR

    @property
    def lowest_shown(self) -> int:
        """The lowest count in any vocabulary that is written."""
        return max(self.floor, self.thresholds[-1])

    def allowed_misses(self, words: np.ndarray) -> np.ndarray:
        """The most misses within target, in whole numbers: in floats, 0.29 * 100 falls short of 29."""
        target = Fraction(str(self.target))
        fits = target.denominator * int(words.max(initial=1)) < 2**63
        return (words.astype("int64" if fits else object) * target.numerator // target.denominator).astype("int64")
