"""Telling whether a field of an unknown name stands for a person, by how its values pair with the cookies."""

from dataclasses import dataclass

import numpy as np

from voxfit_streams.logs.fields.cookie import ENOUGH, MANY, NEARLY_ALL, commonest, distinct
from voxfit_streams.logs.fields.names import Lifetime

MOST_OWNED = {Lifetime.SESSION: 200, Lifetime.DEVICE: 4}
"""A value with more sessions or devices than this in the first rows, on average, stands for a group."""
ROWS_IN_USE = 100
"""Without so many rows beside those of its commonest value, a field may not have come into use yet."""


@dataclass(frozen=True)
class Pairing:
    """Of the sampled rows that have both a cookie and a value of the field."""

    rows: int
    cookies: int
    values: int
    pairs: int
    is_in_use: bool

    @classmethod
    def of(cls, values: np.ndarray, cookies: np.ndarray) -> Pairing:
        """Both are hashes, and 0 where a row has none."""
        both = (values != 0) & (cookies != 0)
        values, cookies = values[both], cookies[both]
        pairs, is_in_use = distinct(values * np.uint64(3) + cookies), len(values) - commonest(values) >= ROWS_IN_USE
        return cls(len(values), distinct(cookies), distinct(values), pairs, is_in_use)

    def could_be_a_person(self, cookie: Lifetime) -> bool:
        """Whether a cookie keeps to one of the field's many values, which has other cookies too.

        A device is a usual cookie, so it is doubted only if devices were seen to come back with the same value.
        """
        if not max(MANY, self.cookies / MOST_OWNED[cookie]) <= self.values < self.cookies:
            return False
        if cookie == Lifetime.DEVICE and self.rows - self.pairs < max(MANY, ENOUGH * (self.rows - self.cookies)):
            return False
        return self._keeps_to_a_value

    def is_no_person(self, cookie: Lifetime) -> bool:
        """So plainly that other logs cannot show otherwise."""
        has_groups = self.cookies > self.values * MOST_OWNED[cookie]
        return self.is_in_use and (has_groups or not self._keeps_to_a_value)

    @property
    def _keeps_to_a_value(self) -> bool:
        return NEARLY_ALL * self.pairs <= self.cookies
