"""Numbers as words, in any language that num2words knows."""

import re
from functools import lru_cache

from voxfit_models.vocabulary.spoken.characters import simplified

Words = tuple[str, ...]

LONGEST_NAME, LONGEST_QUANTITY = 4, 15
"""In digits. A longer number is a code, such as a postcode, and is read digit by digit."""
_POWERS_OF_A_THOUSAND: tuple[Words, ...] = (("trillion",), ("billion",), ("million",), ("thousand",), ())


class Numbers:
    """How one language reads runs of digits."""

    def __init__(self, code: str) -> None:
        self._code, self._is_english = code, code.startswith("en")
        self._digits = {str(digit): _spelled(digit, code, "cardinal") for digit in range(10)}

    def one_by_one(self, digits: str) -> Words:
        return tuple(word for digit in digits for word in self._digits[digit])

    def quantity(self, digits: str) -> Words:
        """128 is one hundred twenty eight."""
        if digits.startswith("0") or len(digits) > LONGEST_QUANTITY:
            return self.one_by_one(digits)
        if self._code == "en" and len(digits) > 3:  # by thousands, whose words are cached
            groups = f"{int(digits):,}".split(",")
            named = zip(groups, _POWERS_OF_A_THOUSAND[-len(groups) :], strict=True)
            return tuple(
                word for group, power in named if int(group) for word in self.quantity(group.lstrip("0")) + power
            )
        return _spelled(int(digits), self._code, "cardinal") or self.one_by_one(digits)

    def name(self, digits: str) -> Words:
        """A year or a model. English says these in pairs: three sixty, ten eighty, nineteen oh five."""
        if digits.endswith("000"):
            return self.quantity(digits)
        if digits.startswith("0") or len(digits) > LONGEST_NAME:
            return self.one_by_one(digits)
        if not self._is_english or len(digits) < 3 or (digits.startswith("200") and len(digits) == 4):
            return self.quantity(digits)
        return (*self.quantity(digits[:-2]), *(self.second_pair(digits[-2:]) or ["hundred"]))

    def second_pair(self, digits: str) -> Words:
        """In English, as in a year or the minutes of a time. 00 gives nothing."""
        if digits == "00":
            return ()
        return ("oh", *self.quantity(digits[1])) if digits.startswith("0") else self.quantity(digits)

    def ordinal(self, digits: str) -> Words:
        return _spelled(int(digits), self._code, "ordinal")


@lru_cache(maxsize=1 << 15)
def _spelled(value: int, code: str, form: str) -> Words:
    from num2words import num2words

    try:
        written = simplified(num2words(value, lang=code, to=form).lower())
    except OverflowError, NotImplementedError:
        return ()
    words = re.split(r"[\s,.-]+", written)
    return tuple(word for word in words if word and not (word == "and" and code.startswith("en")))
